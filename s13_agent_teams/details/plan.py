"""A teammate that must have its plan approved. The gate holds it to that, and not its prompt."""

from collections.abc import Callable
from typing import Literal

from common.agent import Agent
from common.marks import LOOK_ONLY
from common.tools import Call
from common.types import Output

NOT_YET = "lead has not approved your plan. Send one with plan_submit, and end your turn."


class Plans(dict[str, Literal["needed", "submitted", "approved"]]):
    """By teammate, for those that need one."""


def hold_changes(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    approved = agent.shared(Plans)[agent.name] == "approved"
    return inner(call if approved else call.marked(LOOK_ONLY, NOT_YET))
