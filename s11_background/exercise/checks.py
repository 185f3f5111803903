"""The checks for exercise s11."""

from copy import deepcopy
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

from common.text import count
from course.exercises.checking import about, require
from oneloop.offline.script import blocks_of


class NeverWaits(SimpleQueue[str]):
    waited = False

    def get(self, block: bool = True, timeout: float | None = None) -> str:
        self.waited |= block and timeout != 0 and self.empty()
        return super().get(block=False)


def only_notice(inbox: SimpleQueue[str]) -> str:
    notices = []
    try:
        notices.append(inbox.get(timeout=2))
        notices.append(inbox.get(timeout=0.1))
    except Empty:
        pass
    expected = "one notice, however the work ends."
    require(notices, expected, "none came in 2 s.", "The agent would wait for ever.")
    happened = f"there were two: {notices[0]!r} and {notices[-1]!r}."
    require(len(notices) == 1, expected, happened, "The agent would be woken twice.")
    require(isinstance(notices[0], str), "the notice is a text.", f"it is {notices[0]!r}.")
    return notices[0]


def delivered(work: Any, history: list[dict[str, Any]], *notices: str) -> list[dict[str, Any]]:
    """The blocks that `deliver` adds, each with its role. They may be in any number of messages."""

    def blocks(messages: list[Any]) -> list[dict[str, Any]]:
        for message in messages:
            content = message.get("content") if isinstance(message, dict) else None
            are_blocks = isinstance(content, list) and all(isinstance(b, dict) for b in content)
            require(
                content and (are_blocks or isinstance(content, str)),
                'each message has a "role", and a text or a list of blocks as its "content".',
                f"one is {message!r}.",
                "The API rejects any other shape, and an empty message too.",
            )
        return [block | {"role": m.get("role")} for m in messages for block in blocks_of(m)]

    inbox, messages, before = NeverWaits(), deepcopy(history), blocks(history)
    for notice in notices:
        inbox.put(notice)
    try:
        work.deliver(inbox, messages)
    finally:
        happened = "you waited on an empty inbox."
        require(not inbox.waited, "deliver never waits.", happened, "Ask inbox.empty() first.")
    left = f"it still holds {count(inbox.qsize(), 'notice')}."
    require(inbox.empty(), "every notice is taken out of the inbox.", left)
    after = blocks(messages)
    expected = "what was in `messages` stays as it is, and notices come after it."
    require(after[: len(before)] == before, expected, f"it is now {messages}.")
    return after[len(before) :]


@about("start_job")
def check_at_once(work: Any) -> None:
    """The call is answered while the work is still going on."""
    inbox: SimpleQueue[str] = SimpleQueue()
    answered = Event()
    result = work.start_job(lambda: "in time" if answered.wait(2) else "too late", inbox)
    answered.set()
    why = "The call needs its result now (invariant 2)."
    require(result and isinstance(result, str), "a text.", f"you returned {result!r}.", why)
    notice = only_notice(inbox)
    why = "Give the thread a function without calling it, and do not join the thread."
    require("too late" not in notice, "you return at once.", "you waited for the work.", why)
    require("in time" in notice, "the notice holds work's text, 'in time'.", f"it is {notice!r}.")


@about("start_job")
def check_a_failure(work: Any) -> None:
    """A job that fails also ends in exactly one notice."""
    inbox: SimpleQueue[str] = SimpleQueue()
    work.start_job(lambda: str(1 / 0), inbox)
    notice = only_notice(inbox)
    expected = "the notice holds the error's message, 'division by zero'."
    require("division by zero" in notice, expected, f"it is {notice!r}.")


@about("deliver")
def check_delivery(work: Any) -> None:
    """Notices come at the end, in order, as text from the user."""
    result = {"type": "tool_result", "tool_use_id": "toolu_01", "content": "ok"}
    for role, last in ("user", result), ("assistant", {"type": "text", "text": "Started."}):
        added = delivered(work, [{"role": role, "content": [last]}], "Job A ended.", "Job B ended.")
        for block in added:
            require(
                block.get("type") != "tool_result",
                "a notice is text.",
                "you added a tool_result.",
                "The call had its one result when the job started, and the API rejects another.",
                "Sending the output as a second result",
            )
            is_text = block.get("type") == "text" and isinstance(block.get("text"), str)
            require(is_text, 'a block like {"type": "text", "text": ...}.', f"one is {block}.")
            expected = f"after a message from the {role}, a notice has the role 'user'."
            require(block["role"] == "user", expected, f"it has {block['role']!r}.")
        text = " ".join(block["text"] for block in added)
        require(
            text.count("Job A ended.") == text.count("Job B ended.") == 1
            and text.index("Job A ended.") < text.index("Job B ended."),
            "`messages` gets 'Job A ended.' and then 'Job B ended.', once each.",
            f"you added {repr(text) if text else 'nothing to the list that you were given'}.",
        )


@about("deliver")
def check_an_empty_inbox(work: Any) -> None:
    """With no notices, nothing is added and nothing is waited for."""
    added = delivered(work, [{"role": "user", "content": [{"type": "text", "text": "Hello."}]}])
    require(not added, "nothing is added.", f"you added {added}.")
