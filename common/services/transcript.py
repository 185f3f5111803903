"""The history as plain text that fits in a given room, for the model to summarise."""

from collections.abc import Iterator

from common.text import describe, shorten, text_of
from common.types import Message

MAX_RESULT = 2_000  # characters of each old result that the summary is made from


def transcript(messages: list[Message], room: int) -> str:
    """The history as plain text. Old results give up their room first, and then the middle."""
    whole = "\n".join(lines(messages, MAX_RESULT))
    return whole if len(whole) <= room else shorten("\n".join(lines(messages, 200)), room)


def lines(messages: list[Message], result_room: int) -> Iterator[str]:
    for message in messages:
        for block in message["content"]:
            if block["type"] == "text":
                yield f"{message['role']}: {block['text']}"
            elif block["type"] == "tool_use":
                yield f"call: {describe(block)}"
            elif block["type"] == "tool_result":
                yield f"result: {shorten(text_of(block['content']), result_room)}"
