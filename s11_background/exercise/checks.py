"""The checks for exercise s11."""

from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

from common.runtime.offline.script import blocks_of
from common.types import Message


def only_notice(inbox: SimpleQueue[str]) -> str:
    notices = []
    try:
        notices.append(inbox.get(timeout=2))
        notices.append(inbox.get(timeout=0.1))
    except Empty:
        pass
    assert notices, "No notice came, so the agent would wait for ever."
    assert len(notices) == 1, f"The agent would be woken twice: {notices}"
    return notices[0]


def check_at_once(work: Any) -> None:
    """The call is answered while the work is still going on."""
    inbox: SimpleQueue[str] = SimpleQueue()
    answered = Event()
    result = work.start_job(lambda: "in time" if answered.wait(2) else "too late", inbox)
    answered.set()
    assert result and isinstance(result, str), "Invariant 2: the call needs a result now."
    assert "in time" in only_notice(inbox), "You waited for the work before you returned."


def check_a_failure(work: Any) -> None:
    """A job that fails also ends in exactly one notice."""
    inbox: SimpleQueue[str] = SimpleQueue()
    work.start_job(lambda: str(1 / 0), inbox)
    assert "division by zero" in only_notice(inbox), "Put the error's message in the notice."


def check_delivery(work: Any) -> None:
    """Notices follow the results, in order, as text."""
    inbox: SimpleQueue[str] = SimpleQueue()
    inbox.put("first")
    inbox.put("second")
    results: Message = {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]}
    messages = [results]
    work.deliver(inbox, messages)
    blocks = [(b["type"], b.get("text")) for message in messages for b in blocks_of(dict(message))]
    wanted = [("tool_result", None), ("text", "first"), ("text", "second")]
    assert blocks == wanted, f"Expected {wanted}, and got {blocks}."
    assert inbox.empty(), "A notice that stays in the inbox is delivered again."


def check_an_empty_inbox(work: Any) -> None:
    """With no notices, nothing is added and nothing is waited for."""
    messages: list[Message] = []
    work.deliver(SimpleQueue(), messages)
    assert messages == [], "The API rejects an empty message."
