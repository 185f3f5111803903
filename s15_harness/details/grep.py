"""The tool grep: where it looks, and which of the matches the model may see."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated

from annotated_types import MinLen

from common.agent import Agent
from common.runtime.system.commands import lacking
from common.text import clip
from common.tools import Call, Effect, tool
from s02_tool_use.details.encoding import BOM
from s02_tool_use.idea import locate
from s03_permissions.details.files import may_read
from s03_permissions.details.protected import is_private
from s13_agent_teams.details.git import succeeds
from s15_harness.details.git_grep import matches
from s15_harness.details.plain_grep import plain_matches

MAX_MATCHES = 200


@tool(lambda args: Effect("read", args["path"]), aliases=("Grep",))
def grep(
    agent: Agent,
    call: Call,
    pattern: Annotated[str, MinLen(1), "A regular expression. Start with (?i) to ignore case."],
    path: str = ".",
    glob: Annotated[str, "Only files like this, as in *.py"] = "",
) -> str:
    """Find the lines that match, in a file or folder. It skips ignored and secret files."""
    target = locate(agent, call)
    folder, scope = scope_of(agent, target, glob)
    # The gate judged only the folder. A rule may keep the model from some of the files in it.
    readable = cache(lambda name: may_search(agent, folder / name, target))
    lines, seen = list[str](), set[tuple[str, ...]]()
    if lacking("git"):
        all_found = plain_matches(agent, folder, pattern, target, glob)
    else:
        all_found = matches(agent, folder, pattern, scope)
    for found in all_found:
        if found in seen:
            continue
        seen.add(found)
        if not found or len(lines) == MAX_MATCHES and readable(found[0]):
            lines.append("[There are more matches. Narrow the pattern, path or glob.]")
            break
        name, number, text = found
        if readable(name):
            shown = name if folder == agent.workspace else folder / name
            lines.append(f"{shown}:{number}:{clip(text.removeprefix(BOM).rstrip(), 200)}")
    return "\n".join(lines) or f"Nothing matches {pattern}."


def may_search(agent: Agent, file: Path, target: Path) -> bool:
    """The hidden files of the home folder are searched only if the user approved such a target."""
    is_aside = is_private(agent, file) and not is_private(agent, target)
    return file == target or (may_read(agent, file) and not is_aside)


def scope_of(agent: Agent, target: Path, glob: str) -> tuple[Path, list[str]]:
    """Where git should start, and the arguments that keep it to the target."""
    if not target.exists():
        raise FileNotFoundError(f"there is no {target}. Look for it with glob.")
    if re.search(r"\{.*,.*\}", glob) or ".." in Path(glob).parts:
        raise ValueError("glob cannot hold {a,b} or `..`. Make one call for each choice.")
    folder = agent.workspace if target.is_relative_to(agent.workspace) else target.parent
    name = target.relative_to(folder).as_posix()
    if target.is_file():
        return folder, ["--", f":(literal){name}"]
    start = "" if name == "." else re.sub(r"[*?\[\\]", r"\\\g<0>", name) + "/"
    # What is asked for by name is searched even if it is ignored.
    by_name = name != "." and succeeds(folder, "check-ignore", "-q", "--", name)
    ignoring = [] if by_name else ["--exclude-standard"]
    return folder, [*ignoring, "--", f":(glob){start}**/{glob.removeprefix('./') or '*'}"]
