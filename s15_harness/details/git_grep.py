"""Searching inside files. git does the work: it knows .gitignore, and it can be killed."""

import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from common.agent import Agent
from common.runtime.saved.files import write_text
from common.runtime.system.commands import Process, spawn
from common.runtime.system.git import ask_git
from common.tools import stop_if_cancelled
from s01_agent_loop.idea import wait_for
from s02_tool_use.details.accents import ACCENTED, any_spelling
from s02_tool_use.details.disk import read_whole
from s02_tool_use.details.encoding import BOM, encoding_of
from s13_agent_teams.details.git import SAFELY

SECONDS = 30
AT_ONCE = 200  # names in one command line
MAX_LINE = 5_000  # bytes: a path, and the start of the line that matched
# --no-index also searches new files, and folders that are no repository.
GREP = ["git", *SAFELY, "grep", "--no-index", "-Pz", "--no-color", "--no-column", "--no-full-name"]
MATCH = re.compile(r"([^\0]+)\0(\d+)\0(.*)\n?")
LEFT_OUT = re.compile(r"\n\[\.\.\. [\d,]+ bytes left out")
# The parts of a pattern that cannot hold a group: quoted text, an escape, a class, a look behind.
RIGID = (
    r"\\Q.*?(?:\\E|$)|\\[pP]\{.*?\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?(?:<[=!][^)]*|\^)"
)


def matches(
    agent: Agent, folder: Path, pattern: str, scope: list[str]
) -> Iterator[tuple[str, ...]]:
    """The file, the line's number and its text. An empty match stands for more that were cut."""
    search = ["-In", "-e", as_files_are_saved(pattern)]
    yield from parse(git_grep(agent, folder, [*search, *scope]))
    if "--exclude-standard" in scope:  # Git never ignores a file that it tracks, and nor do we.
        listed = ask_git(folder, "ls-files", "-z", "--cached", "--ignored", *scope).split("\0")
        names = [f":(literal){name}" for name in listed if (folder / name).is_file()]
        for at in range(0, len(names), AT_ONCE):
            yield from parse(git_grep(agent, folder, [*search, "--", *names[at : at + AT_ONCE]]))

    # To git, UTF-16 is binary, for its zero bytes. So we search copies of those files.
    with tempfile.TemporaryDirectory(prefix="oneloop-grep-") as copies:
        for name in git_grep(agent, folder, ["-l", "-e", r"\x00", *scope]).split("\0")[:-1]:
            with suppress(OSError, ValueError):
                if encoding_of(folder / name) != "utf-8":
                    write_text(Path(copies, name), read_whole(folder / name))
        if any(Path(copies).iterdir()):
            yield from parse(git_grep(agent, Path(copies), search))


def as_files_are_saved(pattern: str) -> str:
    """So that `$` matches before CRLF, `^` before a BOM, and a letter in any of its spellings."""

    def widen(found: re.Match[str]) -> str:
        return found[1] or (f"(?:^(?:{BOM})?)" if found[0] == "^" else any_spelling(found[0]))

    return "(*ANYCRLF)" + re.sub(rf"({RIGID})|\^|{ACCENTED.pattern}", widen, pattern)


def git_grep(agent: Agent, folder: Path, args: list[str]) -> str:
    process: Any = spawn([*GREP, *args], folder)
    if "-l" not in args:
        process.stdout = ShortLines(process.stdout)
    return output_of(agent, process)


def output_of(agent: Agent, process: Process) -> str:
    ended = wait_for(process, SECONDS, agent.cancel, keep=2_000_000)
    stop_if_cancelled(agent)
    if ended.exit_code is None:
        raise TimeoutError(f"the search took over {SECONDS} s. Narrow the path or the pattern.")
    if ended.exit_code > 1:
        raise ValueError(re.sub(r"-e option, '.*'", "in the pattern", ended.stderr))
    return ended.stdout


class ShortLines(io.BufferedReader):
    """Gives only the start of each line, so that one huge line cannot crowd out the others."""

    def read(self, size: int | None = -1) -> bytes:
        line = piece = self.readline(MAX_LINE)
        while piece and not piece.endswith(b"\n"):
            piece = self.readline(65536)
        return line and line.removesuffix(b"\n") + b"\n"


def parse(output: str) -> Iterator[tuple[str, ...]]:
    head, *rest = LEFT_OUT.split(output, maxsplit=1)
    position = 0
    while found := MATCH.match(head, position):
        position = found.end()
        yield found.groups()
    if rest:
        yield ()
