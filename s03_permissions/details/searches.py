"""Commands that read files which none of their words name, such as `grep -r` and `find | xargs`."""

import re
from fnmatch import fnmatch
from itertools import pairwise, takewhile
from pathlib import Path

from common.agent import Agent
from common.services.permissions.shell import Line
from s03_permissions.details import looking
from s03_permissions.details.denied import secret_files
from s03_permissions.details.places import Placed

PRINT_TEXT = looking.GREPS | looking.names("awk cat head jq sed sort strings tail")
FINDS_HIDDEN = re.compile(r"-\w*[u.]|--(hidden|no-ignore|unres)")  # for rg


def secrets_searched(agent: Agent, command: Placed, line: Line) -> list[Path]:
    """This is for a line that the view does not try, so its words are all that we can go by."""
    name, *args = command.words
    if name == "find" and hands_files_on(line):
        folders = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args))
        is_simple = not {"!", "-not", "-o", "-or"} & set(args)
        only = [pattern for option, pattern in pairwise(args) if option == "-name" and is_simple]
    elif name == "rg" or (name in looking.GREPS and looking.prints_unnamed_files(command.words)):
        folders, only = searched_folders(args), values_of("--include=", args)
    else:
        return []
    starts = {(command.folder / folder).resolve() for folder in folders or ["."]}
    found = [
        p
        for start in starts
        if start.is_relative_to(agent.workspace)
        for p in secret_files(agent, start)
    ]
    skipped = values_of("--exclude=", args)
    if name == "rg" and not any(map(FINDS_HIDDEN.match, args)):
        skipped.append(".*")
    found = [path for path in found if not any(fnmatch(path.name, each) for each in skipped)]
    return [path for path in found if not only or any(fnmatch(path.name, each) for each in only)]


def hands_files_on(line: Line) -> bool:
    """Whether a program that prints files gets some of its words only as the line runs."""
    return any(part.words[0] in PRINT_TEXT and not line.is_spelt_out(part) for part in line.parts)


def searched_folders(args: list[str]) -> list[str]:
    """An option that takes a value could make us misread the words, so we then take all folders."""
    options = [arg for arg in args if arg.startswith("-")]
    is_simple = all(re.fullmatch(r"-[rnilIwEFhcov]+|--(in|ex)clude.*=.*", each) for each in options)
    return [arg for arg in args if arg not in options][1:] if is_simple else []


def values_of(option: str, args: list[str]) -> list[str]:
    """If a grep has both options, their order decides, and we then assume the worst."""
    given = [arg for arg in args if re.match(r"--(in|ex)clude=", arg)]
    is_alone = all(arg.startswith(option) for arg in given)
    return [arg.removeprefix(option) for arg in given if is_alone]
