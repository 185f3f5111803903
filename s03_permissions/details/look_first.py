"""A command that seems only to look is first tried in the read-only view, without a question."""

import tempfile
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from pathlib import Path

from common.agent import Agent
from common.text import text_of
from common.tools import Call, with_text
from common.types import Output
from s01_agent_loop.idea import bash
from s03_permissions.details.commands import IN_VIEW
from s03_permissions.details.policy import policy_for
from s03_permissions.details.settings import Settings
from s03_permissions.details.view import command_in_view
from s03_permissions.idea import decide, needs_of

# While a call's tool runs: given its command, the program that runs it in the view.
VIEW: ContextVar[Callable[[str], list[str]] | None] = ContextVar("view", default=None)
NEEDS_MORE = "[This command does more than look: it failed when it was tried read-only.]"
ONLY_THE_WORKSPACE = "[A command that only looks can see nothing outside the workspace.]"


def look_first(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """This wrapper goes just outside the gate, which it may call twice."""
    if call.effect.kind != "command" or not agent.shared(Settings).sandboxed:
        return inner(call)
    if not is_our_bash(agent, call):  # We could not tell afterwards that it had failed to write.
        return in_view(agent, inner, call, None) if only_looks(agent, call) else inner(call)

    looking = call.marked(IN_VIEW, True)
    if not only_looks(agent, looking):
        return inner(call)
    with tempfile.TemporaryDirectory(prefix="oneloop-view-") as scratch:
        output = in_view(agent, inner, looking, Path(scratch))
        left_a_file = any(Path(scratch).iterdir())
    errors = text_of(output["content"]).partition("\nSTDERR:\n")[2]
    if not left_a_file and "Read-only file system" not in errors:
        is_puzzling = "$" in call.effect.target and "No such file" in errors
        return with_text(output, ONLY_THE_WORKSPACE if is_puzzling else "")
    agent.display.note(f"  {NEEDS_MORE}")
    output = inner(call)  # The gate now judges it like any other command.
    return with_text(output, NEEDS_MORE if output.get("is_error") else "")


def only_looks(agent: Agent, call: Call) -> bool:
    needs = needs_of(agent, call)
    harmless = all(need.harmless for need in needs)
    return harmless and decide(needs, policy_for(agent, call)).verdict == "allow"


def in_view(
    agent: Agent, inner: Callable[[Call], Output], call: Call, scratch: Path | None
) -> Output:
    context = copy_context()
    context.run(VIEW.set, lambda command: command_in_view(agent, command, scratch))
    return context.run(inner, call)


def is_our_bash(agent: Agent, call: Call) -> bool:
    """Another tool may leave its command running, or may not start it in the sandbox at all."""
    arguments = agent.tools[call.name].arguments
    function = getattr(getattr(arguments, "own", arguments), "function", None)
    return function is getattr(bash.arguments, "function")  # noqa: B009
