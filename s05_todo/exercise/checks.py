"""The checks for exercise s05."""

from copy import deepcopy
from typing import Any

from common.text import text_of
from common.types import Block, Message
from course.exercises.checking import about, require

REMOVED = "Removing the reminder afterwards"


def plan(*statuses: str) -> list[dict[str, str]]:
    return [{"content": f"item {n}", "status": status} for n, status in enumerate(statuses)]


def words_in(message: Any) -> str:
    """The text of a message that was added, if the API would take it."""
    content = message.get("content") if isinstance(message, dict) else None
    is_text = isinstance(content, str) or (
        isinstance(content, list)
        and all(isinstance(block, dict) and block.get("type") == "text" for block in content)
        and all(isinstance(block.get("text"), str) for block in content)
    )
    require(
        is_text and message.get("role") == "user",
        'the reminder is {"role": "user", "content": [{"type": "text", "text": ...}]}.',
        f"you appended {message!r}.",
    )
    return text_of(message["content"])


def reminded_at(
    work: Any, state: dict[str, Any], steps: int, history: list[Message] | None = None
) -> list[int]:
    """Take some steps, and return the numbers of those whose request ended in a reminder."""
    messages = [] if history is None else history
    sent: list[list[Message]] = []
    reply: list[Block] = [{"type": "text", "text": "a reply"}]
    numbers = []

    def model(history: list[Message]) -> list[Block]:
        sent.append(deepcopy(history))
        return reply

    for number in range(1, steps + 1):
        messages.append({"role": "user", "content": [{"type": "tool_result", "content": "ok"}]})
        before = deepcopy(messages)
        sent.clear()
        got = work.remind(state, model, messages)
        require(len(sent) == 1, "one call of `inner`.", f"you made {len(sent)}.")
        require(got == reply, "you return the reply that `inner` gave.", f"you returned {got!r}.")
        require(
            sent[0][: len(before)] == before,
            "the messages that were there are sent as they were.",
            "one of them was changed, moved or removed.",
            "The history is append-only, so a reminder is a new message at its end.",
        )
        require(
            messages == sent[0],
            "`messages` holds just what was sent.",
            f"you sent {len(sent[0])} messages, and left {len(messages)} in the list.",
            "Append to that very list before you call `inner`, and leave the reminder there.",
            REMOVED if len(messages) < len(sent[0]) else "",
        )
        if added := messages[len(before) :]:
            text = "\n".join(map(words_in, added))
            whole = all(todo["content"] in text for todo in state.get("plan") or [])
            require(whole, "the reminder holds every item's content.", f"its text is {text!r}.")
            numbers.append(number)
        messages.append({"role": "assistant", "content": reply})
    return numbers


def when(numbers: list[int]) -> str:
    calls = ", ".join(map(str, numbers))
    return f"you added one to these calls: {calls}." if numbers else "you added none."


@about("todo_write")
def check_one_at_a_time(work: Any) -> None:
    """A plan has at most one item in progress."""
    state: dict[str, Any] = {}
    for good in ("pending",), ("in_progress", "pending"):
        work.todo_write(state, plan(*good))
        expected = 'the new list is stored as state["plan"].'
        require(state.get("plan") == plan(*good), expected, f"the state is {state!r}.")
    refused = False
    try:
        work.todo_write(state, plan("in_progress", "pending", "in_progress"))
    except ValueError:
        refused = True
    require(refused, "a ValueError, if two items are in_progress.", "nothing was raised.")
    require(
        state.get("plan") == plan(*good),
        "a refused plan leaves the old one in place.",
        "the old one is gone.",
        mistake="Storing the list before checking it",
    )


@about("remind")
def check_silence(work: Any) -> None:
    """With no plan, or a finished one, there is no reminder."""
    state: dict[str, Any] = {}
    history: list[Message] = []
    mistake = "Reminding when nothing is open"
    got = reminded_at(work, state, 2 * work.PATIENCE + 2, history)
    require(not got, "no reminder, if there is no plan.", when(got), mistake=mistake)
    work.todo_write(state, plan("completed", "completed"))
    got = reminded_at(work, state, 2 * work.PATIENCE + 2, history)
    require(not got, "no reminder, if every item is completed.", when(got), mistake=mistake)


@about("remind")
def check_the_reminder(work: Any) -> None:
    """The reminder follows the results, stays in the history, and comes again."""
    first, second = work.PATIENCE + 1, 2 * work.PATIENCE + 1
    for status in "pending", "in_progress":
        state: dict[str, Any] = {}
        work.todo_write(state, plan("completed", status))
        got = reminded_at(work, state, second + 1)
        require(
            got in ([first, second], [first, second + 1]),  # The reminder's own call may count.
            f"with an item {status}, a reminder in call {first}, and then in call {second}.",
            when(got),
            mistake="Not counting from the last reminder" if got[:2] == [first, first + 1] else "",
        )


@about("todo_write", "remind")
def check_an_update(work: Any) -> None:
    """Writing the plan starts the count again."""
    state: dict[str, Any] = {}
    history: list[Message] = []
    expected = f"no reminder in the {work.PATIENCE} calls that follow each todo_write."
    for _ in range(3):
        work.todo_write(state, plan("pending"))
        got = reminded_at(work, state, work.PATIENCE, history)
        require(not got, expected, when(got), "The model has just written its plan.")
