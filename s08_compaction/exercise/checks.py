"""The checks for exercise s08."""

from copy import deepcopy
from typing import Any

from common.text import count, text_of
from common.types import Message
from course.exercises.checking import about, require
from oneloop.offline.script import blocks_of

REQUEST = "Rename `total`, but NOT in the tests."
SUMMARY = "We have read one file."


class NoSummary(Exception):
    """The side call failed."""


def history() -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": [{"type": "text", "text": REQUEST}]}]
    for ids in (["old"], ["new-1", "new-2"]):
        calls = [{"type": "tool_use", "id": id, "name": "read", "input": {}} for id in ids]
        results = [{"type": "tool_result", "tool_use_id": i, "content": f"{i} text"} for i in ids]
        messages.append({"role": "assistant", "content": [{"type": "thinking"}, *calls]})
        messages.append({"role": "user", "content": results})
    return [*messages, {"role": "user", "content": [{"type": "text", "text": "a reminder"}]}]


def compacted(work: Any, length: int = 6, request: str = REQUEST) -> list[Message]:
    """The start of the history, compacted. It is one message, whose content is a list of dicts."""
    messages: list[Any] = history()[:length]
    given = []

    def summarise(seen: Any) -> str:
        given.append(deepcopy(seen))
        return SUMMARY

    work.compact(messages, request, summarise)
    require(given, "you call summarise(seen).", "it was never called.")
    for seen in given:
        require(
            seen == history()[:4],
            "summarise gets the first 4 messages: up to the last reply, and that reply too.",
            f"it got {count(len(seen), 'item') if isinstance(seen, list) else repr(seen)}.",
            mistake="Summarising unseen results" if "new-1 text" in str(seen) else "",
        )
    expected, left = "`messages` holds one message.", f"it holds {len(messages)}."
    why = "The loop holds this very list. Change it with `messages[:] = ...`."
    require(messages != history()[:length], expected, left, why, "Making a new list")
    mistake = "Keeping the last few messages" if "thinking" in str(messages) else ""
    require(len(messages) == 1, expected, left, mistake=mistake)
    [message] = messages
    content = message.get("content") if isinstance(message, dict) else None
    blocks = isinstance(content, list) and all(isinstance(block, dict) for block in content)
    require(
        (blocks or isinstance(content, str)) and message.get("role") == "user",
        'its "role" is "user", and its "content" is a list of blocks, or a string.',
        f"it is {message!r}.",
    )
    return [{"role": "user", "content": blocks_of(message)}]


def text_after(work: Any, length: int = 6, request: str = REQUEST) -> str:
    content = compacted(work, length, request)[0]["content"]
    for block in content:
        require(
            block.get("type") == "text" and isinstance(block.get("text"), str),
            'every block is {"type": "text", "text": a string}.',
            f"one is {block!r}.",
            "The API rejects a result whose call is gone, and thinking whose past is gone.",
        )
    return text_of(content)


@about("compact")
def check_the_swap(work: Any) -> None:
    """One message, with a summary of what was seen, takes the history's place."""
    text = str(compacted(work)[0]["content"])
    require(SUMMARY in text, f"it holds the summary, {SUMMARY!r}", f"it holds {text}.")
    why = "A result that was seen must go, or nothing is saved."
    require("old text" not in text, "the result 'old text' is gone.", "it is still there.", why)


@about("compact")
def check_validity(work: Any) -> None:
    """No result is left without its call, and no thinking without its past."""
    text_after(work)


@about("compact")
def check_what_is_kept(work: Any) -> None:
    """The request, and all that the model has not seen, are copied exactly."""
    for request in REQUEST, "Now rename `tax`, but NOT in the docs.":
        text = text_after(work, request=request)
        expected, why = f"`request` word for word: {request!r}", "A summary may drop the word NOT."
        require(request in text, expected, f"the new message is {text!r}.", why)
    for length, unseen in (
        (6, "new-1 text"),
        (6, "new-2 text"),
        (6, "a reminder"),
        (5, "new-2 text"),
    ):
        text = text_after(work, length)
        why = "The model has not read that yet, and needs it next."
        require(unseen in text, f"the unseen {unseen!r}.", f"the new message is {text!r}.", why)
    text = text_after(work, 4)
    require(SUMMARY in text, "a summary, with nothing unseen too.", f"the message is {text!r}.")


@about("compact")
def check_failure(work: Any) -> None:
    """If there is no summary, the old history stands."""

    def fail(seen: list[Message]) -> str:
        raise NoSummary

    messages, let_out = history(), False
    try:
        work.compact(messages, REQUEST, fail)
    except NoSummary:
        let_out = True
    require(
        messages == history(),
        "all 6 messages stay as they were, if summarise raises.",
        f"the history changed, and has {count(len(messages), 'message')}.",
        "Change it last, when the new message is complete.",
        "Clearing the history before the summary arrives" if let_out else "",
    )
    require(let_out, "the exception from summarise gets out.", "you caught it.")
    messages = history()[:1]
    work.compact(messages, REQUEST, lambda seen: SUMMARY)
    expected = "no change, if the model has not replied yet."
    require(messages == history()[:1], expected, f"the history became {messages!r}.")
