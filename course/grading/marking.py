"""Marking one answer: a copy of it runs in a process of its own, in a scratch folder."""

import os
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from common.installed import ROOT
from course.capstone.command import SOLUTION
from course.capstone.stages import STAGES
from course.evaluation.agents import environment
from course.evaluation.processes import Confinement, run_process
from course.exercises.answers import Exercise
from course.exercises.borrowing import is_copy
from course.exercises.progress import KINDS, all_exercises
from course.exercises.warm_up import checks_in
from course.grading import worker
from course.grading.finding import CAPSTONE, MAX_BYTES
from oneloop.chapters import find_chapter, source

EXERCISES = [*(f"{e.verb} {e.chapter.short}" for e in all_exercises()), CAPSTONE]
# A student's code gets no other variable of the instructor's, since any might hold a secret.
INHERITED = "PATH", "LANG", "SYSTEMROOT", "COMSPEC", "PATHEXT", "PROGRAMFILES", "LOCALAPPDATA"


@dataclass(frozen=True)
class Mark:
    passed: int
    total: int
    status: str  # passed, failed, timeout or missing
    same_as_ours: bool = False
    problem: str = ""  # the first one
    file: str = ""


def exercise_named(name: str) -> Exercise:
    verb, short = name.split()
    return next(kind for kind in KINDS if kind.verb == verb)(find_chapter(short), "en")


@cache
def missing(name: str) -> Mark:
    if name == CAPSTONE:
        return Mark(0, len(STAGES), "missing")
    exercise = exercise_named(name)
    module = "checks" if exercise.verb == "check" else "trials"
    return Mark(0, len(checks_in(f"{exercise.chapter.name}.exercise.{module}")), "missing")


def equals_ours(name: str, text: bytes) -> bool:
    if name == CAPSTONE:
        return is_copy(text, source(SOLUTION), [])
    exercise = exercise_named(name)  # A mended challenge is meant to equal our page.
    return exercise.verb != "challenge" and is_copy(text, exercise.solution(), exercise.to_write())


def mark(name: str, text: bytes, walls: Confinement, seconds: int) -> Mark:
    total = missing(name).total
    if len(text) > MAX_BYTES:
        return Mark(0, total, "failed", problem=f"The file is over {MAX_BYTES:,} bytes.")
    file = "agent.py" if name == CAPSTONE else f"{exercise_named(name).chapter.name}.py"
    with tempfile.TemporaryDirectory(prefix="oneloop-", ignore_cleanup_errors=True) as scratch:
        (folder := Path(scratch, "work").resolve()).mkdir()
        (folder / file).write_bytes(text)
        env = environment({key: os.environ[key] for key in INHERITED if key in os.environ}, ROOT)
        env |= dict.fromkeys(["HOME", "USERPROFILE", "TEMP"], str(folder))
        argv = [sys.executable, "-P", "-m", worker.__name__, name, file, str(seconds)]
        ended = run_process([*walls.around(folder, []), *argv], folder, env, "", seconds)
        marks, problems = lines_of(folder / worker.MARKS), lines_of(folder / worker.PROBLEMS)
    result = Mark(marks[:total].count("passed"), total, "passed", equals_ours(name, text))
    if result.passed == total:
        return result
    if ended.exit_code is None:
        return replace(result, status="timeout", problem=f"It was stopped after {seconds} s.")
    problem = (problems or ["The answer ended the process before every check had run."])[0]
    return replace(result, status="failed", problem=problem[:300])


def lines_of(file: Path) -> list[str]:
    if file.is_symlink() or not file.is_file():  # The answer could have put anything there.
        return []
    with file.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(100_000).splitlines()
