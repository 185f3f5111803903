"""A solution to exercise s08."""

from collections.abc import Callable

from common.types import Message


def compact(
    messages: list[Message], request: str, summarise: Callable[[list[Message]], str]
) -> None:
    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    if not replies:
        return
    seen, unseen = messages[: replies[-1] + 1], messages[replies[-1] + 1 :]
    texts = [f"Summary: {summarise(seen)}", f"The request: {request}"]
    for message in unseen:
        for block in message["content"]:
            texts.append(
                block["text"] if block["type"] == "text" else f"Output: {block['content']}"
            )
    messages[:] = [{"role": "user", "content": [{"type": "text", "text": t} for t in texts]}]
