"""A solution to exercise s05."""

from collections.abc import Callable
from typing import Any

from common.types import Block, Message

PATIENCE = 3


def todo_write(state: dict[str, Any], todos: list[dict[str, str]]) -> None:
    if sum(todo["status"] == "in_progress" for todo in todos) > 1:
        raise ValueError("only one item may be in_progress")
    state["plan"], state["steps"] = todos, 0


def remind(
    state: dict[str, Any], inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    plan = state.get("plan", [])
    if any(todo["status"] != "completed" for todo in plan) and state["steps"] >= PATIENCE:
        text = "\n".join(f"{todo['status']}: {todo['content']}" for todo in plan)
        messages.append({"role": "user", "content": [{"type": "text", "text": text}]})
        state["steps"] = 0
    state["steps"] = state.get("steps", 0) + 1
    return inner(messages)
