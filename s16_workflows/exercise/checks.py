"""The checks for exercise s16."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

AGAIN = "ran again"


@contextmanager
def journal(work: Any) -> Iterator[tuple[Path, Callable[[str, Any], Any]]]:
    """A new file, and a way to run a step whose work gives a value."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "journal")
        yield file, lambda name, value: work.step(file, name, lambda: value)


def check_once(work: Any) -> None:
    """A finished step is not run again, whatever its result was."""
    results = {"a": {"text": "two\nlines"}, "b": None, "c": 0}
    with journal(work) as (_, step):
        for name, value in results.items():
            assert step(name, value) == value, "The first time, return what work() gives."
        for name, value in results.items():
            assert step(name, AGAIN) == value, f"The step whose result was {value!r} ran again."


def check_on_disk(work: Any) -> None:
    """All that it knows is in the file."""
    with journal(work) as (first, step), journal(work) as (second, elsewhere):
        step("saved", 1)
        assert first.exists(), "Nothing was written, so a crash would lose the result."
        second.write_bytes(first.read_bytes())
        assert elsewhere("saved", AGAIN) == 1, "Read the file on every call."


def check_a_failure(work: Any) -> None:
    """A step that fails is run again, and the steps before it are not."""
    with journal(work) as (file, step):
        step("a", 1)
        with suppress(ZeroDivisionError):
            work.step(file, "b", lambda: 1 / 0)
            raise AssertionError("Let the error through, or the workflow goes on without a result.")
        assert (step("a", AGAIN), step("b", 2)) == (1, 2), "Record a step only once it is done."


def check_a_crash(work: Any) -> None:
    """Half a line is ignored, and does not spoil the next."""
    with journal(work) as (file, step):
        step("a", 1)
        step("b", "a long result")
        file.write_bytes(file.read_bytes()[:-6])
        assert (step("a", AGAIN), step("b", 2)) == (1, 2), "The step that was cut must run again."
        assert step("b", AGAIN) == 2, "The new line was joined to the broken one."
