"""Runs a task's check.py. Only the check may say that it has passed, and not the code it judges."""

import ast
import os
import runpy
import sys
import traceback
from types import FrameType

CHECK, WORKSPACE, PROCESS = sys.argv[1], os.getcwd(), os.getpid()
ENDED_EARLY = "the agent's code ended the program before the check had finished"
leave = os._exit


def is_agents(frame: FrameType) -> bool:
    name = frame.f_code.co_filename
    return not name.startswith("<") and os.path.abspath(name).startswith(WORKSPACE + os.sep)


def is_last_step(frames: list[tuple[FrameType, int]]) -> bool:
    """A check may end by running a program, such as the project's tests, and take its exit code."""
    with open(CHECK, "rb") as file:
        last = ast.parse(file.read()).body[-1]
    lines = [line for frame, line in frames if frame.f_code.co_filename == CHECK]
    as_programs = all(f.f_globals.get("__name__") == "__main__" for f, _ in frames if is_agents(f))
    return as_programs and isinstance(last, ast.Expr) and min(lines) >= last.lineno


def leave_at_once(status: int) -> None:
    if status == 0 and os.getpid() == PROCESS and is_agents(sys._getframe(1)):
        print(ENDED_EARLY, file=sys.stderr, flush=True)
        status = 1
    leave(status)


vars(os)["_exit"] = leave_at_once
# The task's files come after Python's own library, so that none can stand in for a part of it.
packages = (at for at, folder in enumerate(sys.path) if folder.endswith("-packages"))
first = next(packages, len(sys.path))
sys.path[first:first] = [os.path.dirname(CHECK), WORKSPACE]
del sys.argv[0]
try:
    runpy.run_path(CHECK, run_name="__main__")
except SystemExit as ending:
    frames = list(traceback.walk_tb(ending.__traceback__))
    if not ending.code and any(is_agents(f) for f, _ in frames) and not is_last_step(frames):
        sys.exit(ENDED_EARLY)
    raise
