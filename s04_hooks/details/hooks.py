"""Loading the hooks as the agent starts."""

from common.agent import Agent
from s04_hooks.details.config import load_hooks
from s04_hooks.events import session_end, session_start


def set_up(agent: Agent) -> None:
    agent.on_start += [load_hooks, session_start]
    agent.on_close.append(session_end)
