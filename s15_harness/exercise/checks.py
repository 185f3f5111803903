"""The checks for exercise s15."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from course.exercises.checking import about, require


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _expect(path: Path, wanted: bytes | None, when: str, why: str = "", mistake: str = "") -> None:
    def state(content: bytes | None) -> str:
        return f"{path.name} " + ("does not exist." if content is None else f"holds {content!r}.")

    got = _content(path)
    require(got == wanted, f"{when}, {state(wanted)}", state(got), why, mistake)


def _expect_list(refused: Any, *wanted: Path) -> None:
    names = ", ".join(path.name for path in wanted)
    require(
        isinstance(refused, list | tuple) and sorted(refused, key=str) == sorted(wanted, key=str),
        f"undo returns a list of the paths that it left alone: {names or 'here, an empty one'}.",
        f"it returned {refused!r}.",
    )


def _user_writes(path: Path, content: bytes) -> None:
    later = path.stat().st_mtime + 60  # A person is slower than the disk's clock.
    path.write_bytes(content)
    os.utime(path, (later, later))


@contextmanager
def written(work: Any, before: bytes | None, *texts: str) -> Iterator[tuple[Path, dict[Path, Any]]]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "app.py").resolve()
        changes: dict[Path, Any] = {}
        if before is not None:
            path.write_bytes(before)
        for text in texts:
            work.write(changes, path, text)
            _expect(path, text.encode(), f"after write(changes, path, {text!r})")
        yield path, changes


@about("write", "undo")
def check_the_same_bytes(work: Any) -> None:
    """A file comes back byte for byte, even an empty one."""
    uses_git = b"checkout" in Path(work.__file__).read_bytes()
    cases = {
        b"not committed": "Only a copy that you took before the write has the user's latest work.",
        b"one\r\ntwo\r\n": "Reading or writing text changes line endings. Use bytes.",
        b"caf\xe9": "Not every file is UTF-8. Use bytes.",
        b"": "An empty file is not the same as no file.",
    }
    for before, why in cases.items():
        with written(work, before, "new") as (path, changes):
            refused = work.undo(changes)
            _expect(path, before, "after undo", why, "Undoing with `git checkout`" * uses_git)
            _expect_list(refused)


@about("write", "undo")
def check_two_writes(work: Any) -> None:
    """Two writes in one turn are undone together."""
    with written(work, b"first", "second", "third") as (path, changes):
        refused = work.undo(changes)
        why = "Keep the file as it was before the first write, and as it was after the last."
        _expect(path, b"first", "after two writes and an undo", why)
        _expect_list(refused)


@about("write", "undo")
def check_a_new_file(work: Any) -> None:
    """A file that the agent made is removed."""
    for texts in ("one",), ("one", "two"):
        with written(work, None, *texts) as (path, changes):
            refused = work.undo(changes)
            _expect(path, None, "after undo", "There was no file before the first write.")
            _expect_list(refused)


@about("undo")
def check_the_users_change(work: Any) -> None:
    """What the user has changed or deleted since is left alone, and named."""
    for before in b"old", None:
        for theirs in b"an hour's work", b"NEW", b"":
            with written(work, before, "new") as (path, changes):
                _user_writes(path, theirs)
                refused = work.undo(changes)
                why = "Touch a file only if it is exactly as your last write left it."
                _expect(path, theirs, "after the user's own change and an undo", why)
                _expect_list(refused, path)
    with written(work, b"old", "new") as (path, changes):
        path.unlink()
        refused = work.undo(changes)
        _expect(path, None, "after the user deletes it and an undo", "Deleting is a change too.")
        _expect_list(refused, path)


@about("undo")
def check_several_files(work: Any) -> None:
    """One file that is left alone does not keep the others from being undone."""
    with written(work, b"old", "new") as (first, changes):
        changed, last = first.with_name("changed.py"), first.with_name("last.py")
        work.write(changes, changed, "new")
        work.write(changes, last, "new")
        _user_writes(changed, b"an hour's work")
        refused = work.undo(changes)
        for path, wanted in (first, b"old"), (changed, b"an hour's work"), (last, None):
            when = "after an undo of three files, of which the user changed one"
            _expect(path, wanted, when, "Decide for each file by itself.")
        _expect_list(refused, changed)
