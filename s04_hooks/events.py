"""The events of a prompt, a stop and a conversation, and ending a turn when a hook asks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from common.agent import Agent
from common.types import INTERRUPTED, Block, Halt, Message, Outcome, Turn
from s04_hooks.idea import Event, Hooks, fire, from_hooks

MAX_SENT_BACK = 8  # times in one turn that Stop hooks can make the agent go on


def prompt_event(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    hooks = agent.shared(Hooks)
    hooks.halt = ""
    if turn.origin != "user":
        return inner(turn)
    reaction = fire(Event("UserPromptSubmit", agent, text=turn.prompt))
    if agent.cancel.is_set():
        return INTERRUPTED
    if reason := reaction.block or hooks.halt:
        return Outcome("refused", problem=f"A hook blocked the prompt: {reason}")
    context = from_hooks(hooks.opening_context, reaction.context)
    hooks.opening_context = ""
    return inner(replace(turn, prompt=f"{turn.prompt}\n\n{context}".rstrip()))


def stop_event(
    agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn, name: str = "Stop", **about: Any
) -> Outcome:
    outcome, sent_back = inner(turn), 0
    while outcome.status == "finished":
        reaction = fire(Event(name, agent, text=outcome.answer, again=sent_back > 0, **about))
        if agent.cancel.is_set():
            return INTERRUPTED
        if not reaction.block or agent.shared(Hooks).halt:
            break
        if sent_back == MAX_SENT_BACK:  # This loop needs an exit too.
            problem = f"A {name} hook still objects after {sent_back} more tries: {reaction.block}"
            return Outcome("limit", outcome.answer, problem)
        sent_back += 1
        outcome = inner(replace(turn, prompt=from_hooks(f"Do not stop yet. {reaction.block}")))
    return outcome


def halt_if_asked(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    if reason := agent.shared(Hooks).halt:
        raise Halt("refused", f"A hook ended the turn: {reason}")
    return inner(messages)


def session_start(agent: Agent, source: str = "startup") -> None:
    event = Event("SessionStart", agent, subject="resume" if agent.messages else source)
    agent.shared(Hooks).opening_context = fire(event).context


def session_end(agent: Agent, reason: str = "other") -> None:
    fire(Event("SessionEnd", agent, subject=reason))
