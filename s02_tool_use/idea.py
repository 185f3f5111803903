"""A new tool is a new row in a table, and the loop stays as it is.

The table is `agent.tools`. The dispatcher looks each call up in it by name, so it knows no tool.
Each row also declares its effect: what a call would touch, before the call runs. Two things follow
from that on this page. A file tool is kept inside the workspace, and reads can run together.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from common.agent import Agent
from common.text import count
from common.tools import Call, Effect, check, dispatch, tool
from common.types import Block, Output

MAX_TOGETHER = 8


# Two rows. details/files.py has two more of the same kind: glob, a read that lists paths, and
# edit_file, which replaces a piece of text, but only if that text is in exactly one place.


@tool(lambda args: Effect("read", args["path"]), aliases=("Read",))
def read_file(
    agent: Agent,
    call: Call,
    path: str,
    offset: Annotated[int, Ge(1), "The first line to show."] = 1,
    limit: Annotated[int, Ge(1), "How many lines to show."] = 2000,
    *,
    # Given a file, an offset and a limit: the numbered lines that fit in a result, or the picture.
    read_page: Callable[[Agent, Call, Path, int, int], str | list[Block]],
) -> str | list[Block]:
    """Read a text file or an image. A line comes after its number, which is not part of it."""
    return read_page(agent, call, locate(agent, call), offset, limit)


# The third part of an edit's effect gives the file's new text, so that it can be shown beforehand.
@tool(lambda args: Effect("edit", args["path"], lambda old: args["content"]), aliases=("Write",))
def write_file(
    agent: Agent,
    call: Call,
    path: str,
    content: str,
    *,
    # `write` refuses to replace text that the model has not read. Its note counts removed lines.
    write: Callable[[Agent, Path, str], str],
) -> str:
    """Create a file, or replace all of it. To change part of a file, use edit_file."""
    note = write(agent, locate(agent, call), content)
    return f"Wrote {count(len(content.splitlines()), 'line')} to {path}.{note}"


def locate(agent: Agent, call: Call) -> Path:
    """The real file that a call declared it would touch, if it may. bash never comes this way."""
    path = real_path(agent, call.effect.target)
    if any(path.is_relative_to(place) for place in agent.reach(call)):  # normally the workspace
        return path
    raise PermissionError(
        f"{call.effect.target} leads outside the workspace. Use a path inside {agent.workspace}."
    )


def real_path(agent: Agent, path: str) -> Path:
    """Follow `..` and symlinks first, or a path could look inside and lead outside."""
    return Path(os.path.realpath(agent.workspace / os.path.expanduser(path)))


def reads_together_writes_alone(agent: Agent, calls: list[Block]) -> Iterator[Output]:
    """This becomes `agent.run_calls`. Two changes to one file at once would lose one."""
    run = partial(dispatch, agent)
    # Only neighbours are grouped, so a read never jumps ahead of the write before it.
    for reads, group in groupby(calls, key=partial(only_reads, agent)):
        if reads:
            with ThreadPoolExecutor(MAX_TOGETHER) as pool:
                yield from pool.map(run, group)  # in the calls' order, whichever ends first
        else:
            yield from map(run, group)


def only_reads(agent: Agent, call: Block) -> bool:
    """A command is never a read, because a shell can do anything."""
    try:
        return check(agent, call).effect.kind == "read"
    except Exception:  # dispatch will tell the model what is wrong with this call.
        return False
