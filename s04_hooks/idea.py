"""Your own code runs at named moments, every time, without touching the loop.

The model may forget a request that you put in a prompt. A hook is a function or a command that
always runs when its event happens. The hook answers with a reaction, such as "block this call".

This file fires the two events around a tool call. events.py fires other events, also
with `fire`. A hook that blocks UserPromptSubmit refuses the prompt. A hook that blocks Stop makes
the agent continue, at most eight times in a turn.
"""

import json
import re
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from common.agent import Agent
from common.marks import ADVICE
from common.runtime.system.commands import Process, spawn
from common.services.permissions.rules import Decision
from common.text import shorten
from common.threads import in_thread
from common.tools import Args, Call, check, failure, stop_if_cancelled, with_text
from common.types import Output
from s01_agent_loop.idea import Ended
from s03_permissions.idea import names_of
from s04_hooks.details.failures import report_failure, wait_for_hook

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
TIMEOUT = 600  # seconds
MAX_TEXT = 10_000  # characters that one hook can add


@dataclass(frozen=True)
class Event:
    name: str
    agent: Agent
    call: Call | None = None
    output: Output | None = None
    text: str = ""  # the user's prompt, or the agent's answer at a Stop
    again: bool = False  # At a Stop: a hook has already sent the agent back in this turn.
    subject: str = ""  # what a matcher is compared with, if the event has no call
    fields: Mapping[str, Any] = field(default_factory=dict)  # more JSON for a command hook
    over: threading.Event = field(default_factory=threading.Event)  # tells a slow hook to give up


@dataclass(frozen=True)
class Reaction:
    block: str = ""  # why the call, the prompt or the stop must not go ahead
    context: str = ""  # more text for the model to read
    args: Args | None = None  # a new input for the call
    permission: Literal["allow", "ask"] | None = None  # advice that deny and ask rules override
    halt: str = ""  # why the whole turn must end


Function = Callable[[Event], Reaction | None]


@dataclass(frozen=True)
class Hook:
    event: str
    run: Function
    matcher: str = ""  # the tools that the hook is for, such as "Edit|Write"
    timeout: float = TIMEOUT
    label: str = ""
    on_failure: str = ""  # "block" or "continue". Otherwise a guard that fails makes us ask.

    def wants(self, event: Event) -> bool:
        if self.event != event.name:
            return False
        if self.matcher in ("", "*") or not (event.call or event.subject):
            return True
        names = names_of(event.call) if event.call else [event.subject]
        if re.fullmatch(r"[\w\s|,-]+", self.matcher):  # Plain names must match exactly.
            return any(name in re.split(r"[\s|,]+", self.matcher) for name in names)
        return any(re.search(self.matcher, name) for name in names)


@dataclass
class Hooks:
    registered: list[Hook] = field(default_factory=list)
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    opening_context: str = ""  # text from SessionStart, which waits here for the first prompt
    halt: str = ""  # why a hook has ended this turn. The turn stops at its next step.


def on(
    agent: Agent, event: str, function: Function, matcher: str = "", timeout: float = TIMEOUT
) -> None:
    """Register a Python function as a hook."""
    if event not in (events := agent.shared(Hooks).events):
        raise ValueError(f"There is no event {event!r}. The events are: {', '.join(events)}.")
    label = getattr(function, "__name__", repr(function))
    agent.shared(Hooks).registered.append(Hook(event, function, matcher, timeout, label))


def fire(event: Event) -> Reaction:
    """Run the hooks that match this event, and merge their reactions. Any one hook can block."""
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


def run_all(hooks: list[Hook], event: Event) -> list[Reaction]:
    """Each hook runs on a thread of its own, so a slow hook does not delay the others."""
    began = time.monotonic()
    running = [(hook, in_thread(hook.run, event)) for hook in hooks]
    try:
        return [reaction_of(hook, result, event, began) for hook, result in running]
    finally:
        event.over.set()
        wait([result for _, result in running], timeout=0.5)  # Give command hooks time to stop.


def reaction_of(hook: Hook, result: Future[Any], event: Event, began: float) -> Reaction:
    """A hook that crashes or hangs is reported. If it was to check a call, the user decides."""
    agent = event.agent
    try:
        said: Reaction = wait_for_hook(agent, event.name, result, began, hook.timeout) or Reaction()
        block, context, halt = (
            shorten(t or "", MAX_TEXT) for t in (said.block, said.context, said.halt)
        )
    except (Exception, SystemExit) as error:
        block, asks = report_failure(agent, event.name, hook.label, error, hook.on_failure)
        return Reaction(block, permission="ask" if asks else None)
    if block and not event.call and event.name != "UserPromptSubmit":  # Show the user the reason.
        agent.display.warn(f"{event.name} hook: {block.splitlines()[0]}")
    return replace(said, block=block, context=context, halt=halt)


def run_program(event: Event, argv: list[str], told: object, env: dict[str, str]) -> Process:
    """A command hook is told about the event as JSON on its stdin."""
    with tempfile.TemporaryFile() as stdin:  # A pipe would block on a hook that never reads.
        stdin.write(json.dumps(told).encode() + b"\n")
        stdin.seek(0)
        return spawn(argv, event.agent.workspace, stdin, **event.agent.env | env)


def reaction_to_exit(event: Event, ended: Ended) -> Reaction:
    """A command hook answers with its exit code. details/protocol.py also reads JSON from it."""
    stderr = ended.stderr.strip()
    if ended.exit_code == 2:
        return Reaction(block=stderr or "no reason given")
    if ended.exit_code != 0:
        raise RuntimeError(f"exit code {ended.exit_code}, and only 2 blocks. {stderr}".strip())
    adds_context = event.name in ("SessionStart", "UserPromptSubmit")
    return Reaction(context=ended.stdout.strip() if adds_context else "")


def tool_events(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """The gate runs after the hooks, because it must check a call that a hook has rewritten."""
    before = fire(Event("PreToolUse", agent, call))
    stop_if_cancelled(agent)  # A hook that Ctrl-C interrupted might have blocked this call.
    if reason := before.block or agent.shared(Hooks).halt:
        return failure(PermissionError(f"a hook blocked this call: {reason}"))

    changed = ""
    if before.args is not None:  # We check the new input again, because its effect may differ.
        rewritten = check(agent, {"id": call.id, "name": call.name, "input": before.args})
        call = replace(rewritten, marks=call.marks)
        changed = f"A hook changed the input to {before.args}"
        agent.display.note(f"  {changed}")
    if verdict := before.permission:  # The gate follows this advice if no rule says otherwise.
        call = call.marked(ADVICE, Decision(verdict, f"a hook says to {verdict}."))

    output, after = inner(call), Reaction()
    if not output.get("is_error"):
        after = fire(Event("PostToolUse", agent, call, output))
    # It is too late to block a call that has run, so the model just reads the hook's reason.
    return with_text(output, from_hooks(changed, before.context, after.block, after.context))


def from_hooks(*texts: str) -> str:
    """The label lets the model distinguish a hook's text from a prompt or a tool's output."""
    return "\n".join(f"[hook] {text}" for text in texts if text)
