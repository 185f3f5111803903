"""The one reader of stdin. One thread holds it at a time, and the others queue their questions."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, RLock, current_thread, main_thread
from typing import TYPE_CHECKING

from common.formats.answers import is_yes
from common.ports import Display, Suggest, T
from common.text import printable
from common.threads import in_thread
from common.types import SetupError

if TYPE_CHECKING:
    from common.runtime.display.line_editor import LineEditor
    from common.runtime.display.listener import Listener

MAX_PROMPT = 1_000_000  # characters
LONGEST_LINE = 10 * MAX_PROMPT
TOO_LONG = f"The prompt is over {MAX_PROMPT:,} characters. Put it in a file and name the file."
YES_OR_NO = re.compile(r"([aop]|always|outside|prefix|(no?|không)([,.:].*)?)\s*", re.I)


class Keyboard:
    def __init__(self, on_reading: Callable[[bool], None]) -> None:
        self.live = sys.stdin.isatty() and sys.stdout.isatty()
        self.listener: Listener | None = None  # once there is a prompt to hand its keys to
        self._on_reading = on_reading
        self._held = RLock()  # Whoever has this runs the errands.
        self._turn = Event()  # cancels the turn under way, which need not be the asker's
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._put_back: list[str] = []  # a piped line that was not meant for a question

    def run(self, work: Callable[[], T], cancel: Event) -> T:
        """Do `work` on another thread, while this one takes questions and watches the keys."""
        with self._held, self.listener.listening() if self.listener else nullcontext():
            self._turn, result = cancel, in_thread(work)
            try:
                result.add_done_callback(lambda _: self._errands.put(lambda: None))  # Wakes us.
                while not result.done():
                    self._serve(cancel)
            except BaseException:
                cancel.set()
                wait([result], timeout=1)  # Time for running commands to be killed.
                raise
        return result.result()

    def _serve(self, cancel: Event) -> None:
        try:
            self._listen(cancel)
            if self.listener and self.listener.is_typing():  # Their next key is not an answer.
                time.sleep(0.03)
                return
            with suppress(Empty):
                self._errands.get(timeout=0.03 if self.listener else 0.1)()
        except KeyboardInterrupt:
            if cancel.is_set():  # A second Ctrl-C quits, in case a tool ignored the first.
                raise
            cancel.set()

    def _listen(self, cancel: Event) -> None:
        key = self.listener.poll() if self.listener else None
        if key == "c-c":
            raise KeyboardInterrupt
        if key:
            cancel.set()

    def ask(
        self,
        show: Callable[[], None],
        question: str,
        cancel: Event,
        fresh_keys: bool = False,
        suggest: Suggest | None = None,
    ) -> str | None:
        """Call `show`, then read one line. Safe from any thread. None if there is no answer."""
        answer: Future[str | None] = Future()

        def errand() -> None:
            line = None
            try:
                if not cancel.is_set():
                    with self._reading(), suppress(EOFError):
                        show()
                        line = self._read_answer(question, cancel, fresh_keys, suggest)
            except KeyboardInterrupt:
                if current_thread() is asker is main_thread():
                    raise
                cancel.set()  # Before the asker wakes, so that it sees why there is no answer.
                self._turn.set()
            finally:
                answer.set_result(line)

        asker = current_thread()
        self._errands.put(errand)
        while not answer.done():
            if cancel.is_set():
                return None
            if self._held.acquire(blocking=False):  # Nobody else is there to read it for us.
                try:
                    self._run_errands()
                finally:
                    self._held.release()
            wait([answer], timeout=0.1)
        return answer.result()

    def _run_errands(self) -> None:
        while not self._errands.empty():
            self._errands.get()()

    def _read_answer(
        self, question: str, cancel: Event, fresh_keys: bool, suggest: Suggest | None
    ) -> str | None:
        if self.live:
            from common.runtime.display.line_editor import read_answer

            if self.listener and self.listener.active:
                self._listen(self._turn)
                if not fresh_keys:
                    self.listener.hand_over()
            return read_answer(question, cancel.is_set, fresh_keys, suggest)
        print(printable(question), file=sys.stderr, flush=True)
        line = self._read_line()
        # Whether a question comes depends on the settings, so a script may not have expected it.
        if fresh_keys and not (is_yes(line) or YES_OR_NO.fullmatch(line)):
            self._put_back.append(line)
            return None
        return line

    def _read_line(self) -> str:
        return self._put_back.pop() if self._put_back else read_line()

    def editor(
        self, history: Path, words: list[str], display: Display | None = None
    ) -> "LineEditor | None":
        if not self.live:
            return None
        from common.runtime.display.line_editor import LineEditor
        from common.runtime.display.listener import Listener

        self.listener = Listener()
        return LineEditor(history, words, display)

    def raw_mode(self) -> AbstractContextManager[None]:
        """Keep Ctrl-C a key between a turn and a prompt too. As a signal it could land anywhere,
        and be lost in a finalizer or crash the line editor as it starts."""
        return self.listener.raw_mode() if self.listener else nullcontext()

    def prompt(self, editor: "LineEditor | None", wake: Callable[[], bool]) -> str | None:
        """Read a prompt. None means that `wake` came true first; what was typed is kept."""
        with self._held:
            self._run_errands()
            if editor is None:
                return self._read_line()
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
    line = sys.stdin.readline(LONGEST_LINE)
    if not line:
        raise EOFError
    if len(line) == LONGEST_LINE:  # Such a line may have no end, so we cannot skip it.
        raise SetupError(TOO_LONG)
    return line.rstrip("\r\n")
