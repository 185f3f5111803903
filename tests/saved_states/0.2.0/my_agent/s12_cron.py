"""The clock puts a prompt in the inbox, and each slot fires once.

A model runs only when it is called. So the tool cron_create saves a prompt with a schedule, such
as `0 9 * * *` for nine each morning. Each moment that fits is a slot. A saved schedule holds just
one of them: when it is next due. While the program is open, a thread calls `tick` every second.

Looking and using up are kept apart. `tick` only looks, and leaves a notice. The slot is used up
later, as the turn starts, so it is not lost if the program closes before then.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from sqlite3 import Connection, Row
from threading import Event

from common.agent import Agent
from common.inbox import Notice
from common.marks import UNATTENDED
from common.tools import Call
from common.types import Output


class Clock:
    def __init__(self) -> None:
        self.now: Callable[[], float] = time.time  # A demo or a test puts its own here.
        self.queued: dict[int, Notice] = {}  # by schedule: the notices that are in the inbox
        self.stopped = Event()  # ends the thread that ticks


class Schedules(ABC):
    """The project's table `schedules`. A row has an id, a prompt, and the time that it is due."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Connection]:
        """A transaction: no other program can touch the table in it."""

    @abstractmethod
    def next_after(self, row: Row, now: float) -> float | None:
        """The schedule's first slot after `now`. None if it was to fire only once."""

    def due(self, now: float) -> list[Row]:
        with self.open() as db:
            return db.execute("SELECT * FROM schedules WHERE due <= ?", [now]).fetchall()

    def claim(self, id: int, now: float) -> bool:
        """Use up the slot. Of all the programs that try, one gets True."""
        with self.open() as db:
            row = db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone()
            if row is None or row["due"] > now:  # It was deleted, or another program has run it.
                return False
            # Counted from now and not from the slot, so all the slots that were missed are one.
            if due := self.next_after(row, now):
                db.execute("UPDATE schedules SET due = ? WHERE id = ?", (due, id))
            else:
                db.execute("DELETE FROM schedules WHERE id = ?", [id])
            return True


def tick(agent: Agent, schedules: Schedules) -> None:
    """Looking changes nothing, so it does not matter how often we look, or who else does."""
    clock = agent.shared(Clock)
    for due in schedules.due(clock.now()):
        if due["id"] in clock.queued:
            continue
        text = f"[schedule] {due['prompt']}\n(Schedule {due['id']}. The user may be away.)"
        use_up = partial(as_it_is_taken, agent, schedules, due["id"])
        # It waits until the agent is idle, and never joins a turn that is about something else.
        notice = Notice(text, "schedule", when_idle=True, claim=use_up)
        clock.queued[due["id"]] = notice
        agent.inbox.put(notice)


def as_it_is_taken(agent: Agent, schedules: Schedules, id: int) -> bool:
    """The inbox calls this as the notice is taken. False drops the notice, and no turn starts."""
    clock = agent.shared(Clock)
    try:
        return schedules.claim(id, clock.now())
    finally:
        del clock.queued[id]


def nobody_to_ask(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """A question at three in the morning would hold up every later slot, so the gate says no."""
    return inner(call.marked(UNATTENDED, True) if agent.turn.origin == "schedule" else call)
