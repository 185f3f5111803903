"""The clock puts a prompt in the inbox, and each slot fires once.

A model runs only when something calls it. So the tool cron_create saves a prompt with a schedule,
such as `0 9 * * *` for nine o'clock each morning. Each moment that fits a schedule is a slot. The
saved row holds only the next slot, as `due`. While the program is open, a thread looks at the
saved rows every second.

`tick` only leaves a notice, and does not mark the slot as used. The slot is marked later, when the
notice starts a turn, so the slot is not lost if the program closes before then.
"""

import time
from collections.abc import Callable
from threading import Event, Lock
from typing import Annotated

from annotated_types import Len

from common.agent import Agent
from common.flags import is_one_off
from common.inbox import Notice
from common.marks import UNATTENDED
from common.runtime.saved.damage import Unusable
from common.threads import in_thread
from common.tools import Call, Effect, tool
from common.types import Output, SetupError
from s12_cron.details.schedules import ONLY_WHILE_OPEN, Schedules, next_slot

TICK = 1  # seconds


class Clock:
    def __init__(self) -> None:
        self.now: Callable[[], float] = time.time  # A demo or a test puts its own clock here.
        self.queued: set[int] = set()  # the schedules that have a notice in the inbox
        self.stopped, self.lock = Event(), Lock()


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
    created = Schedules(agent).create(schedule, time_zone, prompt, recurring, now)
    agent.display.warn(ONLY_WHILE_OPEN)
    return created


def start_clock(agent: Agent) -> None:
    def keep_ticking() -> None:
        try:
            while not agent.shared(Clock).stopped.wait(TICK):
                tick(agent)
        except (OSError, SetupError) as error:
            agent.display.warn(f"No schedule will fire until you start again. {error}")

    if not is_one_off(agent):  # A run with -p does only the one thing that it was asked to do.
        in_thread(keep_ticking)


def tick(agent: Agent) -> None:
    """A tick changes no saved row, so it does not matter how many programs tick, or how often."""
    clock = agent.shared(Clock)
    with clock.lock:  # A demo may tick at the same moment as the thread.
        for row in Schedules(agent).rows_that_can_fire():
            if row["due"] <= clock.now() and row["id"] not in clock.queued:
                clock.queued.add(row["id"])
                agent.inbox.put(notice_for(agent, row["id"], row["prompt"]))


def notice_for(agent: Agent, id: int, prompt: str) -> Notice:
    clock = agent.shared(Clock)

    def claim() -> bool:
        """The inbox calls this function when it takes the notice. False cancels the turn."""
        try:
            return claim_slot(Schedules(agent), id, clock.now())
        except Unusable as error:
            agent.display.warn(f"Schedule {id} is skipped. {error}")
            return False
        finally:
            clock.queued.discard(id)

    text = f"[schedule] {prompt}\n(Schedule {id}. The user may be away.)"
    # With `when_idle`, the notice waits for its own turn, and never joins a turn about other work.
    return Notice(text, "schedule", when_idle=True, claim=claim)


def claim_slot(schedules: Schedules, id: int, now: float) -> bool:
    """Mark the slot as used. If several programs try, exactly one of them gets True."""
    with schedules.open() as db:  # In this transaction, no other program can use the table.
        row = db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone()
        if row is None or not schedules.can_fire(row) or row["due"] > now:
            return False  # The schedule was deleted or damaged, or another program has run it.
        # We count from now and not from the slot, so many missed slots make only one turn.
        if row["recurring"] and (due := next_slot(row["schedule"], row["zone"], now)):
            db.execute("UPDATE schedules SET due = ? WHERE id = ?", (due, id))
        else:
            db.execute("DELETE FROM schedules WHERE id = ?", [id])
        return True


def nobody_to_ask(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """An unanswered question would block later slots, so the gate refuses instead of asking."""
    return inner(call.marked(UNATTENDED, True) if agent.turn.origin == "schedule" else call)
