"""The keys that are pressed during a turn. None is lost, and none answers a question."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from prompt_toolkit.application import get_app_session
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

PAUSE = 1.0  # seconds without a key, after which the user has stopped typing
ENTER = Keys.ControlM, Keys.ControlJ


class Listener:
    def __init__(self) -> None:
        self._input = get_app_session().input
        self.raw_mode = self._input.raw_mode
        self.active = False
        self._lock = Lock()
        self._lines: list[list[KeyPress]] = [[]]  # The last has had no Enter yet.
        self._earlier: list[KeyPress] = []  # typed before the turn began, so they are not about it
        self._last_key = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        """What nobody takes in the meantime is left for the next prompt."""
        self._earlier, self.active = get_typeahead(self._input), True
        try:
            with self.raw_mode():
                yield
        finally:
            self.active = False
            self.hand_over()

    def hand_over(self) -> None:
        with self._lock:
            keys = self._earlier + [key for line in self._lines for key in line]
            self._earlier, self._lines = [], [[]]
        store_typeahead(self._input, keys)

    def poll(self) -> Keys | None:
        """Take in what has been typed. Returns Esc or Ctrl-C, if that was pressed."""
        # Other keys start with Esc too, so it only counts once nothing has followed it.
        keys = self._input.read_keys() or self._input.flush_keys()
        stop = Keys.Escape if [key.key for key in keys[-1:]] == [Keys.Escape] else None
        with self._lock:
            for key in keys[:-1] if stop else keys:
                self._last_key, line = time.monotonic(), self._lines[-1]
                if key.key == Keys.ControlC:
                    stop = Keys.ControlC
                elif key.key == Keys.ControlH:
                    del line[-1:]
                elif key.key == Keys.ControlU:
                    line.clear()
                elif key.key != Keys.CPRResponse:
                    line.append(key)
                    if key.key in ENTER and [k.key for k in line[-2:-1]] != [Keys.Escape]:
                        self._lines.append([])
        return stop

    def is_typing(self) -> bool:
        return bool(self._lines[-1]) and time.monotonic() - self._last_key < PAUSE

    def typed(self) -> list[str]:
        """Each whole line, and then the one that is being typed."""
        with self._lock:
            return [text_of(line) for line in self._lines]

    def take(self, wanted: Callable[[str], bool]) -> list[str]:
        """The whole lines, up to the first that is not wanted."""
        taken = []
        with self._lock:
            while self._lines[1:] and wanted(text_of(self._lines[0])):
                taken.append(text_of(self._lines.pop(0)))
        return taken


def text_of(keys: list[KeyPress]) -> str:
    with_text = (*ENTER, Keys.BracketedPaste)
    typed = (key for key in keys if not isinstance(key.key, Keys) or key.key in with_text)
    return "".join(key.data for key in typed).replace("\r", "\n").strip()
