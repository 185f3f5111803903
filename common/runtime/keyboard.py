"""The one reader of stdin. The main thread owns it, and other threads queue their questions."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, current_thread
from typing import TYPE_CHECKING, TypeVar

from common.runtime.threads import in_thread

if TYPE_CHECKING:
    from common.runtime.line_editor import LineEditor

T = TypeVar("T")


class Keyboard:
    def __init__(self, on_reading: Callable[[bool], None]) -> None:
        self.live = sys.stdin.isatty() and sys.stdout.isatty()
        self._on_reading = on_reading
        self._owner = current_thread()
        self._turn = Event()  # cancels the turn under way, which need not be the asker's
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self, work: Callable[[], T], cancel: Event) -> T:
        """Do `work` on another thread, while this one takes questions and watches for Ctrl-C."""
        cancel.clear()
        self._turn = cancel
        result = in_thread(work)
        try:
            result.add_done_callback(lambda _: self._errands.put(lambda: None))  # Ends the wait.
            while not result.done():
                try:
                    with suppress(Empty):
                        self._errands.get(timeout=0.1)()
                except KeyboardInterrupt:
                    if cancel.is_set():  # A second Ctrl-C quits, in case a tool ignored the first.
                        raise
                    cancel.set()
        except BaseException:
            cancel.set()
            wait([result], timeout=1)  # Time for running commands to be killed.
            raise
        return result.result()

    def ask(
        self, show: Callable[[], None], question: str, cancel: Event, fresh_keys: bool = False
    ) -> str | None:
        """Call `show`, then read one line. Safe from any thread. None if there is no answer."""
        answer: Future[str | None] = Future()

        def errand() -> None:
            line = None
            try:
                if not cancel.is_set():
                    with self._reading(), suppress(EOFError):
                        show()
                        line = self._read_answer(question, cancel, fresh_keys)
            except KeyboardInterrupt:
                if current_thread() is asker:
                    raise
                cancel.set()  # Before the asker wakes, so that it sees why there is no answer.
                self._turn.set()
            finally:
                answer.set_result(line)

        asker = current_thread()
        if asker is self._owner:
            errand()
        else:
            self._errands.put(errand)
        while not wait([answer], timeout=0.1).done:
            if cancel.is_set():
                return None
        return answer.result()

    def _read_answer(self, question: str, cancel: Event, fresh_keys: bool) -> str | None:
        if not self.live:
            print(question, file=sys.stderr, flush=True)
            return read_line()
        from common.runtime.line_editor import read_answer

        return read_answer(question, cancel.is_set, fresh_keys)

    def editor(self, history: Path, words: list[str]) -> "LineEditor | None":
        if not self.live:
            return None
        from common.runtime.line_editor import LineEditor

        return LineEditor(history, words)

    def prompt(self, editor: "LineEditor | None", wake: Callable[[], bool]) -> str | None:
        """Read a prompt. None means that `wake` came true first; what was typed is kept."""
        while not self._errands.empty():
            self._errands.get()()
        if editor is None:
            return read_line()
        with self._reading():
            return editor.read(lambda: wake() or not self._errands.empty())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._on_reading(True)
        try:
            yield
        finally:
            self._on_reading(False)


def read_line() -> str:
    if line := sys.stdin.readline():
        return line.rstrip("\r\n")
    raise EOFError
