"""One gate decides whether each call runs, is refused, or waits for your yes.

A rule such as `Bash(echo *)` also matches the text `echo hi && rm notes.txt`. So the gate never
judges a call as one piece of text. It breaks the call into its needs, and judges each need: to run
`echo hi`, to run `rm notes.txt`, and to edit notes.txt. Likewise, `cat .env` needs to read .env.

The gate sees what a call says, and not what a program then does: an allowed script can do
anything. So each command also runs in a sandbox, which the operating system enforces. There, a
command has no network. It can write only to the workspace, and not to the settings or git's hooks.
A command that seems only to look is tried where it cannot write at all. The sandbox has a page of
its own, sandbox.py.
"""

from collections.abc import Callable
from dataclasses import replace

from common.agent import Agent
from common.marks import APPROVED
from common.services.permissions.rules import Decision, Need, Verdict
from common.tools import Call, failure, stop_if_cancelled
from common.types import Output
from s02_tool_use.idea import real_path
from s03_permissions.details.commands import doubt_about, files_named, only_looks, read_line
from s03_permissions.details.files import file_need
from s03_permissions.details.policy import Policy, policy_for
from s03_permissions.details.question import ask_user, log


def gate(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """A wrapper around each tool call. The call runs only if we pass it to `inner`."""
    if call.effect.kind in ("read", "edit"):
        # Record which file is being judged. If the call is allowed, the tool may open that file
        # even when it is outside the workspace.
        call = call.marked(APPROVED, real_path(agent, call.effect.target))

    # `policy_for` reads the rules, the mode, and any marks that outer wrappers put on the call.
    decision = decide(needs_of(agent, call), policy_for(agent, call))
    if decision.verdict == "ask":
        decision = ask_user(agent, call, decision)  # With no user to ask, the call is denied.
    log(agent, call, decision)

    if decision.verdict == "allow":
        return inner(call)
    stop_if_cancelled(agent)  # Ctrl-C at the question is an interruption, and not a refusal.
    # A refusal is an ordinary result, so the model reads the reason and can change its plan.
    return failure(PermissionError(f"this call was not run: {decision.reason}"))


def needs_of(agent: Agent, call: Call) -> list[Need]:
    """Break a call into the separate things that it must be allowed to do.

    A need is `harmless` if it may happen with no rule, like a read inside the workspace. It has a
    `doubt` if no rule can safely describe it, like `$(...)`, `sh` or a redirect. It has an `alarm`
    if the user must always be asked, like an edit to the rules, or a read of a file of secrets.
    """
    kind, tools = call.effect.kind, names_of(call)
    if kind in ("read", "edit"):
        return [replace(file_need(agent, kind, call.effect.target), tools=tools)]
    if kind != "command":  # A bookkeeping call changes only the agent's own records.
        return [Need(kind, tools, harmless=kind == "bookkeeping", lasts=bool(call.effect.target))]

    line = read_line(agent, call)  # This parses the shell's syntax, and expands wildcards.
    understood = not line.doubt and not line.alarm
    needs = [Need(kind, tools, line.whole, harmless=understood, doubt=line.doubt, alarm=line.alarm)]
    for command in line.commands:  # `a && b | c` holds three commands.
        doubt = doubt_about(agent, command)
        harmless = not doubt and only_looks(agent, command, line)
        needs.append(Need(kind, tools, command.part, harmless=harmless, doubt=doubt))
        needs += files_named(agent, command)  # Any word of a command may name a file.
    return needs + line.redirects  # In `> out.txt`, the shell itself edits a file.


def names_of(call: Call) -> tuple[str, ...]:
    """Every tool that runs a command counts as Bash, so that no such tool escapes Bash's rules."""
    if call.effect.kind == "command":
        return (call.name, "Bash", *call.aliases)
    return (call.name, *call.aliases)


def decide(needs: list[Need], policy: Policy) -> Decision:
    """The policy holds the user's rules, and the mode. The first check that applies decides."""
    # Whatever forbids a call is checked first, so no mode and no allow rule can override it.
    if rule := matching_rule(policy, "deny", needs):
        return Decision("deny", f"the rule {rule} denies it.")
    if policy.refuse_changes and any(need.may_change for need in needs):  # This is plan mode.
        return Decision("deny", policy.refuse_changes)
    for need in needs:
        if need.alarm:
            return Decision("ask", need.alarm)
    if rule := matching_rule(policy, "ask", needs):
        return Decision("ask", f"the rule {rule} says to ask.")
    if policy.otherwise:  # In bypassPermissions mode, this decision allows all the other calls.
        return policy.otherwise

    # One denied need was enough to refuse a call. To run without asking, all needs must be allowed.
    if lacking := [need for need in needs if not is_allowed(need, policy)]:
        return Decision("ask", lacking[0].doubt or f"no rule allows {lacking[0]}.", lacking)
    return Decision("allow", "it is harmless, or the rules or the mode allow it.")


def is_allowed(need: Need, policy: Policy) -> bool:
    if need.doubt:  # No rule can allow a command that we do not understand.
        return False
    if need.kind == "edit" and need.inside and policy.accept_edits:
        return True
    return need.harmless or bool(matching_rule(policy, "allow", [need]))


def matching_rule(policy: Policy, verdict: Verdict, needs: list[Need]) -> str:
    """The text of the first rule with this verdict that matches any of the needs, or ""."""
    for rule in policy.rules:
        if rule.verdict == verdict and any(rule.matches(need) for need in needs):
            return rule.text
    return ""
