"""The Display port in a page: the terminal's own words, sent to it piece by piece."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue
from threading import Event
from typing import Any

import page
from rich.text import Text

from common.ports import Suggest, T
from common.runtime.display.terminal import Terminal

TYPED: Queue[str] = Queue()


def send(**message: Any) -> None:
    page.send(json.dumps(message))


class Page(Terminal):
    def __init__(self) -> None:
        super().__init__()
        self.attended, self.console.is_interactive = True, False
        self.before_reading: Callable[[], None] = lambda: None

    def _print(self, text: Text) -> None:
        send(say=text.plain, style=str(text.spans[0].style if text.spans else text.style))

    def watch(self, work: Callable[[], T], cancel: Event) -> T:
        return work()

    def ask(self, show: Callable[[], None], question: str, cancel: Event) -> str | None:
        offered = [first + rest for first, rest in re.findall(r"\[(\w)\](\w+)", question)]
        return self.read(show, question, cancel, lambda typed: offered)

    def read(
        self, show: Callable[[], None], label: str, cancel: Event, suggest: Suggest | None = None
    ) -> str | None:
        with self._lock:  # Children may ask together.
            show()
            return self.line(label, suggest("") if suggest else [], cancel.is_set)

    def line(self, label: str, choices: list[str], give_up: Callable[[], bool]) -> str | None:
        self.end_stream()
        self.before_reading()
        send(ask=label, choices=choices)
        while not give_up():
            with suppress(Empty):
                return TYPED.get(timeout=0.1)
        send(ask="", choices=[])
        return None
