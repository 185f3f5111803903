"""A new tool is a new row in a table, and the loop stays as it is.

The table is `agent.tools`. The dispatcher looks up each call in that table by the tool's name.
Each tool also declares its effect: what a call would touch, known before the call runs. This page
uses the effect twice: to keep file tools inside the workspace, and to run reads at the same time.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from pathlib import Path
from typing import Annotated

from annotated_types import Ge, MinLen

from common.agent import Agent
from common.marks import APPROVED
from common.services.disk import as_page, is_binary, read_image, read_lines, read_whole
from common.services.encoding import in_the_style_of, refuse_to_mix
from common.text import count
from common.tools import Args, Call, Effect, check, dispatch, tool
from common.types import Block, Output
from s02_tool_use.details.replace import nearest_lines, pattern_for, replace_matches
from s02_tool_use.details.rewrite import refuse_line_numbers, what_is_removed
from s02_tool_use.details.seen import changing, has_read, pages_of, refuse_unread, save, version_of

MAX_TOGETHER = 8


@tool(lambda args: Effect("read", args["path"]), aliases=("Read",))
def read_file(
    agent: Agent,
    call: Call,
    path: str,
    offset: Annotated[int, Ge(1), "The first line to show."] = 1,
    limit: Annotated[int, Ge(1), "How many lines to show."] = 2000,
) -> str | list[Block]:
    """Read a text file or an image. A line comes after its number, which is not part of it."""
    file = locate(agent, call)
    if is_binary(file):
        return read_image(file)
    version, shown = version_of(file), list[str]()
    room = agent.max_output - 300  # The last 300 characters are for notes, like "The file goes on".
    for number, line in islice(enumerate(read_lines(file), 1), offset - 1, None):
        numbered = f"{number:>4}  {line}"
        room -= len(numbered) + 1
        if len(shown) == limit or (shown and room < 0):
            shown.append(f"[The file goes on. Read on with offset={number}.]")
            break
        shown.append(numbered)
    # We record what the model has seen, because write_file replaces only text that was seen.
    page = as_page(shown, offset)
    pages_of(agent, version)[page] = call.id
    return page


# The third argument of Effect computes the new text, so an edit can be shown before it runs.
@tool(lambda args: Effect("edit", args["path"], lambda old: args["content"]), aliases=("Write",))
def write_file(agent: Agent, call: Call, path: str, content: str) -> str:
    """Create a file, or replace all of it. To change part of a file, use edit_file."""
    file = locate(agent, call)
    with changing(agent, file) as version:  # Other agents wait until this block ends.
        old = read_whole(file) if file.exists() else ""
        new = in_the_style_of(old, content)  # The file keeps its own kind of line endings.
        if not new.startswith(old):
            refuse_unread(agent, file, version, old)
        refuse_line_numbers(old, content)
        refuse_to_mix(file, old, content)
        note = what_is_removed(old, content)
        save(agent, file, version, new, seen=True)
    return f"Wrote {count(len(content.splitlines()), 'line')} to {path}.{note}"


def edit_effect(args: Args) -> Effect:
    change = args["old_text"], args["new_text"], args["replace_all"]
    return Effect("edit", args["path"], lambda old: replace_text(old, *change)[0])


@tool(edit_effect, aliases=("Edit",))
def edit_file(
    agent: Agent,
    call: Call,
    path: str,
    old_text: Annotated[str, MinLen(1), "The exact text to replace, with its indentation."],
    new_text: str,
    replace_all: Annotated[bool, "Replace every match."] = False,
) -> str:
    """Replace text in a file. old_text must match in exactly one place, unless replace_all."""
    file = locate(agent, call)
    with changing(agent, file) as version:
        old = read_whole(file)
        refuse_to_mix(file, old, new_text)
        new, places = replace_text(old, old_text, new_text, replace_all)
        save(agent, file, version, new, seen=has_read(agent, version, old))
    return f"Changed {count(places, 'place')} in {path}."


def replace_text(text: str, old_text: str, new_text: str, replace_all: bool) -> tuple[str, int]:
    """Return the new text, and the number of places that changed."""
    pattern = pattern_for(old_text)  # It matches the exact text, with any kind of line ending.
    first = pattern.search(text)
    if not first:
        cure = nearest_lines(text, old_text) or "Read the file, and copy the text exactly."
        raise ValueError(f"old_text is not in the file. {cure}")
    # With two matches we would have to guess the right match, and a wrong guess can damage code.
    if not replace_all and pattern.search(text, first.start() + 1):
        raise ValueError(
            f"old_text matches {max(len(pattern.findall(text)), 2)} places. Include more of the "
            "text around the one you mean, or set replace_all."
        )
    return replace_matches(pattern, text, old_text, new_text)


def locate(agent: Agent, call: Call) -> Path:
    """Return the file that the call's effect names, or raise. bash does not use this check."""
    path = real_path(agent, call.effect.target)
    # From s03 on, the user can approve one file outside the workspace for one call.
    if in_reach(agent, path, call.effect.kind) or path == call.marks.get(APPROVED):
        return path
    raise PermissionError(
        f"{call.effect.target} leads outside the workspace. Use a path inside {agent.workspace}."
    )


def real_path(agent: Agent, path: str) -> Path:
    """Follow `..` and symlinks, because a path can look inside the workspace and lead outside."""
    return Path(os.path.realpath(agent.workspace / os.path.expanduser(path)))


def in_reach(agent: Agent, path: Path, kind: str) -> bool:
    folders = [agent.workspace, *agent.folders.readable] if kind == "read" else [agent.workspace]
    return any(path.is_relative_to(folder.resolve()) for folder in folders)


def reads_together_writes_alone(agent: Agent, calls: list[Block]) -> Iterator[Output]:
    """Run the calls of one reply. code.py makes this function `agent.run_calls`."""

    def run(call: Block) -> Output:
        return dispatch(agent, call)

    # Only neighbouring calls are grouped, so a read never runs before an earlier write.
    for reads, group in groupby(calls, key=lambda call: only_reads(agent, call)):
        if reads:
            with ThreadPoolExecutor(MAX_TOGETHER) as pool:
                yield from pool.map(run, group)  # The outputs keep the order of the calls.
        else:
            yield from map(run, group)


def only_reads(agent: Agent, call: Block) -> bool:
    """A command never counts as a read, because a shell can do anything."""
    try:
        return check(agent, call).effect.kind == "read"
    except Exception:  # `dispatch` will tell the model what is wrong with this call.
        return False
