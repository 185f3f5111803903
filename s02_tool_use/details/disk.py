"""Reading a file as text: a page at a time, or whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from common.text import count
from s02_tool_use.details.encoding import BOM, CONVERT, KEEP, STAND_IN, encoding_of

MAX_LINE = 2_000  # characters shown of one line
MAX_EDIT = 10_000_000  # bytes in a file that is read whole
LINE_GOES_ON = "[... the line goes on]"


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
        yield line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}{LINE_GOES_ON}"


def read_whole(file: Path) -> str:
    """The file as text that can be turned back into the very same bytes."""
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
