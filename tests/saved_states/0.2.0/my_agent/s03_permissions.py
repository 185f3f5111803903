"""One gate decides whether each call runs, is refused, or waits for your yes.

A rule such as `Bash(echo *)` also matches the text `echo hi && rm notes.txt`. So the gate never
judges a call whole. It breaks the call into its needs, and judges those: to run `echo hi`, to run
`rm notes.txt`, and to edit notes.txt. In the same way, `cat .env` needs to read .env.

The gate sees what a call says, and not what a program then does: an allowed script can do
anything. So details/ also runs each command in a sandbox, which the operating system enforces. In
it, a command has no network, and can write only to the workspace, less the rules and git's hooks.
"""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from common.agent import Agent
from common.marks import APPROVED
from common.seams import judges
from common.tools import Call, failure, stop_if_cancelled
from common.types import Output
from s02_tool_use.idea import real_path

Verdict = Literal["allow", "ask", "deny"]


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str


@dataclass
class Part:
    """One simple command in a command line."""

    text: str
    words: list[str]


@dataclass(frozen=True)
class Need:
    """One thing that a call must be allowed to do."""

    kind: str  # an effect's kind, such as "read", "edit" or "command"
    # A rule is matched against these three.
    tools: tuple[str, ...] = ()  # the tool's names
    paths: tuple[Path, ...] = ()  # the file, as written and with symlinks followed
    part: Part | None = None

    inside: bool = False  # the file is in the workspace
    harmless: bool = False  # it needs no allow rule: `ls`, `grep`, a read inside, bookkeeping
    doubt: str = ""  # why we do not understand it, as with `$(...)`
    alarm: str = ""  # why it always asks, as with an edit to the rules themselves

    @property
    def may_change(self) -> bool:
        return self.kind != "read" and not self.harmless

    def __str__(self) -> str:
        if self.part:
            return f"`{shlex.join(self.part.words)}`"
        if self.paths:
            return f"this {self.kind}" + ("" if self.inside else " outside the workspace")
        return self.tools[0]


def names_of(call: Call) -> tuple[str, ...]:
    """Any tool that runs a command counts as Bash, or it would be a way round Bash's rules."""
    if call.effect.kind == "command":
        return (call.name, "Bash", *call.aliases)
    return (call.name, *call.aliases)


@dataclass(frozen=True)
class Policy:
    """The user's rules, and what their mode adds. The default mode adds nothing.

    A wrapper further out can also set `look_only` or `blanket` for one call, by marking it.
    """

    rule_for: Callable[[Verdict, list[Need]], str]  # a rule that matches any of these needs, or ""
    look_only: str = ""  # in the mode `plan`: why nothing may change
    edits_allowed: bool = False  # in the mode `acceptEdits`
    blanket: Decision | None = None  # in `bypassPermissions`: the answer if nothing forbids


@judges  # Inside any wrapper that could change the call, so that what is judged is what runs.
def gate(
    agent: Agent,
    inner: Callable[[Call], Output],
    call: Call,
    *,
    needs_of: Callable[[Agent, Call], list[Need]],  # parses a command; any word may be a file
    policy_for: Callable[[Agent, Call], Policy],  # from the user's settings
    ask_user: Callable[[Agent, Call, str], Decision],  # a no has the user's words; silence is a no
    log: Callable[[Agent, Call, Decision], None],
) -> Output:
    if call.effect.kind in ("read", "edit"):
        # A mark is a note on this one call. This one counts only if the call gets to run, and
        # lets it out of the workspace. It is made now, so that a yes is for this very file.
        call = call.marked(APPROVED, real_path(agent, call.effect.target))

    decision = decide(needs_of(agent, call), policy_for(agent, call))
    if decision.verdict == "ask":
        decision = ask_user(agent, call, decision.reason)
    log(agent, call, decision)

    if decision.verdict == "allow":
        return inner(call)
    stop_if_cancelled(agent)  # Ctrl-C at the question is an interruption, and not a refusal.
    # A refusal is a result like any other, so the model reads the reason and can change course.
    return failure(PermissionError(f"this call was not run: {decision.reason}"))


def decide(needs: list[Need], policy: Policy) -> Decision:
    """The order of judgement. The first answer stands."""
    # What forbids comes first and takes only one need, so no mode or allow rule outranks it.
    if rule := policy.rule_for("deny", needs):
        return Decision("deny", f"the rule {rule} denies it.")
    if policy.look_only and any(need.may_change for need in needs):
        return Decision("deny", policy.look_only)
    for need in needs:
        if need.alarm:
            return Decision("ask", need.alarm)
    if rule := policy.rule_for("ask", needs):
        return Decision("ask", f"the rule {rule} says to ask.")
    if policy.blanket:
        return policy.blanket

    # To run unasked, every single thing that the call needs must be allowed.
    for need in needs:
        if not is_allowed(need, policy):
            return Decision("ask", need.doubt or f"no rule allows {need}.")
    return Decision("allow", "it is harmless, or the rules or the mode allow it.")


def is_allowed(need: Need, policy: Policy) -> bool:
    if need.doubt:  # A rule cannot vouch for what we do not understand.
        return False
    if need.kind == "edit" and need.inside and policy.edits_allowed:
        return True
    return need.harmless or bool(policy.rule_for("allow", [need]))
