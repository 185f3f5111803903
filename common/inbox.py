"""Text that reaches an agent from another thread.

A notice joins the turn at its next step. If the agent is idle, the prompt takes it and starts one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Condition


@dataclass(frozen=True)
class Notice:
    text: str
    origin: str  # becomes the origin of the turn, if this notice starts one
    when_idle: bool = False  # never joins a turn that is under way
    claim: Callable[[], bool] = lambda: True  # called as the notice is taken; False drops it


class Inbox:
    def __init__(self) -> None:
        self._notices: list[Notice] = []
        self._expected: dict[str, str] = {}  # for each sender: the origin of the turn that began it
        self.origin = "user"  # of the turn that is under way
        self._changed = Condition()

    def __bool__(self) -> bool:
        return bool(self._notices)

    def expect(self, sender: str) -> None:
        """Say that a notice will come, so that a program that is about to exit waits for it."""
        with self._changed:
            self._expected.setdefault(sender, self.origin)

    def stop_expecting(self, sender: str) -> None:
        with self._changed:
            self._expected.pop(sender, None)

    def put(self, notice: Notice, sender: str = "") -> None:
        """If the user did not start the turn that began this work, its origin is passed on."""
        with self._changed:
            origin = self._expected.pop(sender, "user")
            self._notices.append(notice if origin == "user" else replace(notice, origin=origin))
            self._changed.notify_all()

    def expected(self) -> list[str]:
        with self._changed:
            return sorted(self._expected)

    def drain(self) -> list[Notice]:
        """Take the notices that may join a turn that is under way."""
        with self._changed:
            taken = [notice for notice in self._notices if not notice.when_idle]
            self._notices = [notice for notice in self._notices if notice.when_idle]
        return [notice for notice in taken if notice.claim()]

    def ready(self, idle: bool = True) -> list[Notice]:
        with self._changed:
            return [notice for notice in self._notices if idle or not notice.when_idle]

    def wait(self, timeout: float, idle: bool = True) -> None:
        """Sleep until there is a notice."""
        with self._changed:
            self._changed.wait_for(lambda: self.ready(idle), timeout)

    def take(self, timeout: float = 0, idle: bool = True) -> Notice | None:
        """Take the oldest notice, to start a turn with."""
        self.wait(timeout, idle)
        while True:
            with self._changed:
                if not (ready := self.ready(idle)):
                    return None
                self._notices.remove(notice := ready[0])
            if notice.claim():
                return notice
