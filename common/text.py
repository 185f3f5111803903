"""Making text fit for the history and for the screen."""

import json
import re
from fnmatch import fnmatchcase
from typing import TypeVar, cast

from common.types import Block

T = TypeVar("T")

# Control characters act on a terminal, and direction marks can make a command look like another.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CALL_WIDTH = 400
MAX_DESCRIPTION = 1_024  # characters
MAX_CATALOGUE = 16_000
MAX_PATTERNS = 1_000  # in one file, once its braces are spelt out
COLOURS = {"+": "green", "-": "red"}  # for a line of a diff, by how it starts


def clean(value: T) -> T:
    """Replace what UTF-8 cannot encode. One such character would fail every later request."""
    return cast(T, json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def text_of(content: str | list[Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def text_in(block: Block) -> str:
    """What a text block or a result says. Any other block says nothing."""
    return text_of(block["content"] if block["type"] == "tool_result" else [block])


def shorten(text: str, limit: int) -> str:
    """Keep the head and the tail: one says what the text is, the other how it ended."""
    if len(text) <= limit:
        return text
    half = max(limit - 50, 0) // 2  # leaves room for the marker
    left_out = len(text) - 2 * half
    return f"{text[:half]}\n[... {left_out:,} characters left out ...]\n{text[len(text) - half :]}"


def cap(content: str | list[Block], limit: int) -> str | list[Block]:
    """Hold a result's text to `limit` characters. Other blocks, such as images, stay whole."""
    if isinstance(content, str):
        return shorten(content, limit)
    text = text_of(content)
    if len(text) <= limit:
        return content
    others = [block for block in content if block["type"] != "text"]
    return [{"type": "text", "text": shorten(text, limit)}, *others]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(call: Block) -> str:
    """A call in one line: its first argument bare, and the others by name."""
    args = call["input"] if isinstance(call["input"], dict) else {"": call["input"]}
    parts = [
        value.replace("\n", "\\n")
        if position == 0 and isinstance(value, str)
        else f"{name}={clip(json.dumps(value, ensure_ascii=False), 60)}"
        for position, (name, value) in enumerate(args.items())
    ]
    return clip(f"{call['name']}({', '.join(parts)})", CALL_WIDTH)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def clip_line(text: str, width: int) -> str:
    """As one row of a list, whatever line breaks it held."""
    return clip(" ".join(text.split()), width)


def indent(agent_name: str) -> str:
    return f"  [{agent_name}] " if agent_name else ""


def wildcard(pattern: str, text: str) -> bool:
    """Only * is special."""
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def without_braces(waiting: list[str]) -> list[str]:
    """`*.{ts,tsx}` is `*.ts` and `*.tsx`."""
    done: list[str] = []
    while waiting:
        if len(done) + len(waiting) > MAX_PATTERNS:
            raise ValueError(f"that makes over {MAX_PATTERNS:,} patterns. Use fewer braces")
        if found := re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", pattern := waiting.pop(0)):
            waiting[:0] = [found[1] + choice + found[3] for choice in found[2].split(",")]
        else:
            done.append(pattern)
    return done


def catalogue(descriptions: dict[str, str]) -> str:
    """A line for each name. With many, the descriptions shrink: every request carries this."""
    room = min(MAX_DESCRIPTION, MAX_CATALOGUE // len(descriptions))
    return "\n".join(f"- {name}: {text[:room]}" for name, text in descriptions.items())


def last_frames(output: bytes | bytearray) -> bytes:
    """A progress bar draws its line again after each \\r, and a terminal shows the last one."""
    is_data = b"\0" in output  # No terminal was meant to show this.
    return bytes(output) if is_data else re.sub(rb"(?m)^.*\r(?=[^\r\n])", b"", output)
