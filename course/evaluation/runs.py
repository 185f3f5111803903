"""One run: an agent does a task in a fresh folder, and then the task's check judges that folder."""

import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.runtime.system.commands import without_keys
from course.evaluation.agents import Candidate, environment, run_chapter, run_file
from course.evaluation.processes import Confinement, last_line, run_process
from course.evaluation.tasks import Task
from s01_agent_loop.idea import Ended

CHECK_SECONDS = 60
# A check can import the agent's files, but they come last, so none can stand in for Python's own.
START_CHECK = (
    "import os, runpy, sys; sys.argv.pop(0); "
    "sys.path += [os.path.dirname(sys.argv[0]), os.getcwd()]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)
NOT_THE_AGENT = {  # The statuses of a turn that say nothing of how good the agent is.
    "failed": "provider error",
    "misconfigured": "provider or setup error",
    "limit": "budget or quota reached",
}


@dataclass
class Run:
    task: str
    agent: str
    model: str
    number: int  # from 1 up to --runs
    passed: bool = False
    counted: bool = True  # False if the task, the provider or the budget spoiled the run
    problem: str = ""  # empty if the agent gave an answer and the check judged it
    check: str = ""  # the last line that a failed check printed
    answer: str = ""
    steps: int | None = None
    tokens: int | None = None
    cost: float | None = None
    seconds: float = 0
    conversation: str | None = None


def do_run(
    task: Task, agent: Candidate, number: int, walls: Confinement, limits: dict[str, Any]
) -> Run:
    run = Run(task.name, agent.name, agent.model_id, number)
    if broken := task.why_broken():
        run.counted, run.problem = False, f"broken task: {broken}"
        return run
    if agent.is_file and task.earlier:
        run.counted, run.problem = False, "broken task: a Python file takes only one prompt"
        return run

    limits = limits | {"earlier": task.earlier}
    with fresh_copy(task) as workspace:
        start, attempt_it = time.monotonic(), run_file if agent.is_file else run_chapter
        attempt = attempt_it(agent, task.instruction, workspace, walls, limits)
        run.seconds = round(time.monotonic() - start, 1)
        run.steps, run.tokens, run.cost = attempt.steps, attempt.tokens, attempt.cost
        run.conversation = attempt.conversation
        if attempt.status == "timeout":
            run.problem = f"timeout: stopped after {limits['seconds']:g} s"
            return run
        if attempt.status in NOT_THE_AGENT:
            run.counted, run.problem = False, f"{NOT_THE_AGENT[attempt.status]}: {attempt.said}"
            return run
        if attempt.status == "finished":
            run.answer = attempt.said
        else:  # The work may be done all the same, so the check still decides.
            run.problem = f"{attempt.status}: {attempt.said}"
        checked = run_check(task, workspace, run.answer, walls, limits["seconds"])

    run.passed = checked.exit_code == 0
    if checked.exit_code is None:  # Either the agent's code hangs, or the check itself does.
        run.check = "the check ran out of time"
        with fresh_copy(task) as untouched:
            run.counted = (
                run_check(task, untouched, "", walls, limits["seconds"]).exit_code is not None
            )
    elif not run.passed:
        run.check = last_line(checked.stderr) or last_line(checked.stdout)
        run.counted = not is_slip_in_check(task, checked.stderr)
    if not run.counted:
        run.problem = f"broken task: {run.check}"
    return run


@contextmanager
def fresh_copy(task: Task) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="oneloop-run-", ignore_cleanup_errors=True) as scratch:
        workspace = Path(scratch, "project").resolve()
        workspace.mkdir()
        if (task.folder / "files").is_dir():
            shutil.copytree(task.folder / "files", workspace, symlinks=True, dirs_exist_ok=True)
        yield workspace


def run_check(
    task: Task, workspace: Path, answer: str, walls: Confinement, seconds: float
) -> Ended:
    sandbox = walls.around(workspace, [task.folder])
    argv = [*sandbox, sys.executable, "-P", "-c", START_CHECK, str(task.check)]
    limit = min(max(seconds, 5), CHECK_SECONDS)
    return run_process(argv, workspace, environment(without_keys()), answer, limit)


def is_slip_in_check(task: Task, traceback: str) -> bool:
    """Most errors can come from what an agent left undone. A name that is not defined cannot."""
    files = re.findall(r'^  File "(.*)", line', traceback, re.MULTILINE)
    return files[-1:] == [str(task.check)] and last_line(traceback).startswith("NameError")
