"""s02, tool use: a new tool is a new row in a table, and the loop stays as it is.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s02_tool_use.md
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


def build(agent: Agent) -> None:
    agent.add_tools(bash)
    agent.start_command = start_shell
    agent.warnings["unchecked"] = UNCHECKED
    agent.add_tools(read_file, write_file, edit_file, glob)
    agent.run_calls = reads_together_writes_alone


if __name__ == "__main__":
    from course.main import main

    main(build)
