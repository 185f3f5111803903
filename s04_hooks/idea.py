"""Your own code runs at named moments, every time, without touching the loop.

A request in a prompt may be forgotten. A hook is a function or a command that always runs when its
event is fired. It answers with a reaction, and whoever fired the event acts on that.

The two events around a call are fired here. details/hooks.py fires the others in the same way: a
block at UserPromptSubmit refuses the prompt, and one at Stop sends the agent back to work, at most
eight times in a turn.
"""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from common.agent import Agent
from common.marks import ADVICE
from common.tools import Args, Call, check, failure, stop_if_cancelled, with_text
from common.types import Output
from s03_permissions.idea import Decision, names_of

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
TIMEOUT = 600  # seconds


@dataclass(frozen=True)
class Event:
    name: str
    agent: Agent
    call: Call | None = None
    output: Output | None = None
    text: str = ""  # the prompt, or at a Stop the answer
    again: bool = False  # at a Stop: a hook has already sent the agent back in this turn
    subject: str = ""  # what it is about, unless that is a call
    fields: Mapping[str, Any] = field(default_factory=dict)  # more for a command to read
    over: threading.Event = field(default_factory=threading.Event)  # tells a late hook to give up

    @property
    def subjects(self) -> list[str]:
        return list(names_of(self.call)) if self.call else [self.subject] * bool(self.subject)


@dataclass(frozen=True)
class Reaction:
    block: str = ""  # why the call, the prompt or the stop must not go ahead
    context: str = ""  # more for the model to read
    args: Args | None = None  # a new input for the call
    permission: Literal["allow", "ask"] | None = None  # the gate's `blanket`, so a rule still wins
    halt: str = ""  # why the whole turn must end


Function = Callable[[Event], Reaction | None]


@dataclass(frozen=True)
class Hook:
    event: str
    run: Function
    matcher: str = ""  # the subjects that it wants, such as "Edit|Write"
    timeout: float = TIMEOUT
    label: str = ""

    def wants(self, event: Event) -> bool:
        if self.event != event.name:
            return False
        if self.matcher in ("", "*") or not event.subjects:
            return True
        if re.fullmatch(r"[\w\s|,-]+", self.matcher):  # Plain names match exactly.
            return any(name in re.split(r"[\s|,]+", self.matcher) for name in event.subjects)
        return any(re.search(self.matcher, name) for name in event.subjects)


@dataclass
class Hooks:
    registered: list[Hook] = field(default_factory=list)
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    opening_context: str = ""  # from SessionStart, until there is a prompt to join
    halt: str = ""  # why a hook has ended this turn; it stops at its next call or request


# Runs hooks side by side. One that crashes or hangs is reported, and counts as having said nothing,
# or a slip in a hook would stop all work. But a guard that cannot even start blocks its call.
RunAll = Callable[[list[Hook], Event], list[Reaction]]


def on(
    agent: Agent, event: str, function: Function, matcher: str = "", timeout: float = TIMEOUT
) -> None:
    if event not in (events := agent.shared(Hooks).events):
        raise ValueError(f"There is no event {event!r}. The events are: {', '.join(events)}.")
    label = getattr(function, "__name__", repr(function))
    agent.shared(Hooks).registered.append(Hook(event, function, matcher, timeout, label))


def fire(event: Event, *, run_all: RunAll) -> Reaction:
    """Merge the reactions of all the hooks that want this event. Any one of them can block."""
    hooks = event.agent.shared(Hooks)
    reactions = run_all([hook for hook in hooks.registered if hook.wants(event)], event)
    permissions = [r.permission for r in reactions]
    hooks.halt = hooks.halt or "\n".join(r.halt for r in reactions if r.halt)
    return Reaction(
        block="\n".join(r.block for r in reactions if r.block),
        context="\n".join(r.context for r in reactions if r.context),
        args=next((r.args for r in reversed(reactions) if r.args is not None), None),
        permission="ask" if "ask" in permissions else "allow" if "allow" in permissions else None,
    )


def tool_events(
    agent: Agent, inner: Callable[[Call], Output], call: Call, *, run_all: RunAll
) -> Output:
    """The gate is inside `inner`, so it judges the call as the hooks have left it."""
    before = fire(Event("PreToolUse", agent, call), run_all=run_all)
    stop_if_cancelled(agent)  # A hook that was interrupted might have objected.
    if reason := before.block or agent.shared(Hooks).halt:
        return failure(PermissionError(f"a hook blocked this call: {reason}"))

    changed = ""
    if before.args is not None:  # Checked afresh, so that the effect is that of the new input.
        rewritten = check(agent, {"id": call.id, "name": call.name, "input": before.args})
        call = replace(rewritten, marks=call.marks)
        changed = f"A hook changed the input to {before.args}"
        agent.display.note(f"  {changed}")
    if verdict := before.permission:
        call = call.marked(ADVICE, Decision(verdict, f"a hook says to {verdict}."))

    output, after = inner(call), Reaction()
    if not output.get("is_error"):
        after = fire(Event("PostToolUse", agent, call, output), run_all=run_all)
    # It is too late to block a call that has run, so a block is only more for the model to read.
    return with_text(output, from_hooks(changed, before.context, after.block, after.context))


def from_hooks(*texts: str) -> str:
    """Labelled, so that the model can tell a hook's words from the user's or a tool's."""
    return "\n".join(f"[hook] {text}" for text in texts if text)
