"""s17, the goal loop: "Done" is only a proposal, and the agent goes on until it is verified.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s17_goal_loop.md
"""

import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":  # Find `common`, and stop this file hiding Python's own `code` module.
    sys.path[:] = [str(Path(__file__).resolve().parents[1]), *sys.path[1:], sys.path[0]]
    if not find_spec("common"):
        sys.exit("This copy needs One Loop. Run `pip install .` in the course's folder.")
    from common.installed import find_packages

    find_packages()  # in this Python, or else in the course's .venv

from common.agent import Agent
from s01_agent_loop.idea import UNCHECKED, bash, start_shell
from s02_tool_use.details.search import glob
from s02_tool_use.idea import edit_file, read_file, reads_together_writes_alone, write_file
from s03_permissions.details import permissions
from s03_permissions.details.look_first import look_first
from s03_permissions.details.modes import approve_plan, tell_of_mode
from s03_permissions.idea import gate
from s03_permissions.sandbox import switch_on, watch_sandbox
from s04_hooks.details import hooks
from s04_hooks.events import halt_if_asked, prompt_event, stop_event
from s04_hooks.idea import tool_events
from s05_todo.idea import remind, show, todo_write
from s06_subagents.details import agent_types
from s06_subagents.idea import delegate, offer_types
from s07_skills.idea import load_skill, offer_skills
from s08_compaction.details import compaction
from s08_compaction.details.spill import spill
from s08_compaction.idea import make_room
from s09_memory.details import memory
from s09_memory.idea import add_matches, forget, list_notes, recall, remember
from s10_task_graph.details import tasks
from s10_task_graph.idea import task_claim, task_update
from s11_background.details import jobs
from s11_background.idea import job_output, job_start, job_stop
from s12_cron.details import cron
from s12_cron.idea import cron_create, nobody_to_ask, start_clock
from s13_agent_teams.details import tools as team
from s13_agent_teams.details.post import mark_read
from s13_agent_teams.idea import send_message, teammate_merge, teammate_spawn
from s14_mcp.details import servers
from s14_mcp.idea import start_servers, with_their_tools
from s15_harness.details import harness
from s15_harness.details.grep import grep
from s15_harness.details.new_instructions import tell_of_new_instructions
from s15_harness.details.rule_files import add_rules_that_apply
from s15_harness.details.typing_in import add_mentions, steer
from s15_harness.idea import begin_turn, copy_first, load_instructions, record, undo
from s16_workflows.details import command_line, workflows
from s17_goal_loop.afresh import start_afresh
from s17_goal_loop.details import goal
from s17_goal_loop.idea import pursue


def build(agent: Agent) -> None:
    agent.add_tools(bash)
    agent.start_command = start_shell
    agent.warnings["unchecked"] = UNCHECKED
    agent.add_tools(read_file, write_file, edit_file, glob)
    agent.run_calls = reads_together_writes_alone
    agent.around_tool.append(copy_first)  # This is inside the gate, so it sees only allowed calls.
    agent.around_tool += [watch_sandbox, gate, approve_plan, look_first]  # The last is outermost.
    agent.around_model.append(tell_of_mode)
    permissions.set_up(agent)
    agent.on_start.append(switch_on)  # This is the sandbox.
    agent.around_tool.append(tool_events)
    agent.around_model.append(halt_if_asked)
    agent.around_turn.append(add_mentions)  # This is inside the hooks, which may refuse the prompt.
    agent.around_turn.append(add_matches)  # This is inside the hooks, so they see what was typed.
    agent.around_turn += [stop_event, prompt_event]
    hooks.set_up(agent)
    agent.add_tools(todo_write)
    agent.around_model.append(remind)
    agent.slash_commands["/todo"] = show
    agent.add_tools(delegate, inherited=False)
    agent_types.set_up(agent)
    agent.on_start.append(offer_types)
    agent.on_start.append(offer_skills)
    agent.add_tools(load_skill)
    agent.around_model.append(make_room)
    agent.around_tool.append(spill)
    compaction.set_up(agent)
    agent.add_tools(remember, inherited=False)
    agent.add_tools(recall)
    agent.add_tools(forget, inherited=False)
    agent.on_start.append(list_notes)
    memory.set_up(agent)
    agent.add_tools(tasks.task_create, tasks.task_list, task_claim, task_update, inherited=False)
    tasks.set_up(agent)
    agent.add_tools(job_start, job_output, job_stop, inherited=False)
    jobs.set_up(agent)
    agent.add_tools(cron_create, cron.cron_list, cron.cron_delete, inherited=False)
    agent.on_start.append(start_clock)
    agent.around_tool.append(nobody_to_ask)
    cron.set_up(agent)
    agent.add_tools(teammate_spawn, teammate_merge, *team.TOOLS, send_message, inherited=False)
    agent.around_model.append(mark_read)
    agent.around_turn.append(team.keep_in_touch)
    team.set_up(agent)
    agent.on_start.append(start_servers)
    agent.around_turn.append(with_their_tools)
    servers.set_up(agent)
    agent.on_start.append(load_instructions)
    agent.add_tools(grep)
    agent.around_tool.append(record)
    agent.around_model += [steer, add_rules_that_apply, tell_of_new_instructions]
    agent.around_turn.append(begin_turn)
    agent.slash_commands["/undo"] = undo
    harness.set_up(agent)
    agent.add_tools(*workflows.TOOLS, inherited=False)  # They give runs to the Engine in idea.py.
    command_line.set_up(agent)
    agent.around_turn += [start_afresh, pursue]
    goal.set_up(agent)


if __name__ == "__main__":
    from course.main import main

    main(build)
