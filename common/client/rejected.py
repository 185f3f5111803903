"""The history is sent again at every step, so one block that is rejected would end it for good."""

from collections.abc import Iterator

from common.conversation import without_thinking
from common.ports import Rejected
from common.types import Block, Message


def lighter_histories(messages: list[Message], why: Rejected) -> Iterator[list[Message]]:
    """The histories to try instead, the least changed first. Errors seldom say which block."""
    replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    new = replies[-1] + 1 if replies else 0  # All before this was accepted once.
    tried = [messages]
    for start, words_too in [(new, False), (0, False), *[(new, True)] * why.filtered]:
        after = [with_notes(message, why.said, words_too) for message in messages[start:]]
        if (lighter := messages[:start] + after) not in tried:
            tried.append(lighter)
            first = next(at for at, message in enumerate(lighter) if message != messages[at])
            # Thinking is signed with all before it, so none after a change is still valid.
            yield lighter[:first] + without_thinking(lighter[first:])


def with_notes(message: Message, said: str, words_too: bool) -> Message:
    def note(kind: str) -> Block:
        return {"type": "text", "text": f"[This {kind} is left out. The API rejected it: {said}]"}

    def lighter(block: Block) -> Block:
        if block["type"] != "tool_result":
            return block if block["type"] == "text" and not words_too else note(block["type"])
        if isinstance(block["content"], str):
            return block | {"content": [note("result")]} if words_too else block
        return block | {"content": list(map(lighter, block["content"]))}

    if message["role"] == "assistant":
        return message
    return {"role": message["role"], "content": list(map(lighter, message["content"]))}
