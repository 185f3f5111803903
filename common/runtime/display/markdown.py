"""An answer as Markdown. It becomes plain styled text, so nothing in it can drive the terminal."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions
from rich.markdown import CodeBlock, Markdown, MarkdownElement
from rich.syntax import Syntax
from rich.text import Text

from common.text import printable

# With HTML on, `List<T>` would lose its <T>.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.disable(["reference", "entity", "image", "escape"])  # Each of these can hide text.


class BareCode(CodeBlock):
    """With no margin and no wrapping, so that it can be copied."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        code = str(self.text).rstrip()
        text = Syntax("", self.lexer_name, theme="ansi_dark").highlight(code)
        text.rstrip()
        yield text


class Answer(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": BareCode,
        "code_block": BareCode,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)  # A link shows where it leads.
        self.parsed = PARSER.parse(text)
        for block in self.parsed:
            keep_as_written(block.children or [])


def keep_as_written(tokens: list[Token]) -> None:
    """A model means its line breaks, and the marks in `__init__.py` and in `2*3*4`."""
    literal: list[bool] = []  # for each emphasis that is open
    before = ""
    for token in tokens:
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.tag in ("em", "strong"):
            if token.nesting > 0:
                literal.append("_" in token.markup or bool(re.search(r"[\w/.]$", before)))
            if literal[-1] if token.nesting > 0 else literal.pop():
                token.type, token.content, token.tag, token.nesting = "text", token.markup, "", 0
        before = token.content or before if token.type == "text" else ""


def rendered(text: str, console: Console) -> Text:
    """One block, such as a paragraph or a list."""
    is_code = text.lstrip().startswith(("```", "~~~"))
    width = max(console.width, 2 * max(map(len, text.expandtabs().split("\n"))) * is_code)
    options = console.options.update(width=width, no_wrap=False, overflow="fold")
    lines = []
    for segments in console.render_lines(Answer(printable(text)), options, pad=False):
        lines.append(Text.assemble(*((printable(s.text), s.style or "") for s in segments)))
        lines[-1].rstrip()
    while lines and not lines[0]:
        del lines[0]
    drawn = Text("\n").join(lines)
    # A table drops extra cells and cuts long words, and a very deep list drops its end.
    return Text(printable(text).strip("\n")) if is_lost(text, drawn.plain) else drawn


def is_lost(text: str, drawn: str) -> bool:
    """Is a letter or a digit missing, or a pipe that was part of some code?"""
    text = re.sub(r"(?m)^[ >]*(```|~~~)\S*$", "", printable(text))  # A language is not drawn.
    wanted = Counter(filter(str.isalnum, text))
    wanted["|"] = "".join(re.findall(r"`.*?`", text)).count("|")
    return bool(wanted - Counter(drawn))


def whole_blocks(text: str) -> tuple[list[str], str]:
    """The blocks that more text cannot change, and the rest."""
    starts = [token.map[0] for token in PARSER.parse(text) if token.map and token.level == 0]
    lines = re.split(r"(?<=\n)", text)
    # The last line may still turn out to belong to the block before it.
    starts = sorted({0, *(start for start in starts if start < len(lines) - 1)})
    blocks = ["".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]
    return blocks[:-1], blocks[-1]
