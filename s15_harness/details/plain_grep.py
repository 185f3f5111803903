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
from common.runtime.system.ignored import Ignored
from s02_tool_use.details.accents import ACCENTED, any_spelling
from s02_tool_use.details.disk import is_text, open_text, short_lines
from s02_tool_use.details.encoding import BOM, STAND_IN
from s02_tool_use.details.search import walk
from s15_harness.details.git_grep import RIGID, output_of, parse


def plain_matches(
    agent: Agent, folder: Path, pattern: str, target: Path, glob: str
) -> Iterator[tuple[str, ...]]:
    """Like `matches`, but it cannot know which files git tracks."""
    files = [target] if target.is_file() else walk(agent, target, ["**", *Path(glob or "*").parts])
    paths = [file for file in files if file.is_file() and not file.is_symlink()]
    ignored = Ignored(folder)
    if target.is_dir() and (target == folder or not ignored.ignores(target.as_posix(), True)):
        paths = [path for path in paths if not ignored.ignores(path.as_posix(), False)]
    names = [path.relative_to(folder).as_posix() for path in paths]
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
