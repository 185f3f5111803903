"""Letting one command out of the sandbox. The model can ask, and only the user can say yes."""

from argparse import Namespace
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from common.agent import Agent
from common.formats.schema import Arguments, Signature
from common.marks import Mark
from common.services.permissions.settings import Settings
from common.tools import Call, Tool
from s03_permissions.details.commands import OUTSIDE, is_excluded
from s03_permissions.details.mounts import Sandbox

ABOUT = "Ask the user to run it with no sandbox: for the network, installs or git's config."
OUT = Mark[bool]("out_of_the_sandbox")  # This command runs with no sandbox.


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
    """Any tool's command may be let out, and the model can ask for a tool that takes a command."""
    settings = agent.shared(Settings)
    for tool in list(agent.tools.values()):
        takes = tool.arguments.defaults if isinstance(tool.arguments, Signature) else {}
        agent.tools[tool.name] = replace(tool, run=partial(run_as_marked, tool))
        if "command" in takes and runs_it(tool):
            arguments = MayAskOut(tool.arguments, settings.sandboxed and settings.may_leave)
            agent.tools[tool.name] = replace(agent.tools[tool.name], arguments=arguments)


def runs_it(tool: Tool) -> bool:
    with suppress(Exception):  # Its effect may depend on other arguments.
        return tool.effect({"command": ""}).kind == "command"
    return False


def run_as_marked(tool: Tool, agent: Agent, call: Call) -> Any:
    if call.marks.get(OUT):  # The tool gets a copy, so that other calls keep their sandbox.
        agent = copy(agent)
        agent.options = Namespace(**vars(agent.options) | {"sandbox": "off"})
    return tool.run(agent, replace(call, args=without_request(call.args)))


def without_request(args: Any) -> Any:
    return {k: v for k, v in args.items() if k != OUTSIDE} if isinstance(args, dict) else args


def may_leave(agent: Agent, call: Call) -> bool:
    """By the user's yes to this very call, or by their setting. No rule, mode or hook will do."""
    let_out = agent.shared(Sandbox).let_out
    approved = (agent, call.id) in let_out
    let_out.discard((agent, call.id))
    return approved or is_excluded(agent, call.effect.target)
