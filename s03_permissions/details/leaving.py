"""Letting one command out of the sandbox. The model can ask, and only the user can say yes."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from typing import Any

from common.agent import Agent
from common.runtime.formats.schema import Arguments, Signature
from common.tools import Call, Tool
from common.types import Output
from s03_permissions.details.commands import OUTSIDE, is_excluded
from s03_permissions.details.mounts import Sandbox
from s03_permissions.details.settings import Settings

ABOUT = "Ask the user to run it with no sandbox: for the network, installs or git's config."
IS_OUT = ContextVar("is_out", default=False)  # while the tool of a call that may leave is running


@dataclass(frozen=True)
class MayAskOut:
    """A tool's arguments, and one more."""

    own: Arguments
    offered: bool  # A conversation may have begun with a sandbox, and go on with none.

    def schema(self) -> dict[str, Any]:
        schema = self.own.schema()
        if self.offered:
            schema["properties"][OUTSIDE] = {"type": "boolean", "description": ABOUT}
        return schema

    def check(self, given: Any) -> dict[str, Any]:
        args = self.own.check(without_request(given))
        if given.get(OUTSIDE) not in (True, False, None):
            raise ValueError(f"{OUTSIDE} must be true or false.")
        return args | {OUTSIDE: True} if given.get(OUTSIDE) and self.offered else args


def offer_to_leave(agent: Agent) -> None:
    """To each tool that takes a command."""
    settings = agent.shared(Settings)
    for tool in list(agent.tools.values()):
        takes = tool.arguments.defaults if isinstance(tool.arguments, Signature) else {}
        if "command" in takes and runs_it(tool):
            agent.tools[tool.name] = may_ask_out(tool, settings.sandboxed and settings.may_leave)


def runs_it(tool: Tool) -> bool:
    with suppress(Exception):  # Its effect may depend on other arguments.
        return tool.effect({"command": ""}).kind == "command"
    return False


def may_ask_out(tool: Tool, offered: bool) -> Tool:
    def run(agent: Agent, call: Call) -> Any:
        return tool.run(agent, replace(call, args=without_request(call.args)))

    arguments = MayAskOut(tool.arguments, offered)
    return replace(tool, arguments=arguments, run=run)


def without_request(args: Any) -> Any:
    return {k: v for k, v in args.items() if k != OUTSIDE} if isinstance(args, dict) else args


def may_leave(agent: Agent, call: Call) -> bool:
    """By the user's yes to this very call, or by their setting. No rule, mode or hook will do."""
    let_out = agent.shared(Sandbox).let_out
    approved = (agent, call.id) in let_out
    let_out.discard((agent, call.id))
    return approved or is_excluded(agent, call.effect.target)


def outside(inner: Callable[[Call], Output], call: Call) -> Output:
    context = copy_context()
    context.run(IS_OUT.set, True)
    return context.run(inner, call)
