"""Writing a file so that it is never half there, and keeping two writers apart."""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from common.runtime.saved.damage import Unusable
from common.runtime.system.current import SYSTEM

WAIT = 60  # seconds to wait for a lock


def hold(lock: Path) -> IO[bytes] | None:
    """Take a lock that lasts until it is closed or this process dies. None if it is taken."""
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        file = lock.open("ab")
    except OSError as error:
        raise Unusable(f"Cannot lock {lock} ({error}). It holds nothing, so delete it.") from error
    if SYSTEM.lock(file):
        return file
    file.close()
    return None


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    """Only one thread of one program at a time runs this block."""
    deadline = time.monotonic() + WAIT
    while not (file := hold(lock)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"another program keeps {lock} locked. Close that program.")
        time.sleep(0.002)
    with file:
        yield


def write_text(file: Path, text: str) -> None:
    write_bytes(file, text.encode("utf-8", "surrogateescape"))


def write_bytes(file: Path, data: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Write a draft beside the file and then rename it, so a failure leaves the old file whole.

    Writing the draft takes time. `last_check` runs after that, and can raise to keep the old file.
    """
    if file.exists() and not (file.is_file() and os.access(file, os.W_OK)):
        raise PermissionError(f"{file} is read-only, or is not an ordinary file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".oneloop-{secrets.token_hex(4)}.tmp")
    try:
        draft.touch(0o600 if file.exists() else 0o666, exist_ok=False)  # A private file stays so.
        can_rename = not file.exists() or can_stand_in(draft, file)
        overwrite(draft, data if can_rename else file.read_bytes())
        last_check()
        if can_rename:
            draft.replace(file)
        else:
            write_in_place(file, data, backup=draft)
    finally:
        draft.unlink(missing_ok=True)


def can_stand_in(draft: Path, file: Path) -> bool:
    """Give the draft the file's owner and mode. No draft can take over its other hard links."""
    old = file.stat()
    SYSTEM.copy_owner(old, draft)
    shutil.copystat(file, draft)
    new = draft.stat()
    return old.st_nlink < 2 and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid)


def write_in_place(file: Path, data: bytes, backup: Path) -> None:
    try:
        overwrite(file, data)
    except BaseException:
        try:
            overwrite(file, backup.read_bytes())
        except OSError as error:
            kept = backup.replace(backup.with_suffix(".old"))
            raise OSError(f"{error}. What {file.name} held before is in {kept}") from None
        raise


def overwrite(file: Path, data: bytes) -> None:
    with file.open("r+b") as stream:  # Not emptied first, so a full disk has room to put it back.
        stream.write(data)
        stream.truncate()
        stream.flush()
        os.fsync(stream.fileno())
