"""Putting the user's files back if git stops half-way through a merge, as on a full disk."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def all_or_nothing(paths: list[Path], shelf: Path) -> Iterator[None]:
    """If the block fails, these files are as they were.

    Git removes a file before it writes the new one, so a hard link on the shelf keeps the old file.
    To put that back is only a rename, which works on a full disk too.
    """
    missing = {p for path in paths for p in (path, *path.parents) if not os.path.lexists(p)}
    files = [path for path in paths if is_file(path)]
    shelf = Path(tempfile.mkdtemp(prefix="oneloop-before-merge-", dir=shelf))
    kept: dict[Path, Path] = {}
    try:
        for number, path in enumerate(files):
            kept[path] = keep(path, shelf / str(number))
        yield
    except Exception:
        for path in sorted(missing, reverse=True):  # A folder's files come before the folder.
            with suppress(OSError):
                path.unlink() if is_file(path) else path.rmdir()
        for path, old in kept.items():
            if not os.path.lexists(path) or not os.path.samestat(path.lstat(), old.lstat()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                shutil.move(old, path)
        shutil.rmtree(shelf)
        raise
    shutil.rmtree(shelf)


def is_file(path: Path) -> bool:
    """Below a link to a folder, a path is somebody else's file."""
    return path.parent.resolve() == path.parent and (path.is_symlink() or path.is_file())


def keep(path: Path, place: Path) -> Path:
    try:
        os.link(path, place, follow_symlinks=False)
    except (OSError, NotImplementedError):  # Some disks have no hard links.
        shutil.copy2(path, place, follow_symlinks=False)
    return place
