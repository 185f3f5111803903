"""Reading a file a page at a time, and writing one so that it is never half there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from common.runtime.system.current import SYSTEM
from common.text import count
from s02_tool_use.details.encoding import BOM, CONVERT, KEEP, STAND_IN, encoding_of

MAX_LINE = 2_000  # characters shown of one line
MAX_EDIT = 10_000_000  # bytes in a file that is read whole


def read_page(file: Path, offset: int, limit: int, room: int) -> str:
    """Up to `limit` numbered lines from line `offset`, in under `room` characters."""
    require_text(file)
    page: list[str] = []
    room -= 300  # for the closing notes
    with open_text(file) as stream:
        for number, line in islice(enumerate(short_lines(stream), 1), offset - 1, None):
            numbered = f"{number:>4}  {line.removeprefix(BOM) if number == 1 else line}"
            room -= len(numbered) + 1
            if len(page) == limit or (page and room < 0):
                page.append(f"[The file goes on. Read on with offset={number}.]")
                break
            page.append(numbered)
    if not page and offset > 1:
        raise ValueError(f"the file ends before line {offset}. Use a smaller offset.")
    text, strays = STAND_IN.subn("\ufffd", "\n".join(page))
    note = f"[This file is not UTF-8: each \ufffd is a byte that cannot be shown. {CONVERT}.]\n"
    return note * bool(strays) + text or "(the file is empty)"


@contextmanager
def open_text(file: Path, newline: str | None = None) -> Iterator[IO[str]]:
    encoding = encoding_of(file)
    errors = KEEP if encoding == "utf-8" else "strict"  # UTF-16 cannot give a stray byte back.
    try:
        with file.open(encoding=encoding, errors=errors, newline=newline) as stream:
            yield stream
    except UnicodeDecodeError:
        raise ValueError(
            f"{file.name} starts as UTF-16, but is not all UTF-16. {CONVERT}."
        ) from None


def short_lines(stream: IO[str]) -> Iterator[str]:
    """Each line, cut to MAX_LINE. One line can be gigabytes, so none is read whole."""
    while piece := stream.readline(MAX_LINE + 1):
        line = piece.removesuffix("\n")
        while piece and not piece.endswith("\n"):
            piece = stream.readline(65536)
        yield line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}[... the line goes on]"


def read_whole(file: Path) -> str:
    """The file as text that `write_whole` turns back into the very same bytes."""
    require_text(file)
    if file.stat().st_size > MAX_EDIT:
        raise ValueError(f"{file.name} is over {MAX_EDIT:,} bytes. Change it with a command.")
    with open_text(file, newline="") as stream:
        return stream.read()


def require_text(file: Path) -> None:
    if not file.exists():
        raise FileNotFoundError(f"there is no file {file}. Look for it with glob.")
    if not file.is_file():  # Opening a named pipe would wait for ever.
        raise ValueError(f"{file} is a folder or a special file. List a folder with glob.")
    if not is_text(file):
        size = count(file.stat().st_size, "byte")
        raise ValueError(f"{file.name} is a binary file ({size}), not text.")


def is_text(file: Path) -> bool:
    with file.open("rb") as stream:
        return "\0" not in stream.read(8192).decode(encoding_of(file), "replace")


def write_whole(file: Path, text: str) -> None:
    """In the encoding that the file has."""
    write_bytes(file, text.encode(encoding_of(file), KEEP))


def write_atomically(file: Path, text: str) -> None:
    write_bytes(file, text.encode("utf-8", KEEP))


def write_bytes(file: Path, data: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old file whole."""
    if file.exists() and not (file.is_file() and os.access(file, os.W_OK)):
        raise PermissionError(f"{file} is read-only, or is not an ordinary file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".oneloop-{secrets.token_hex(4)}.tmp")
    try:
        draft.touch(0o600 if file.exists() else 0o666, exist_ok=False)  # A private file stays so.
        if not file.exists() or can_stand_in(draft, file):
            overwrite(draft, data)
            draft.replace(file)
        else:
            write_in_place(file, data, draft)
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
    overwrite(backup, old := file.read_bytes())
    try:
        overwrite(file, data)
    except BaseException:
        try:
            overwrite(file, old)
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
