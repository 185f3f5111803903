"""s12, cron: the clock puts a prompt in the inbox, and each slot fires once.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s12_cron.md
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
from common.runtime.start.cli import main
from s01_agent_loop.details.capture import capture
from s01_agent_loop.idea import UNCHECKED, bash
from s02_tool_use.details.files import edit_file, glob, read_file, write_file
from s02_tool_use.idea import reads_together_writes_alone
from s03_permissions.details import permissions
from s04_hooks.details import hooks
from s05_todo.idea import remind, show, todo_write
from s06_subagents.details import subagents
from s07_skills.details import skills
from s07_skills.idea import load_skill
from s08_compaction.details import compaction
from s09_memory.details import memory
from s10_task_graph.details import tasks
from s11_background.details import jobs
from s12_cron.details import cron
from s12_cron.idea import nobody_to_ask


def build(agent: Agent) -> None:
    agent.add_tools(bash.given(capture=capture))
    agent.warnings["unchecked"] = UNCHECKED
    agent.add_tools(read_file, write_file, edit_file, glob)
    agent.run_calls = reads_together_writes_alone
    agent.around_tool.append(permissions.gate)  # idea.py's gate, given its details
    permissions.set_up(agent)
    agent.around_tool.append(hooks.tool_events)
    hooks.set_up(agent)
    agent.add_tools(todo_write)
    agent.around_model.append(remind)
    agent.slash_commands["/todo"] = show
    agent.add_tools(subagents.delegate, inherited=False)
    subagents.set_up(agent)
    agent.on_start.append(skills.offer_skills)
    agent.add_tools(load_skill)
    agent.around_model.append(compaction.make_room)
    compaction.set_up(agent)
    agent.add_tools(memory.remember, inherited=False)
    agent.on_start.append(memory.list_notes)
    agent.around_turn.insert(0, memory.add_matches)  # inside the hooks, which see what was typed
    memory.set_up(agent)
    agent.add_tools(*tasks.TOOLS, inherited=False)  # Each calls the board.
    tasks.set_up(agent)
    agent.add_tools(*jobs.TOOLS, inherited=False)  # A job's end comes through agent.inbox.
    jobs.set_up(agent)
    agent.add_tools(*cron.TOOLS, inherited=False)
    agent.on_start.append(cron.start_clock)  # Each tick may put a notice in agent.inbox.
    agent.around_tool.append(nobody_to_ask)
    cron.set_up(agent)


if __name__ == "__main__":
    main(build)
