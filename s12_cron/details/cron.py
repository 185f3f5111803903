"""The thread that ticks, the three tools, and /cron."""

from sqlite3 import Row
from threading import Lock
from typing import Annotated

from annotated_types import Len

from common.agent import Agent
from common.runtime.saved.damage import Unusable, needs_a_file
from common.runtime.start.launch import is_one_off
from common.runtime.system.current import SYSTEM
from common.runtime.system.threads import in_thread
from common.tools import Effect, tool
from common.types import SetupError
from s12_cron import idea
from s12_cron.details.schedules import Schedules
from s12_cron.idea import Clock

TICK = 1  # seconds
TICKING = Lock()
ONLY_WHILE_OPEN = f"""Schedules fire only while this program is open, in this workspace.
To run while it is closed, have {SYSTEM.scheduler} start it with `--workspace DIR -p PROMPT`."""


def attach(agent: Agent) -> None:
    agent.add_tools(*TOOLS, inherited=False)
    agent.on_start.append(start_clock)
    agent.around_tool.append(idea.nobody_to_ask)
    set_up(agent)


def set_up(agent: Agent) -> None:
    agent.slash_commands["/cron"] = show_schedules
    agent.on_close.append(lambda agent: agent.shared(Clock).stopped.set())


class Checked(dict[tuple[object, ...], str]):
    """What is wrong with each row, so that it is parsed once and named once, not every second."""


class Sound(Schedules):
    """The schedules as the clock sees them. One that is damaged is kept, and never fires."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.store)
        self.checked, self.warn = agent.shared(Checked), agent.display.warn

    def is_sound(self, row: Row) -> bool:
        if (key := tuple(row)) not in self.checked:
            self.checked[key] = self.damage(row)
            if self.checked[key]:
                self.warn(self.checked[key])
        return not self.checked[key]

    def due(self, now: float) -> list[Row]:
        sound = {row["id"] for row in self.rows() if self.is_sound(row)}
        return [row for row in super().due(now) if row["id"] in sound]

    def claim(self, id: int, now: float) -> bool:
        """The damage may have come since the tick."""
        try:
            sound = all(self.is_sound(row) for row in self.rows() if row["id"] == id)
            return sound and super().claim(id, now)
        except Unusable as error:
            self.warn(f"Schedule {id} is skipped. {error}")
            return False


def tick(agent: Agent) -> None:
    with TICKING:  # A demo or a test may tick while the thread does.
        idea.tick(agent, Sound(agent))


def start_clock(agent: Agent) -> None:
    def run() -> None:
        try:
            while not agent.shared(Clock).stopped.wait(TICK):
                tick(agent)
        except (OSError, SetupError) as error:
            agent.display.warn(f"No schedule will fire until you start again. {error}")

    if not is_one_off(agent):  # -p does the one thing that it was asked.
        in_thread(run)


@tool(lambda args: Effect("external"))
def cron_create(
    agent: Agent,
    schedule: Annotated[str, "minute hour day month weekday, like 0 9 * * 1-5"],
    prompt: Annotated[str, Len(1, 2_000), "Must make sense in a new conversation."],
    recurring: Annotated[bool, "False fires once."] = True,
    time_zone: Annotated[str, "Like Europe/Paris. Default: the user's."] = "",
) -> str:
    """Have a prompt sent to you on a schedule. It is saved, but fires only while this program is
    open. In that turn, any call that needs approval is refused."""
    now = agent.shared(Clock).now()
    created = Schedules(agent.store).create(schedule, time_zone, prompt, recurring, now)
    agent.display.warn(ONLY_WHILE_OPEN)
    return created


@tool(lambda args: Effect("bookkeeping"))
def cron_list(agent: Agent) -> str:
    """List the schedules."""
    return Schedules(agent.store).listing()


@tool(lambda args: Effect("bookkeeping"))
def cron_delete(agent: Agent, id: int) -> str:
    """Delete a schedule."""
    return Schedules(agent.store).delete(id)


TOOLS = cron_create, cron_list, cron_delete


@needs_a_file
def show_schedules(agent: Agent, _: str) -> None:
    """the schedules"""
    agent.display.say(Schedules(agent.store).listing())
    agent.display.note(ONLY_WHILE_OPEN)
