"""The tools that list and delete schedules, and /cron."""

from common.agent import Agent
from common.runtime.saved.damage import needs_a_file
from common.tools import Effect, tool
from s12_cron.details.schedules import ONLY_WHILE_OPEN, Schedules
from s12_cron.idea import Clock


def set_up(agent: Agent) -> None:
    agent.slash_commands["/cron"] = show_schedules
    agent.on_close.append(lambda agent: agent.shared(Clock).stopped.set())


@tool(lambda args: Effect("bookkeeping"))
def cron_list(agent: Agent) -> str:
    """List the schedules."""
    return Schedules(agent).listing()


@tool(lambda args: Effect("bookkeeping", "schedules"))
def cron_delete(agent: Agent, id: int) -> str:
    """Delete a schedule."""
    return Schedules(agent).delete(id)


@needs_a_file
def show_schedules(agent: Agent, _: str) -> None:
    """the schedules"""
    agent.display.say(Schedules(agent).listing())
    agent.display.note(ONLY_WHILE_OPEN)
