"""What is left between the mechanisms and daily use. None of it needs a new seam."""

from common.agent import Agent
from s15_harness import budget, commands, undo
from s15_harness.grep import grep
from s15_harness.instructions import load_instructions


def attach(agent: Agent) -> None:
    agent.on_start.append(load_instructions)
    agent.add_tools(grep)
    undo.attach(agent)
    budget.attach(agent)
    commands.attach(agent)
    agent.flags.set_defaults(max_steps=200)
