"""The tools that fill and show the board, and /tasks."""

from collections.abc import Sequence
from typing import Annotated

from annotated_types import Len, MaxLen

from common.agent import Agent
from common.runtime.saved.damage import needs_a_file
from common.runtime.saved.runs import Run
from common.tools import Effect, tool
from s10_task_graph.details.drawing import draw
from s10_task_graph.idea import board_of, column

Id = Annotated[str, Len(1, 60)]


def set_up(agent: Agent) -> None:
    agent.slash_commands["/tasks"] = show_tasks
    agent.on_close.append(lambda agent: agent.shared(Run).end(agent.folders.store))


@tool(lambda args: Effect("bookkeeping", "tasks"))
def task_create(
    agent: Agent,
    id: Annotated[Id, "A short name that you choose."],
    subject: Annotated[str, Len(1, 200)],
    description: Annotated[str, MaxLen(10_000)] = "",
    blocked_by: Annotated[Sequence[str], MaxLen(50), "Tasks created before this one."] = (),
) -> str:
    """Add a task to the project's board, which outlives this conversation and is shared with
    other agents. The same id and subject again changes a pending task."""
    board_of(agent).create(id, subject, description, blocked_by)
    return f"Saved {id}."


@tool(lambda args: Effect("bookkeeping"))
def task_list(agent: Agent) -> str:
    """Show the board."""
    return draw(board_of(agent))


@needs_a_file
def show_tasks(agent: Agent, word: str) -> None:
    """the task graph"""
    if word == "clear":
        with board_of(agent).open() as db:
            if claimed := column(db, "SELECT id FROM tasks WHERE status = 'claimed'"):
                agent.display.warn(f"Somebody is at work on {claimed[0]}. Have it released first.")
            else:
                db.execute("DELETE FROM tasks")
                db.execute("DELETE FROM needs")
    agent.display.say(draw(board_of(agent)))
