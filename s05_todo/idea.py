"""The agent writes a plan, and is reminded of the plan while items are open.

In a long task, the user's request ends up far back in the history, and the model forgets part of
the request. So the tool stores a plan outside the history, in `agent.state`. A wrapper around the
model call copies the plan to the end of the history, where the model pays most attention.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from annotated_types import Len, MaxLen
from typing_extensions import TypedDict  # pydantic needs this version before Python 3.12.

from common.agent import Agent
from common.text import indent, text_of
from common.tools import Effect, tool
from common.types import Block, Message

PATIENCE = 5  # steps without the plan being written or shown, before we remind the model
REMINDER = "[reminder] Your plan has open items. Go on with them, or update it with todo_write."
BOXES = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
STYLES = {"pending": "", "in_progress": "bold", "completed": "green"}


class Todo(TypedDict):
    content: Annotated[str, Len(1, 200)]
    status: Literal["pending", "in_progress", "completed"]


@tool(lambda args: Effect("bookkeeping"), aliases=("TodoWrite",))
def todo_write(agent: Agent, todos: Annotated[list[Todo], MaxLen(30)]) -> str:
    """Replace your plan with this list. Write one first for any work of three or more steps,
    and update it as you start and finish each item. At most one item may be in_progress."""
    started = [todo["content"] for todo in todos if todo["status"] == "in_progress"]
    if len(started) > 1:
        raise ValueError(f"only one item may be in_progress, and these all are: {started}.")
    agent.state["plan"] = todos
    show(agent)
    return f"{sum(todo['status'] == 'completed' for todo in todos)} of {len(todos)} completed."


def remind(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    is_open = any(todo["status"] != "completed" for todo in plan(agent))
    if is_open and steps_since_plan(messages) >= PATIENCE:
        # The reminder stays in the history. The model's thinking is signed with all that came
        # before the thinking, so the API rejects a history in which an old message has changed.
        agent.add_text(f"{REMINDER}\n{checklist(agent)}")
    return inner(messages)


def steps_since_plan(messages: list[Message]) -> int:
    """How many replies ago the model last wrote its plan, or was reminded of it."""
    steps = 0
    for message in reversed(messages):
        wrote = any(block.get("name") == todo_write.name for block in message["content"])
        if wrote or text_of(message["content"]).startswith(REMINDER):
            break
        steps += message["role"] == "assistant"
    return steps


def plan(agent: Agent) -> list[Todo]:
    return list(agent.conversation.recall("plan", list[Todo], []))  # `recall` checks the type.


def checklist(agent: Agent) -> str:
    return "\n".join(map(line, plan(agent)))


def line(todo: Todo) -> str:
    return f"{BOXES[todo['status']]} {' '.join(todo['content'].split())}"


# This is also the command /todo, which ignores any words after it. /help shows the docstring.
def show(agent: Agent, _: str = "") -> None:
    """the agent's plan"""
    for todo in plan(agent):
        agent.display.say(f"{indent(agent.name)}  {line(todo)}", STYLES[todo["status"]])
    if not plan(agent):
        agent.display.note(f"{indent(agent.name)}  There is no plan.")
