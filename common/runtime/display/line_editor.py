"""Line editing, history and pasting, through prompt_toolkit."""

import asyncio
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import (
    CompleteEvent,
    Completer,
    Completion,
    WordCompleter,
    merge_completers,
)
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_completions
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout

from common.ports import Display, Suggest
from common.runtime.system.current import SYSTEM
from common.text import printable


class LineEditor:
    def __init__(self, history: Path, words: list[str], display: Display | None = None) -> None:
        display, keys = display or Display(), alt_enter()
        completers = [WordCompleter(words, sentence=True), Suggestions(display.suggest)]
        for key, line in display.shortcuts.items():
            keys.add(key, filter=~has_completions)(partial(self._shortcut, line))
        self._session: PromptSession[Any] = PromptSession(
            history=FileHistory(history),
            key_bindings=keys,
            completer=merge_completers(completers) if words else None,
            complete_while_typing=False,
            prompt_continuation="  ",
        )
        self._draft = Document()

    def _shortcut(self, line: str, event: KeyPressEvent) -> None:
        self._draft, event.app.erase_when_done = event.current_buffer.document, True
        event.app.exit(result=line)

    def read(self, stop: Callable[[], bool]) -> str | None:
        draft, self._draft = self._draft, Document()
        line = read_until(self._session, "> ", stop, draft)
        if line is None:
            self._draft = self._session.default_buffer.document
        return line


def alt_enter() -> KeyBindings:
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    return keys


class Suggestions(Completer):
    def __init__(self, suggest: Suggest) -> None:
        self.suggest = suggest

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        word = typed.rfind(" ") + 1
        for line in self.suggest(typed):
            yield Completion(printable(line[word:]), word - len(typed))


def read_answer(
    question: str, stop: Callable[[], bool], fresh_keys: bool, suggest: Suggest | None = None
) -> str | None:
    keys = alt_enter()
    keys.add("escape", filter=~has_completions)(lambda e: e.app.exit(exception=KeyboardInterrupt))
    session: PromptSession[Any] = PromptSession(
        key_bindings=keys,
        completer=Suggestions(suggest) if suggest else None,
        complete_while_typing=False,
    )
    session.app.timeoutlen = session.app.ttimeoutlen = 0.1  # how long Esc waits for another key
    if fresh_keys:  # What was typed before the question appeared must not answer it.
        clear_typeahead(session.input)
        SYSTEM.drop_typed_keys()
    return read_until(session, question, stop, Document())


def read_until(
    session: PromptSession[Any], label: str, stop: Callable[[], bool], draft: Document
) -> str | None:
    """Read a line, or give up with None as soon as `stop` comes true."""
    app = session.app

    async def watch() -> None:
        while not stop():
            await asyncio.sleep(0.1)
        if not app.is_done:
            app.erase_when_done = True
            app.exit(result=None)

    def begin() -> None:
        app.erase_when_done = False
        app.create_background_task(watch())

    style = "" if os.environ.get("NO_COLOR") else "bold"
    with patch_stdout(raw=True):  # Other threads' lines appear above the prompt.
        line: str | None = session.prompt([(style, printable(label))], default=draft, pre_run=begin)
    return line
