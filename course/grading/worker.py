"""The process in which one answer runs. It notes each mark at once, since it may be killed."""

import os
import sys
from pathlib import Path

from common.ports import Display
from course.exercises import warm_up
from course.exercises.build import BuildExercise
from course.exercises.warm_up import Marks, run_checks
from oneloop.chapters import find_chapter

MARKS, PROBLEMS = "marks.txt", "problems.txt"


def add_line(file: Path, line: str) -> None:
    with file.open("a", encoding="utf-8", errors="replace") as stream:
        stream.write(f"{line}\n")


class Report(Display, Marks):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def append(self, passed: bool) -> None:
        super().append(passed)
        add_line(self.folder / MARKS, "passed" if passed else "failed")

    def error(self, text: str) -> None:
        add_line(self.folder / PROBLEMS, " ".join(text.removeprefix("✗").split()))


def run_every_check(exercise: str, file: Path, report: Report) -> None:
    verb, _, short = exercise.partition(" ")
    if not short:
        from course.capstone.command import every_stage

        every_stage(file, report, report)
        return
    chapter, marked = find_chapter(short), -1
    # A failure may leave the answer in any state, so we load it afresh for the remaining checks.
    while marked < len(report):
        marked = len(report)
        if verb == "check":
            run_checks(chapter, file, report, report)
        else:
            BuildExercise(chapter).run_trials(report, file, report)
        if report and report[-1]:
            return


if __name__ == "__main__":
    warm_up.SECONDS = min(warm_up.SECONDS, max(int(sys.argv[3]) // 4, 1))
    run_every_check(sys.argv[1], Path(sys.argv[2]), Report(Path.cwd()))
    os._exit(0)  # A thread of the answer's could keep the process alive.
