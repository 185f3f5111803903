"""Python loads this at its start, in a task's commands and in its check. It hides the course.

A task may have a `common.py` or a `tests/` of its own, and ours must not be found in their place.
"""

import os
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder

ROOT = os.path.realpath(os.path.join(__file__, "..", "..", "..", ".."))


def other_folders() -> "list[str]":
    return [folder for folder in sys.path if os.path.realpath(folder) != ROOT]


class NotTheCourse:
    """An installed course shares its folder with other packages, so that folder has to stay."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if not re.fullmatch(r"common|course|labs|oneloop|s\d\d_\w+", name):
            return None
        if found := PathFinder.find_spec(name, other_folders()):
            return found
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


if os.path.exists(os.path.join(ROOT, "run.py")):
    sys.path[:] = other_folders()
else:
    sys.meta_path.insert(0, NotTheCourse)
