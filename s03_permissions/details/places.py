"""Following `cd` and wildcards, to find the files that a command line's words stand for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path

from common.runtime.system.current import SYSTEM
from common.services.permissions.shell import Command, Line

MAX_FOLDERS = 16  # that one command may be running in
MAX_MATCHES = 2_000  # of one wildcard


class TooMany(Exception):
    pass


@dataclass(frozen=True)
class Placed:
    """A command in one of the folders that it may run in."""

    part: Command
    folder: Path
    words: list[str]  # with each wildcard's matches in its place
    goes_to: list[Path]  # if it is a `cd`


def follow(line: Line, start: Path) -> Iterator[Placed]:
    """A `cd` may fail or be skipped. Only after `cd x &&` are we sure to be in x."""
    current, ever, chain = {start}, {start}, -1
    for part in line.parts:
        if line.unknown or part.chain < 0 or part.chain != chain:
            current = set(ever)
        chain, reached = part.chain, set()
        for folder in sorted(current):
            words = expanded(part, folder)
            goes_to = destinations(words, folder) if words[0] in ("cd", "pushd") else []
            reached |= set(goes_to)
            yield Placed(replace(part, expanded=words), folder, words, goes_to)
        current, ever = reached or current, ever | reached
        if len(ever) > MAX_FOLDERS:
            raise TooMany(f"it may run in over {MAX_FOLDERS} folders")


def destinations(words: list[str], folder: Path) -> list[Path]:
    named = folder / os.path.expanduser(SYSTEM.from_shell(words[-1]) if words[1:] else "~")
    # bash takes `link/..` as written if it can, and otherwise follows the link first.
    followed = [Path(os.path.realpath(named))] if ".." in named.parts else []
    return list(dict.fromkeys([Path(os.path.normpath(named)), *followed]))


def expanded(part: Command, folder: Path) -> list[str]:
    words = []
    for word, pattern in zip_longest(part.words, part.patterns):
        words += (matches(os.path.expanduser(pattern), folder) if pattern else []) or [word]
    return words


def matches(pattern: str, folder: Path) -> list[str]:
    found = [""]
    for piece in SYSTEM.from_shell(pattern).split("/"):
        if any(wild in piece for wild in "*?["):
            found = [f"{path}{name}/" for path in found for name in names(folder / path, piece)]
        else:
            found = [f"{path}{piece}/" for path in found]
        if len(found) > MAX_MATCHES:
            raise TooMany(f"{pattern} matches over {MAX_MATCHES:,} files")
    return [path.removesuffix("/") for path in found]


def names(folder: Path, pattern: str) -> list[str]:
    with suppress(OSError, ValueError):
        listed = ["..", *sorted(os.listdir(folder))]  # An older bash lets `.*` match `..`.
        hidden = pattern.startswith(".")
        return [n for n in listed if n.startswith(".") == hidden and fnmatchcase(n, pattern)]
    return []
