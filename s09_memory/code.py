"""s09, memory: notes outlive the conversation, and come back when a prompt matches them.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s09_memory.md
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


def build(agent: Agent) -> None:
    agent.add_tools(bash)
    agent.start_command = start_shell
    agent.warnings["unchecked"] = UNCHECKED
    agent.add_tools(read_file, write_file, edit_file, glob)
    agent.run_calls = reads_together_writes_alone
    agent.around_tool += [watch_sandbox, gate, approve_plan, look_first]  # The last is outermost.
    agent.around_model.append(tell_of_mode)
    permissions.set_up(agent)
    agent.on_start.append(switch_on)  # This is the sandbox.
    agent.around_tool.append(tool_events)
    agent.around_model.append(halt_if_asked)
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


if __name__ == "__main__":
    from course.main import main

    main(build)
