"""The display on a terminal. Any thread may print; text is never taken as markup."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from threading import Event, RLock
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segments
from rich.text import Text

from common.inbox import Notice
from common.ports import Display, Suggest, T
from common.runtime.display.excerpt import excerpt, without_colour
from common.runtime.display.keyboard import Keyboard
from common.text import CALL_WIDTH, clip, describe, indent, printable, text_of
from common.types import Block, Output

if TYPE_CHECKING:
    from rich.spinner import Spinner

UNFINISHED_LINES = 8  # of a block that is still streaming
LONG_BLOCK = 1_000  # characters


def plain_console(stderr: bool = False) -> Console:
    return Console(
        stderr=stderr,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        markup=False,
        emoji=False,
        highlight=False,
        soft_wrap=True,
    )


class Terminal(Display):
    def __init__(self, progress_only: bool = False) -> None:
        """With `progress_only`, write to stderr and leave the answer to the caller."""
        super().__init__()
        self.console = plain_console(stderr=progress_only)
        self.keyboard = Keyboard(self._set_reading)
        self.progress_only, self.width = progress_only, self.console.width
        self.attended = self.keyboard.live
        self.stand_in: Callable[[], str] | None = None  # answers in the user's place, in a demo
        self.piped_answers = False  # may a piped yes or no answer a question?
        self._lock = RLock()
        self._live: Live | None = None  # the foot of the screen, which is drawn again and again
        self._unfinished = ""  # Markdown that waits for the end of its block
        self._parse_at = 0  # the length at which we next look for that end
        self._waits: list[str] = []
        self._streamed = ""  # the last piece, while text is streaming
        self._reading = False
        self._held: list[Text] | None = None  # what others print while a question is open

    def _print(self, text: Text) -> None:
        if self._held is None:
            # The terminal wraps long lines itself, so rich's slow layout of each line is skipped.
            text.expand_tabs()
            styled = Text.assemble(text)  # `render` drops a text's style unless a span holds it.
            self.console.print(Segments(styled.render(self.console)))
        else:
            self._held.append(text)

    def say(self, text: str = "", style: str = "") -> None:
        with self._lock:
            self.end_stream()
            self._print(Text.assemble((printable(text), style), "\n"))

    def stream(self, piece: str, thinking: bool = False) -> None:
        if not piece or (self.progress_only and not thinking):
            return
        as_markdown = self.console.is_interactive and not thinking
        with self._lock:
            if self._streamed if as_markdown else self._unfinished:  # The other kind is over.
                self.end_stream()
            if as_markdown:
                self._unfinished += piece
                self._update_spinner()
                if "\n" in piece and len(self._unfinished) >= self._parse_at:
                    self._render(whole_only=True)
            else:
                self._streamed = piece
                self._update_spinner()
                self._print(Text(printable(piece), "dim italic" if thinking else ""))

    def _render(self, whole_only: bool) -> None:
        from common.runtime.display.markdown import rendered, whole_blocks

        blocks, rest = whole_blocks(self._unfinished + ("" if whole_only else "\n"))
        blocks, self._unfinished = (blocks, rest) if whole_only else ([*blocks, rest.rstrip()], "")
        # Parsing a long block again at every line would take quadratic time.
        size = len(self._unfinished)
        self._parse_at = size + size // 4 if size > LONG_BLOCK else 0
        self._update_spinner()
        for block in filter(str.strip, blocks):
            gap = "\n\n" if block.endswith("\n\n") else "\n"
            self._print(Text.assemble(rendered(block, self.console), gap))

    def end_stream(self) -> None:
        with self._lock:
            if self._unfinished:
                self._render(whole_only=False)
            if self._streamed and not self._streamed.endswith("\n"):
                self._print(Text("\n"))
            self._streamed = ""
            self._update_spinner()

    def show_call(self, call: Block, agent_name: str = "") -> None:
        self.say(f"{indent(agent_name)}● {describe(call)}", "cyan")

    def show_output(self, output: Output, agent_name: str = "") -> None:
        failed = output.get("is_error")
        width = CALL_WIDTH if failed else 110  # An error is worth reading to its end.
        shown = [clip(line, width) for line in excerpt(text_of(output["content"]))]
        if "/output" in self.completions and not agent_name and self.attended:
            shown = [re.sub(r"^… .* more lines$", r"\g<0> (/output)", line) for line in shown]
        text = "\n".join(f"{indent(agent_name)}  {line}" for line in shown)
        self.say(text, "red" if failed else "dim")

    def show_notice(self, notice: Notice, agent_name: str = "") -> None:
        first = without_colour(notice.text).strip().partition("\n")[0]
        line = first if re.match(r"\[[a-z]+\] ", first) else f"[{notice.origin}] {first}"
        self.say(clip(f"{indent(agent_name)}{line}", CALL_WIDTH), "magenta")

    def ask(self, show: Callable[[], None], question: str, cancel: Event) -> str | None:
        if self.stand_in:
            with self._lock:
                show()
                answer = self.stand_in()
                self.say(f"{question}{answer}   (typed by the demo)", "bold")
            return answer
        if not self.attended and not self.piped_answers:
            return None
        return self.keyboard.ask(partial(self._hold, show), question, cancel, fresh_keys=True)

    def read(
        self, show: Callable[[], None], label: str, cancel: Event, suggest: Suggest | None = None
    ) -> str | None:
        return self.keyboard.ask(partial(self._hold, show), label, cancel, suggest=suggest)

    def take_typed(self, wanted: Callable[[str], bool]) -> list[str]:
        return self.keyboard.listener.take(wanted) if self.keyboard.listener else []

    def _hold(self, show: Callable[[], None]) -> None:
        with self._lock:  # Nothing may come between what is asked about and the answer.
            show()
            self._held = []

    def watch(self, work: Callable[[], T], cancel: Event) -> T:
        return self.keyboard.run(work, cancel)

    @contextmanager
    def waiting(self, what: str) -> Iterator[None]:
        with self._lock:
            self._waits.append(what)
            self._update_spinner()
        try:
            yield
        finally:
            with self._lock:
                self._waits.remove(what)
                self._update_spinner()

    def _set_reading(self, reading: bool) -> None:
        with self._lock:
            self._reading = reading
            held, self._held = self._held or [], None
            for text in held:
                self._print(text)
            self._update_spinner()

    def _update_spinner(self) -> None:
        wanted = (self._waits or self._unfinished) and not self._streamed and not self._reading
        if wanted and self.console.is_interactive:
            if not self._live:
                self._live = Live(console=self.console, transient=True, get_renderable=self._foot)
                self._live.refresh_per_second = 12
                self._live.start(refresh=True)
        elif self._live and not wanted:
            self._live.stop()
            self._live = None

    @cached_property
    def _spinner(self) -> "Spinner":
        from rich.spinner import Spinner  # It is slow to load, and a launch shows none.

        return Spinner("dots", Text(), style="status.spinner")

    def _foot(self) -> Group:
        """The block that is streaming, what we wait for, and what the user types meanwhile."""
        listener, width = self.keyboard.listener, self.console.width
        *sent, draft = listener.typed() if listener else [""]
        tail = Text(printable(self._unfinished[-width * UNFINISHED_LINES :].strip("\n")))
        keys = "Esc or Ctrl-C" if listener else "Ctrl-C"
        self._spinner.text = Text(f"{''.join(self._waits[-1:])} ({keys} stops)", "dim")
        typed = [f"waiting: {line}" for line in sent[-3:] if line] + (
            [f"» {draft}"] if draft else []
        )
        rows = [Text(printable(" ".join(line.split()))[1 - width :], "bold") for line in typed]
        unfinished = tail.wrap(self.console, width)[-UNFINISHED_LINES:] if tail else []
        return Group(*unfinished, self._spinner, *rows)

    def close(self) -> None:
        self.end_stream()
        self._set_reading(True)  # Gives the cursor back, even if a stuck thread is still waiting.
