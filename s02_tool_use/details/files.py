"""The four file tools: the idea's two, and edit_file and glob."""

from pathlib import Path
from typing import Annotated

from annotated_types import MinLen

from common.agent import Agent
from common.runtime.formats import images
from common.text import count
from common.tools import Args, Call, Effect, tool
from common.types import Block
from s02_tool_use import idea
from s02_tool_use.details.disk import is_text, read_page, read_whole, require_text
from s02_tool_use.details.encoding import in_the_style_of, refuse_to_mix
from s02_tool_use.details.replace import replace_text
from s02_tool_use.details.rewrite import refuse_line_numbers, what_is_removed
from s02_tool_use.details.search import find, split_pattern
from s02_tool_use.details.seen import (
    changing,
    pages_of,
    refuse_unread,
    save,
    unread_lines,
    version_of,
)
from s02_tool_use.idea import locate

MAX_PATHS = 500


def show(agent: Agent, call: Call, file: Path, offset: int, limit: int) -> str | list[Block]:
    if not file.is_file() or is_text(file):
        version = version_of(file)  # First, so that a change in between counts as unread.
        page = pages_of(agent, version)[call.id] = read_page(file, offset, limit, agent.max_output)
        return page
    with file.open("rb") as stream:
        data = stream.read(images.MAX_BYTES + 1)
    if image := images.as_image(data):
        return [{"type": "text", "text": f"[The picture {file.name}]"}, image]
    if not images.image_type(data):
        require_text(file)
    raise ValueError(f"{file.name} is over {images.MAX_BYTES:,} bytes. Read a smaller copy.")


def write(agent: Agent, file: Path, content: str) -> str:
    """Returns a note if the file has lost lines."""
    with changing(agent, file) as version:
        old = read_whole(file) if file.exists() else ""  # It refuses a binary or a huge file.
        new = in_the_style_of(old, content)
        if not new.startswith(old):
            refuse_unread(agent, file, version, old)
        refuse_line_numbers(old, content)
        refuse_to_mix(file, old, content)
        note = what_is_removed(old, content)
        save(agent, file, version, new, seen=True)
    return note


read_file = idea.read_file.given(read_page=show)
write_file = idea.write_file.given(write=write)


def edit_effect(args: Args) -> Effect:
    change = args["old_text"], args["new_text"], args["replace_all"]
    return Effect("edit", args["path"], preview=lambda old: replace_text(old, *change)[0])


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
        text, places = replace_text(old, old_text, new_text, replace_all)
        save(agent, file, version, text, seen=not unread_lines(agent, version, old))
    return f"Changed {count(places, 'place')} in {path}."


@tool(lambda args: Effect("read", split_pattern(args["pattern"])[0]), aliases=("Glob",))
def glob(agent: Agent, call: Call, pattern: Annotated[str, MinLen(1), "Like src/**/*.py"]) -> str:
    """List the paths that match a pattern. `**` crosses folders, but not .git or dependencies."""
    start, wildcards = split_pattern(pattern)
    paths = find(agent, locate(agent, call), start, wildcards, MAX_PATHS + 1)
    if len(paths) > MAX_PATHS:
        paths[MAX_PATHS:] = [f"[More than {MAX_PATHS} paths match. Narrow the pattern.]"]
    return "\n".join(paths) or f"Nothing matches {pattern}."
