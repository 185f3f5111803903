"""The chapter's flags and slash commands."""

from common.agent import Agent
from common.services.kept import Kept
from s15_harness.details import budget, commands, more_commands, typing_in
from s15_harness.details.new_instructions import joined, newer


def set_up(agent: Agent) -> None:
    budget.add_flags(agent)
    agent.shared(Kept)["Instructions that replace your first ones"] = lambda a: joined(newer(a))
    agent.flags.set_defaults(max_steps=200)  # Real work takes many steps, and a budget can cap it.
    agent.slash_commands |= commands.COMMANDS | {"!": typing_in.run_command}
    agent.on_start += [budget.set_budget, typing_in.offer_paths, more_commands.add_commands]
    agent.on_start.append(commands.offer_completions)  # This is last, so Tab knows every command.
