"""Searching inside files with no git. A process does it, since a pattern may take for ever."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from common.agent import Agent
from common.installed import ROOT
from common.runtime.system.commands import spawn
from s02_tool_use.details.accents import ACCENTED, any_spelling
from s02_tool_use.details.disk import is_text, open_text, short_lines
from s02_tool_use.details.encoding import BOM, STAND_IN
from s02_tool_use.details.search import walk
from s03_permissions.details.rules import gitignore
from s15_harness.details.git_grep import RIGID, output_of, parse


def plain_matches(
    agent: Agent, folder: Path, pattern: str, target: Path, glob: str
) -> Iterator[tuple[str, ...]]:
    """Like `matches`, but of the .gitignore files it knows only the one at the top."""
    files = [target] if target.is_file() else walk(agent, target, ["**", *Path(glob or "*").parts])
    names = [f.relative_to(folder).as_posix() for f in files if f.is_file() and not f.is_symlink()]
    with suppress(OSError, ValueError):
        ignored = gitignore(*(folder / ".gitignore").read_text(encoding="utf-8-sig").splitlines())
        if not ignored.match_file(target.relative_to(folder).as_posix() + "/" * target.is_dir()):
            names = [name for name in names if not ignored.match_file(name)]
    with tempfile.TemporaryFile() as stdin:
        stdin.write(json.dumps([pattern, names]).encode())
        stdin.seek(0)
        argv = [sys.executable, "-P", "-m", __name__]
        process = spawn(argv, folder, stdin, PYTHONPATH=str(ROOT), PYTHONIOENCODING="utf-8")
    return parse(output_of(agent, process))


def search(pattern: str, names: list[str]) -> None:
    """Print the matches as git would."""
    widened = re.sub(f"({RIGID})|{ACCENTED.pattern}", lambda m: m[1] or any_spelling(m[0]), pattern)
    wanted = re.compile(widened)
    for name in names:
        with suppress(OSError, ValueError):
            if is_text(Path(name)):
                with open_text(Path(name)) as stream:
                    for number, line in enumerate(short_lines(stream), 1):
                        if wanted.search(line.removeprefix(BOM)):
                            print(STAND_IN.sub("\ufffd", f"{name}\0{number}\0{line}"))


if __name__ == "__main__":
    try:
        search(*json.load(sys.stdin))
    except re.error as error:
        print(f"in the pattern: {error}", file=sys.stderr)
        sys.exit(2)
