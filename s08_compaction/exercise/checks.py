"""The checks for exercise s08."""

from contextlib import suppress
from typing import Any

from common.types import Message

REQUEST = "Rename `total`, but NOT in the tests."


def history() -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": [{"type": "text", "text": REQUEST}]}]
    for ids in (["old"], ["new-1", "new-2"]):
        calls = [{"type": "tool_use", "id": id, "name": "read", "input": {}} for id in ids]
        results = [{"type": "tool_result", "tool_use_id": i, "content": f"{i} text"} for i in ids]
        messages.append({"role": "assistant", "content": [{"type": "thinking"}, *calls]})
        messages.append({"role": "user", "content": results})
    return [*messages, {"role": "user", "content": [{"type": "text", "text": "a reminder"}]}]


def compacted(work: Any) -> list[Message]:
    messages = history()
    work.compact(messages, REQUEST, lambda seen: f"a summary of {len(seen)}")
    return messages


def check_the_swap(work: Any) -> None:
    """One message, with a summary of what was seen, takes the history's place."""
    messages = compacted(work)
    roles = [message["role"] for message in messages]
    assert roles == ["user"], f"Leave one user message, by `messages[:] = ...`. Got {roles}."
    assert "a summary of 4" in str(messages), "Summarise up to and including the last reply."
    assert "old text" not in str(messages), "A result that was seen must go, or nothing is saved."


def check_validity(work: Any) -> None:
    """No result is left without its call, and no thinking without its past."""
    kinds = {block["type"] for block in compacted(work)[0]["content"]}
    assert kinds == {"text"}, f"The API would reject {kinds - {'text'}} here. Make text of it."


def check_what_is_kept(work: Any) -> None:
    """The request, and all that the model has not seen, are copied exactly."""
    text = str(compacted(work))
    assert REQUEST in text, "A summary may drop the word NOT. Keep the request word for word."
    for unseen in ("new-1 text", "new-2 text", "a reminder"):
        assert unseen in text, f"The model never got to read {unseen!r}."


def check_failure(work: Any) -> None:
    """If there is no summary, the old history stands."""
    messages = history()
    with suppress(ZeroDivisionError):
        work.compact(messages, REQUEST, lambda seen: 1 / 0)
    assert messages == history(), "The summary failed, and the history is damaged. Assign last."
    messages = history()[:1]
    work.compact(messages, REQUEST, lambda seen: "a summary")
    assert messages == history()[:1], "With no reply yet, there is nothing to summarise."
