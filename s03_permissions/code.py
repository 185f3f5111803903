"""s03, permissions: one gate decides whether each call runs, is refused, or waits for your yes.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s03_permissions.md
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


if __name__ == "__main__":
    from course.main import main

    main(build)
