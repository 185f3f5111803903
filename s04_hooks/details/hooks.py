"""Loading the hooks, and the events at the start and the end of a conversation."""

from common.agent import Agent
from s04_hooks.details.config import load_hooks
from s04_hooks.idea import Event, Hooks, fire


def set_up(agent: Agent) -> None:
    agent.on_start += [load_hooks, session_start]
    agent.on_close.append(session_end)


def session_start(agent: Agent, source: str = "startup") -> None:
    event = Event("SessionStart", agent, subject="resume" if agent.messages else source)
    agent.shared(Hooks).opening_context = fire(event).context


def session_end(agent: Agent, reason: str = "other") -> None:
    fire(Event("SessionEnd", agent, subject=reason))
