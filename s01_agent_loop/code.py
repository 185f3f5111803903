"""s01, the agent loop: a model, one tool and a loop make an agent.

Read idea.py first. This file only attaches it to the agent.
Lesson: docs/chapters/s01_agent_loop.md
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


def build(agent: Agent) -> None:
    agent.add_tools(bash)
    agent.start_command = start_shell
    agent.warnings["unchecked"] = UNCHECKED


if __name__ == "__main__":
    from course.main import main

    main(build)
