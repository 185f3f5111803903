"""The checks for exercise s15."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


@contextmanager
def written(work: Any, before: bytes | None, *texts: str) -> Iterator[tuple[Path, dict[Path, Any]]]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "app.py")
        changes: dict[Path, Any] = {}
        if before is not None:
            path.write_bytes(before)
        for text in texts:
            work.write(changes, path, text)
        assert path.exists() and path.read_text() == texts[-1], "write must write the file."
        yield path, changes


def check_the_same_bytes(work: Any) -> None:
    """A file comes back byte for byte, even an empty one."""
    for before in b"one\r\ntwo\r\n", b"caf\xe9", b"":
        with written(work, before, "new") as (path, changes):
            assert work.undo(changes) == [], "Nobody else changed it, so nothing is refused."
            assert path.exists(), "An empty file is not the same as no file."
            assert path.read_bytes() == before, f"Expected {before!r}: {path.read_bytes()!r}"


def check_two_writes(work: Any) -> None:
    """Two writes in one turn are undone together."""
    with written(work, b"first", "second", "third") as (path, changes):
        work.undo(changes)
        assert path.read_bytes() == b"first", "Keep the first `before`, and the last `after`."


def check_a_new_file(work: Any) -> None:
    """A file that the agent made is removed."""
    with written(work, None, "one", "two") as (path, changes):
        work.undo(changes)
        assert not path.exists(), "There was no file before the turn."


def check_the_users_change(work: Any) -> None:
    """What the user has changed or deleted since is left alone, and named."""
    for before in b"old", None:
        with written(work, before, "new") as (path, changes):
            path.write_bytes(b"an hour's work")
            refused = work.undo(changes)
            assert path.exists() and path.read_bytes() == b"an hour's work", "Their work is gone."
            assert refused == [path], "Return the paths that you left alone."
    with written(work, b"old", "new") as (path, changes):
        path.unlink()
        assert work.undo(changes) == [path] and not path.exists(), "Deleting is a change too."
