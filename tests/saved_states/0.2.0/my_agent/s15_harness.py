"""The parts are all attached, and a few small ones make them a daily tool.

A harness is all that surrounds the model. This chapter needs no new seam, and no new mechanism:
each part below is small, and goes where its job says. The order is the idea. Outermost first,
the wrappers that matter most to one call are now:

    settle         for /undo: notes an edited file as it is once the hooks have run
    nobody_to_ask  marks a call in a scheduled turn
    spill          saves a result that is too big, with all that the hooks added
    tool_events    the hooks, which may block the call or change its input
    gate           judges the final input
    record         for /undo: copies the file first, but only if the edit really runs
"""

from common.agent import Agent
from s15_harness.details import budget, commands, undo
from s15_harness.details.grep import grep
from s15_harness.details.instructions import load_instructions


def attach(agent: Agent) -> None:
    # AGENTS.md or CLAUDE.md joins the system prompt. That is fixed at the first request, so this
    # is done at the start: after the settings have loaded, since a rule may deny reading the file.
    agent.on_start.append(load_instructions)

    # A search that declares itself a read, so it runs beside other reads and asks nothing.
    agent.add_tools(grep)

    # /undo takes back the edits of one turn after another, and tells the model so. It cannot
    # undo a command, and it leaves a file alone if anyone has changed that since.
    agent.around_turn.append(undo.begin_turn)  # The next edit then starts a new set of changes.
    agent.around_tool.append(undo.record)  # It `@watches`, which puts it inside the gate.
    agent.around_tool.append(undo.settle)  # Outside the hooks: a formatter's work is in the edit.
    agent.slash_commands["/undo"] = undo.undo

    # A budget caps a whole run's tokens or dollars. It is no wrapper, because side calls pass no
    # seam. It goes on the one model client, which they and all the children share.
    budget.add_flags(agent)
    agent.on_start.append(budget.set_budget)

    # /help, /cost, /context and /clear. Tab learns the commands at the start, with the skills'.
    agent.slash_commands.update(commands.COMMANDS)
    agent.on_start.append(commands.offer_completions)

    # Real work takes many steps. Compaction makes room for them, and a budget can cap the cost.
    agent.flags.set_defaults(max_steps=200)
