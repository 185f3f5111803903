"""What holds for a teammate alone: its own folder, commits before claims of success, a cap."""

import itertools
from collections.abc import Callable

from common.agent import Agent
from common.marks import LOOK_ONLY
from common.tools import Call, failure
from common.types import Block, Halt, Message, Output
from s02_tool_use.idea import in_reach, real_path
from s10_task_graph.idea import task_update
from s13_agent_teams.details.worktree import Worktree

MAX_STEPS = 500  # of all the teammates together, in one run


class Steps:
    def __init__(self) -> None:
        self.taken = itertools.count(1)


def count_step(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """Each turn has a cap, but two teammates could wake each other for ever."""
    if next(agent.shared(Steps).taken) > MAX_STEPS:
        raise Halt("limit", f"The team has used all of its {MAX_STEPS} steps.")
    return inner(messages)


def stay_home(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    effect = call.effect
    if effect.kind == "edit" and not in_reach(agent, real_path(agent, effect.target), "edit"):
        call = call.marked(LOOK_ONLY, f"you may edit only inside {agent.workspace}.")
    return inner(call)


def commit_first(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """Completing a task starts those that need it, and they can see only commits."""
    completes = call.name == task_update.name and call.args["status"] == "completed"
    if completes and (changes := Worktree(agent, agent.name).uncommitted()):
        return failure(RuntimeError(f"commit or remove these first:\n{changes}"))
    return inner(call)
