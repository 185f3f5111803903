"""The checks for exercise s16."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from course.exercises.checking import Unmet, about, require

AGAIN = "ran again"


@contextmanager
def journal(work: Any) -> Iterator[tuple[Path, Callable[[str, Any], Any]]]:
    """A new file, and a way to run a step whose work gives a value."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "journal")
        yield file, lambda name, value: work.step(file, name, lambda: value)


def _step(work: Any, file: Path, name: str, value: Any) -> tuple[Any, int]:
    """The step's result, and how often it called `work`."""
    calls = []

    def do() -> Any:
        calls.append(name)
        return value

    return work.step(file, name, do), len(calls)


def _runs(work: Any, file: Path, name: str, value: Any, case: str = "is new") -> None:
    got, calls = _step(work, file, name, value)
    expected = f"the step {name!r}, which {case}, calls work() once and returns {value!r}."
    happened = f"it called work() {calls} times." if calls != 1 else f"it returned {got!r}."
    require(calls == 1 and got == value, expected, happened)


def _is_kept(work: Any, file: Path, name: str, value: Any, why: str = "") -> None:
    got, calls = _step(work, file, name, AGAIN)
    expected = f"the finished step {name!r} returns {value!r}, and does not call work()."
    happened = "it called work() again." if calls else f"it returned {got!r}."
    require(not calls and got == value, expected, happened, why)


@about("step")
def check_once(work: Any) -> None:
    """A finished step is not run again, whatever its result was."""
    results = {"fix-10": {"text": "two\nlines"}, "fix-1": [1], "text": None, "zero": 0}
    with journal(work) as (file, _):
        for name, value in results.items():
            _runs(work, file, name, value)
        for name, value in results.items():
            why = "Look for its name first." if value else "None and 0 are results too."
            _is_kept(work, file, name, value, why)


@about("step")
def check_on_disk(work: Any) -> None:
    """All that it knows is in the file."""
    with journal(work) as (first, step), journal(work) as (second, _):
        step("saved", 1)
        why = "A crash would lose the result."
        require(first.exists(), "the result is written to `file`.", "there is no such file.", why)
        second.write_bytes(first.read_bytes())
        _is_kept(work, second, "saved", 1, "This is a copy of the file. Read it on every call.")
        first.unlink()
        _runs(work, first, "saved", 2, "was in a file that has been deleted")


@about("step")
def check_the_lines(work: Any) -> None:
    """Each result is one more line of JSON."""
    with journal(work) as (file, step):
        step("a", 1)
        before = file.read_bytes()
        step("b", {"text": "two\nlines"})
        after = file.read_bytes()
    happened = f"the file went from {before!r} to {after!r}."
    why = "A crash can then spoil only the last line."
    require(after.startswith(before), "you only append to the file.", happened, why)
    try:
        for line in filter(bytes.strip, after.splitlines()):
            json.loads(line)
    except ValueError:
        raise Unmet("each line is one JSON value.", happened, why) from None


@about("step")
def check_a_failure(work: Any) -> None:
    """A step that fails is run again, and the steps before it are not."""
    with journal(work) as (file, step):
        step("a", 1)
        with suppress(ZeroDivisionError):
            got = work.step(file, "b", _fail)
            why = "The workflow would go on without a result."
            raise Unmet("the error of work() comes out of step.", f"it returned {got!r}.", why)
        _is_kept(work, file, "a", 1)
        _runs(work, file, "b", 2, "failed the last time")


def _fail() -> None:
    raise ZeroDivisionError("this step fails")


@about("step")
def check_a_crash(work: Any) -> None:
    """Half a line is ignored, and does not spoil the next."""
    for lost in 6, 7:  # One of these cuts an é in two, if it is written as UTF-8.
        with journal(work) as (file, step):
            step("a", 1)
            step("b", "é" * 30)
            file.write_bytes(file.read_bytes()[:-lost])
            _is_kept(work, file, "a", 1, "Only the last line was cut short.")
            _runs(work, file, "b", 2, "has only half a line")
            _is_kept(work, file, "b", 2, "Was its new line joined to the half line, or skipped?")
            _is_kept(work, file, "a", 1, "Mending the half line must keep the lines before it.")
