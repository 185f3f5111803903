"""Several loops run at once, each in its own worktree, and share tasks and mail.

A subagent ends with its answer, and its parent waits for it. A teammate is a child that lives on,
on a thread of its own. The agent that you talk to, the lead, starts it with teammate_spawn and does
not wait. This page is a teammate's life: mail, else a task, else sleep.

Two writers in one folder would undo each other. So each teammate's workspace is a git worktree: a
second checkout, on its own branch. Its work reaches yours when the lead calls teammate_merge.
Mail is a notice in the reader's inbox, so it wakes a lead that is idle, just as a job's end does.

A teammate has the lead's gate, and its questions come to you, with its name on them. Ctrl-C, or
closing the program, cancels the whole team, and each teammate then leaves in good order.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from sqlite3 import Row
from threading import Thread
from typing import Protocol

from common.agent import Agent
from common.inbox import Notice
from common.types import Halt

SHUTDOWN = Notice("Please stop.", "shutdown", when_idle=True)  # from the lead's teammate_shutdown
LOOK_AGAIN = 0.25  # seconds. Another program can make a task ready, and cannot wake us.


class Board(Protocol):
    """What this page needs of s10's board."""

    def claim_next(self, skip: Collection[str] = ()) -> Row | None:
        """Claim the oldest task that is ready, if there is one, other than those with these ids."""

    def held(self) -> list[str]:
        """The ids of the tasks that this teammate has claimed, and not yet updated."""


class Teammate(ABC):
    def __init__(self, agent: Agent, board: Board) -> None:
        self.agent, self.board = agent, board  # Its first prompt is in its inbox, as mail.
        self.tried: set[str] = set()  # A task that it gave back is for someone else.
        self.doing = "starting"
        self.thread = Thread(target=self.live, daemon=True)

    @abstractmethod
    def prepare(self, task: Row) -> Notice:
        """Merge in the branches of those who did the tasks that this one needs, and word a prompt.

        A conflict changes nothing, and the prompt then tells the model to merge by hand.
        """

    @abstractmethod
    def report(self, text: str) -> None:
        """Send mail to the lead."""

    @abstractmethod
    def awaits_approval(self) -> bool:
        """Whether it has mailed the lead a plan, and has had no answer yet.

        The lead can require that. Until it approves one, this teammate's calls may only look.
        """

    @abstractmethod
    def leave(self, why: str) -> None:
        """Put its task back, tell the lead, and remove its worktree unless that holds any work."""

    def live(self) -> None:
        """Nobody waits for this thread. So however it ends, it must say so, and free its task."""
        try:
            self.work_until_asked_to_stop()
        except Halt as halt:
            self.leave(f"I have stopped. {halt}")
        except Exception as error:
            self.leave(f"I have crashed ({type(error).__name__}: {error}).")
        else:
            self.leave("I have stopped, as you asked.")

    def work_until_asked_to_stop(self) -> None:
        while not self.agent.cancel.is_set():
            work = self.mail_or_task()
            if work is SHUTDOWN:
                return
            if work is None:
                self.doing = "idle"
                self.agent.inbox.wait(LOOK_AGAIN)  # Sleeping calls no model, so it costs nothing.
            else:
                self.take_turn(work if isinstance(work, Notice) else self.prepare(work))
        raise Halt("cancelled", "Interrupted.")

    def mail_or_task(self) -> Notice | Row | None:
        """Mail comes first, because it may say to do something else, or to stop."""
        if notice := self.agent.inbox.take():
            return notice
        if self.board.held() or self.awaits_approval():  # One task at a time.
            return None
        # Code claims it, and no model: the board gives each task to one teammate alone.
        if task := self.board.claim_next(skip=self.tried):
            self.tried.add(task["id"])
        return task

    def take_turn(self, notice: Notice) -> None:
        """The model does the work, commits it, and completes the task with task_update."""
        self.doing = "working"
        self.agent.display.show_notice(notice, self.agent.name)
        outcome = self.agent.run(notice.text, notice.origin)
        if outcome.status not in ("finished", "out_of_steps"):
            raise Halt(outcome.status, outcome.problem)
        held = "".join(f"\nI still hold {id}, and wait for your word." for id in self.board.held())
        self.report((outcome.answer or outcome.problem) + held)
