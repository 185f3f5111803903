"""Compaction with all that it is given, its hook, and /compact."""

from collections.abc import Callable
from functools import partial

from common.agent import Agent
from common.types import Block, Halt, Message, Outcome
from s04_hooks.details.events import fire
from s04_hooks.idea import Event, Hooks
from s08_compaction import idea
from s08_compaction.details import keep, spill, window
from s08_compaction.details.summary import summarise


def hooks_agree(agent: Agent, trigger: str, focus: str) -> bool:
    fields = {"trigger": trigger, "custom_instructions": focus}
    return not fire(Event("PreCompact", agent, subject=trigger, fields=fields)).block


DETAILS = idea.Details(
    share_used=lambda agent: window.tokens_used(agent) / window.size(agent),
    learn_size=window.learn,
    hooks_agree=hooks_agree,
    summarise=summarise,
    facts=keep.facts,
    as_text=keep.as_text,
)
make_room, compact = partial(idea.make_room, DETAILS), partial(idea.compact, DETAILS)


def attach(agent: Agent) -> None:
    agent.around_model.append(make_room)
    set_up(agent, spilling=False)  # That has an `attach` of its own.


def set_up(agent: Agent, spilling: bool = True) -> None:
    if spilling:
        spill.attach(agent)
    window.attach(agent)
    keep.attach(agent)
    agent.around_model.append(with_request_noted)
    agent.shared(Hooks).events.append("PreCompact")
    agent.slash_commands["/compact"] = compact_on_demand


def with_request_noted(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    keep.note_request(agent)
    if not agent.parent:
        agent.state["window"] = window.size(agent)  # for a trace to show
    return inner(messages)


def compact_on_demand(agent: Agent, focus: str) -> Outcome | None:
    """swap the history for a summary; add words to say what matters"""
    try:
        if not compact(agent, "manual", focus):
            agent.display.note("Nothing was compacted.")
    except Halt as halt:
        return Outcome(halt.reason, problem=str(halt))
    return None
