"""Text that reaches an agent from another thread."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition


@dataclass(frozen=True)
class Note:
    text: str
    origin: str  # becomes the origin of the turn, if this note starts one
    when_idle: bool = False  # never joins a turn that is under way
    claim: Callable[[], bool] = lambda: True  # called as the note is taken; False drops it


class Inbox:
    def __init__(self) -> None:
        self._notes: list[Note] = []
        self._expected: set[str] = set()
        self._changed = Condition()

    def __bool__(self) -> bool:
        return bool(self._notes)

    def expect(self, sender: str) -> None:
        """Say that a note will come, so that a run with -p waits for it."""
        with self._changed:
            self._expected.add(sender)

    def stop_expecting(self, sender: str) -> None:
        with self._changed:
            self._expected.discard(sender)

    def put(self, note: Note, sender: str = "") -> None:
        with self._changed:
            self._notes.append(note)
            self._expected.discard(sender)
            self._changed.notify_all()

    def expected(self) -> list[str]:
        with self._changed:
            return sorted(self._expected)

    def drain(self) -> list[Note]:
        """Take the notes that may join a turn that is under way."""
        with self._changed:
            taken = [note for note in self._notes if not note.when_idle]
            self._notes = [note for note in self._notes if note.when_idle]
        return [note for note in taken if note.claim()]

    def wait(self, timeout: float) -> None:
        """Sleep until there is a note."""
        with self._changed:
            self._changed.wait_for(lambda: self._notes, timeout)

    def take(self, timeout: float = 0) -> Note | None:
        """Take the oldest note, to start a turn with."""
        self.wait(timeout)
        while True:
            with self._changed:
                note = self._notes.pop(0) if self._notes else None
            if note is None or note.claim():
                return note
