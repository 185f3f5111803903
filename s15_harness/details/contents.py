"""What is at one path, whether a file, a link or a folder: reading it, and putting it back."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from common.runtime.saved import files
from common.runtime.system.current import SYSTEM
from common.services.disk import MAX_EDIT


@dataclass(frozen=True)
class Content:
    data: bytes | None  # a file's bytes, or a link's target. None means that we have no copy.
    mode: int = stat.S_IFREG | 0o644

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


@dataclass(frozen=True)
class Change:
    before: Content | None  # None means that nothing was there.
    after: Content | None
    partial: bool = False  # Someone else changed it during the turn, so `before` is from then.
    unsure: bool = False  # It changed during a job or after a crash, so it may be the user's work.

    @property
    def has_copies(self) -> bool:
        return all(content.data is not None for content in (self.before, self.after) if content)


def about(path: Path) -> os.stat_result | None:
    """Below a link to a folder, a path is somebody else's file."""
    with suppress(OSError):
        return path.lstat() if os.path.realpath(path.parent) == str(path.parent) else None
    return None


def content_of(path: Path) -> Content | None:
    found = about(path)
    return read(path, found.st_mode, found.st_size) if found else None


def read(path: Path, mode: int, size: int) -> Content:
    with suppress(OSError):
        if stat.S_ISLNK(mode):
            return Content(os.fsencode(os.readlink(path)), mode)
        if stat.S_ISREG(mode) and size <= MAX_EDIT:
            return Content(path.read_bytes(), mode)
    return Content(b"" if stat.S_ISDIR(mode) else None, mode)


def put(path: Path, content: Content | None, last_check: Callable[[], None] = lambda: None) -> None:
    """Replace what is at the path in one step. Nothing is written through a link of either kind."""
    if os.path.realpath(path.parent) != str(path.parent):
        raise OSError("its folder is now a link, which may lead out of the workspace.")
    if content is None:
        last_check()
        return remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if content.is_folder:
        last_check()
        if path.is_symlink() or path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
        return path.chmod(stat.S_IMODE(content.mode))
    draft = path.with_name(f".oneloop-{secrets.token_hex(4)}.tmp")
    try:
        write_draft(draft, content, about(path))
        last_check()
        if path.is_dir() and not path.is_symlink():
            remove(path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_draft(draft: Path, content: Content, old: os.stat_result | None) -> None:
    if stat.S_ISLNK(content.mode):
        return draft.symlink_to(os.fsdecode(content.data or b""))
    draft.touch(0o600, exist_ok=False)
    files.overwrite(draft, content.data or b"")
    if old:
        SYSTEM.copy_owner(old, draft)
    return draft.chmod(stat.S_IMODE(content.mode))


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        return path.unlink(missing_ok=True)
    shutil.rmtree(path / "__pycache__", ignore_errors=True)
    if any(path.iterdir()):
        raise OSError("it holds files that /undo does not cover.")
    return path.rmdir()
