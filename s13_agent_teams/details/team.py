"""Who is in the team and what each teammate is doing, and how a teammate leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from common.agent import Agent
from common.runtime.saved.database import check_file
from common.threads import in_thread
from s10_task_graph.idea import Board
from s13_agent_teams.details.plan import Plans
from s13_agent_teams.details.post import SCHEMA, Post, database
from s13_agent_teams.details.worktree import Worktree

MAX_TEAMMATES = 6


class Team:
    def __init__(self) -> None:
        self.doing: dict[str, str] = {}  # for each name: starting, working, idle or stopped
        self.threads: list[Thread] = []
        self.cancel = Event()  # The lead's own event is cleared again at the lead's next turn.

    def active(self) -> list[str]:
        return [name for name, doing in self.doing.items() if doing != "stopped"]

    def check_room(self, lead: Agent, name: str) -> None:
        if name in lead.shared(Post).agents:
            raise ValueError(f"the name {name} is taken.")
        if len(self.active()) >= MAX_TEAMMATES:
            raise RuntimeError(f"a team has at most {MAX_TEAMMATES} teammates. Shut one down.")
        check_file(database(lead), SCHEMA)  # We check now, while there is nothing to undo.
        lead.shared(Plans).pop(name, None)

    def note_busy(self, teammate: Agent, is_busy: bool) -> None:
        """A lead that is about to exit waits for each teammate that is busy."""
        assert teammate.parent
        self.doing[teammate.name] = "working" if is_busy else "idle"
        inbox = teammate.parent.inbox
        (inbox.expect if is_busy else inbox.stop_expecting)(teammate.name)


def share_ctrl_c(lead: Agent, teammate: Agent, thread: Thread) -> None:
    """Ctrl-C, or closing the program, stops the whole team."""
    team = lead.shared(Team)
    if team.cancel.is_set():
        team.cancel = Event()
    teammate.cancel, team.doing[teammate.name] = team.cancel, "starting"
    team.threads.append(thread)

    def pass_it_on() -> None:
        while team.doing[teammate.name] != "stopped" and not teammate.cancel.is_set():
            if lead.cancel.wait(0.1):
                teammate.cancel.set()

    in_thread(pass_it_on)


def tidy_up(board: Board, worktree: Worktree) -> str:
    said = []
    try:
        for id in board.held():
            board.update(id, "pending", f"{worktree.name} stopped half-way. See {worktree.folder}")
            said.append(f"The task {id} is free again.")
        said.append(worktree.close())
    except Exception as error:
        said.append(f"Tidying up failed ({error}). See {worktree.folder}")
    return " ".join(said)


@contextmanager
def sign_off(teammate: Agent, last_words: str) -> Iterator[None]:
    """The block sends the teammate's last mail. After the block, no mail can reach the teammate."""
    assert teammate.parent
    with teammate.shared(Post).lock:
        try:
            if teammate.cancel.is_set():
                teammate.display.warn(f"{teammate.name}: {last_words}")
            yield
        finally:
            teammate.shared(Team).doing[teammate.name] = "stopped"
            del teammate.shared(Post).agents[teammate.name]
            teammate.parent.inbox.stop_expecting(teammate.name)
