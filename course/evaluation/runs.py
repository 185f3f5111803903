"""One run: an agent does a task in a fresh folder, and then the task's check judges that folder."""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common.runtime.system.commands import without_keys
from course.evaluation.agents import Candidate, environment, run_chapter, run_file
from course.evaluation.processes import APART, Confinement, last_line, run_process
from course.evaluation.tasks import Task
from s01_agent_loop.idea import Ended

CHECK_SECONDS = 60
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
    refused: list[str] = field(default_factory=list)  # the tools whose calls were refused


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
        check = task.check.read_bytes()
        attempt = attempt_it(agent, task.instruction, workspace, walls, limits)
        run.seconds = round(time.monotonic() - start, 1)
        record, used = attempt.record, attempt.record.usage
        if used.calls:
            run.steps, run.cost = record.steps, used.cost
            run.tokens = used.tokens_in + used.output_tokens
        run.conversation, run.refused = attempt.conversation, sorted({*record.refused.values()})
        if not walls.sandbox and (not task.check.exists() or task.check.read_bytes() != check):
            task.check.write_bytes(check)
            run.problem = "check.py changed during the run, and has been put back"
            return run
        if attempt.status == "timeout":
            run.problem = f"timeout: stopped after {limits['seconds']:g} s"
            return run
        if attempt.status in NOT_THE_AGENT:
            run.counted, run.problem = False, f"{NOT_THE_AGENT[attempt.status]}: {attempt.said}"
            return run
        if attempt.status == "finished":
            run.answer = attempt.said
        else:  # The work may be done all the same, so the check still decides.
            # An agent that gave up is "out_of_steps" too, so only `said` has the true cause.
            how = "stopped" if attempt.status == "out_of_steps" else attempt.status
            run.problem = f"{how}: {attempt.said}"
        calls = list(record.calls.values())
        checked = run_check(task, workspace, run.answer, walls, limits["seconds"], calls)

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
            task.copy_files(workspace)
        yield workspace


def run_check(
    task: Task,
    workspace: Path,
    answer: str,
    walls: Confinement,
    seconds: float,
    calls: Sequence[dict[str, Any]] = (),
) -> Ended:
    (file := workspace.parent / "calls.json").write_text(json.dumps(calls), encoding="ascii")
    sandbox = walls.around(workspace, [task.folder, file])
    argv = [*sandbox, sys.executable, "-P", str(APART / "start_check.py"), str(task.check)]
    env = environment(without_keys(), APART) | {"ONELOOP_CALLS": str(file)}
    return run_process(
        argv, workspace, env, answer, min(max(seconds, 5), CHECK_SECONDS), walls.stop
    )


def is_slip_in_check(task: Task, traceback: str) -> bool:
    """Most errors can come from what an agent left undone. A name that is not defined cannot."""
    if re.search(rb"import\s*\*|\b(exec|globals)\(", task.check.read_bytes()):
        return False  # This check takes names from the agent's code, which may have lost one.
    files = re.findall(r'^  File "(.*)", line', traceback, re.MULTILINE)
    return files[-1:] == [str(task.check)] and last_line(traceback).startswith("NameError")
