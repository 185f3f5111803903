"""Breaking a call down into the separate things that it needs permission for."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from common.agent import Agent
from common.marks import Mark
from common.runtime.system.current import SYSTEM
from common.tools import Call
from s02_tool_use.details.paths import in_reach
from s02_tool_use.idea import real_path
from s03_permissions.details.git_programs import files_in_history, programs_named
from s03_permissions.details.looking import (
    cannot_write,
    fetches,
    paths_in,
    prints_unnamed_files,
    suits_the_view,
    without_git_options,
)
from s03_permissions.details.places import Placed, TooMany, follow
from s03_permissions.details.protected import (
    is_private,
    is_protected,
    is_secret,
    runs_later,
    secret_paths,
)
from s03_permissions.details.rules import KINDS, folded, gitignore
from s03_permissions.details.settings import Settings
from s03_permissions.details.settings_files import repository_top
from s03_permissions.details.shell import Line, parse
from s03_permissions.idea import Need, Part, names_of

OUTSIDE = "outside_sandbox"  # the argument with which the model asks to leave it
LEAVES = "it asks to run outside the sandbox."
WRITERS = {"chmod", "cp", "dd", "ln", "mkdir", "mv", "rm", "tee", "touch", "truncate"}
IN_VIEW = Mark[bool]("in_view")  # This command will run in the read-only view.


def needs_of(agent: Agent, call: Call, settings: Settings) -> list[Need]:
    kind, target = call.effect.kind, call.effect.target
    tools = names_of(call)
    if kind == "command":
        inside = settings.sandboxed and not is_excluded(agent, target, settings)
        asks_out = [Need(kind, tools, alarm=LEAVES)] * (inside and OUTSIDE in call.args)
        around = replace(settings, sandboxed=inside and not asks_out)
        return [*asks_out, *command_needs(agent, target, tools, around, IN_VIEW in call.marks)]
    if kind in ("read", "edit"):
        return [replace(path_need(agent, kind, target), tools=tools)]
    return [Need(kind, tools, harmless=kind == "bookkeeping")]


def path_need(agent: Agent, kind: str, target: str) -> Need:
    written = Path(os.path.abspath(agent.workspace / os.path.expanduser(target)))
    real = real_path(agent, target)
    inside, alarm = in_reach(agent, real, kind), ""
    if kind == "edit" and (is_protected(agent, written) or is_protected(agent, real)):
        alarm = f"{written.name} is part of the settings, the saved state or git's own files."
    later = kind == "edit" and (runs_later(agent, written) or runs_later(agent, real))
    doubt = f"{written.name} tells another program what to run later." * later
    harmless = kind == "read" and inside and not is_private(agent, real)
    paths = as_in_project(agent, written), as_in_project(agent, real)
    return Need(kind, (), paths, None, inside, harmless, doubt, alarm)


def as_in_project(agent: Agent, path: Path) -> Path:
    """A rule about one of the project's files also holds for its copy in a worktree."""
    inside = path.is_relative_to(agent.workspace)
    return agent.project / path.relative_to(agent.workspace) if inside else path


def command_needs(
    agent: Agent, command: str, tools: tuple[str, ...], settings: Settings, in_view: bool = False
) -> Iterator[Need]:
    line, placed, lost = parse(command), [], ""
    try:
        for each in follow(line, agent.workspace):
            placed.append(each)
    except TooMany as why:
        lost = f"{why}, which is too many to judge."
        placed += [Placed(part, agent.workspace, part.words, []) for part in line.parts]
    in_view = in_view and looks_in_view(agent, line, command, settings)
    unknown = "" if in_view else line.unknown
    doubt = lost or (unknown and f"it holds {unknown}, so no rule can vouch for it.")
    # A deny rule must not be dodged by a name that only the shell can work out.
    dodges = line.hides_a_name and settings.restricts("Bash")
    alarm = doubt if dodges or (lost and any(map(settings.restricts, KINDS))) else ""
    whole = Part(command, [])
    yield Need("command", tools, part=whole, harmless=not doubt, doubt=doubt, alarm=alarm)

    for folder in sorted({agent.workspace, *(each.folder for each in placed)}):
        for kind, target in line.redirects:
            path = in_folder(folder, target)
            reads = kind == "read"
            yield path_need(agent, kind, path) if reads else edit_need(agent, path, settings)
    for each in placed:
        yield from part_needs(agent, each, tools, settings, line if in_view else None)


def looks_in_view(agent: Agent, line: Line, command: str, settings: Settings) -> bool:
    if fetches(line) and settings.network:  # The server is then outside the sandbox.
        return False
    paths = [in_folder(agent.workspace, word) for word in line.other_words]
    return suits_the_view(line, command) and not any(is_off_limits(agent, path) for path in paths)


def is_off_limits(agent: Agent, path: str) -> bool:
    """A word such as /^def/ looks like a path outside the workspace, but leads nowhere."""
    folder = os.path.dirname(os.path.normpath(path))
    is_real = os.path.lexists(path) or (os.path.isdir(folder) and folder != Path(path).anchor)
    return is_real and not path_need(agent, "read", path).harmless


def part_needs(
    agent: Agent, placed: Placed, tools: tuple[str, ...], settings: Settings, viewed: Line | None
) -> Iterator[Need]:
    """`viewed` is the command's whole line, if that will run in the read-only view."""
    words, name = placed.words, SYSTEM.program_name(placed.words[0])
    paths = [in_folder(placed.folder, path) for path in paths_in(words)]
    doubt = doubt_about(agent, placed, settings)
    harmless = not doubt and (viewed is not None or cannot_write(words))
    if harmless and name != "cd":
        leaks = could_print_secrets(agent, placed, settings, viewed)
        harmless = not leaks and not any(is_off_limits(agent, path) for path in paths)
    yield Need("command", tools, part=placed.part, harmless=harmless, doubt=doubt)
    if words != placed.part.words:  # so that a deny rule sees what the wildcards stand for
        yield Need("command", tools, part=Part(shlex.join(words), words), harmless=True)

    # Any word may be a file, so rules about files get to see each one.
    yield from (replace(path_need(agent, "read", path), harmless=True) for path in paths)
    if name in WRITERS or (name == "sed" and any(re.match(r"-\w*i|--i", word) for word in words)):
        yield from (edit_need(agent, path, settings) for path in paths)


def edit_need(agent: Agent, path: str, settings: Settings) -> Need:
    """For the rules about files to see. It is the command itself that must be allowed."""
    need = replace(path_need(agent, "edit", path), harmless=True)
    # The sandbox would not stop this edit, so it is no reason to skip the question.
    return replace(need, alarm=need.alarm or need.doubt) if settings.trusts_sandbox else need


def is_excluded(agent: Agent, command: str, settings: Settings) -> bool:
    """Whether the user's own setting takes all of this line out of the sandbox."""
    if not settings.excluded:
        return False
    needs = list(command_needs(agent, command, (), replace(settings, sandboxed=False)))
    named = [need for need in needs if any(rule.matches(need) for rule in settings.excluded)]
    return bool(named) and all(not n.doubt and (n.harmless or n in named) for n in needs)


def could_print_secrets(
    agent: Agent, placed: Placed, settings: Settings, viewed: Line | None
) -> bool:
    words, folder = placed.words, placed.folder
    if words[0] == "git" and words[1:] != ["--version"]:
        folder = (folder / without_git_options(words)[0]).resolve()
        top = repository_top(folder)
        if not top or agent.user_home.is_relative_to(top):  # That repository is not the project's.
            return True
    is_plain = not viewed or all(cannot_write(part.words) for part in viewed.written)
    if (is_plain and not prints_unnamed_files(words)) or not has_secrets(agent, settings):
        return False
    rules = [r for r in settings.rules if r.tool == "Read" and r.verdict != "allow"]
    if not viewed or not all(rule.pattern for rule in rules):
        return True
    if words[0] != "git":  # The view hides the files themselves, but not their history.
        return False
    stored = files_in_history(folder)
    denied = gitignore(*(rule.from_the_root() for rule in rules))
    if stored is None or not set(stored).isdisjoint(secret_paths(agent)):
        return True
    return any(denied.match_file(folded(as_in_project(agent, path).as_posix())) for path in stored)


def doubt_about(agent: Agent, placed: Placed, settings: Settings) -> str:
    name, *args = placed.words
    if name == "cd":
        if len(args) != 1 or args[0].startswith("-") or os.environ.get("CDPATH"):
            return "we cannot tell where its `cd` leads."
        if not all(path_need(agent, "read", str(folder)).harmless for folder in placed.goes_to):
            return "its `cd` leads out of the workspace."
    if name == "git":
        named = programs_named((placed.folder / without_git_options(placed.words)[0]).resolve())
        if untrusted := [program for program in named if program not in settings.git_programs]:
            return f"this repository tells git to run a program ({untrusted[0]})."
    return ""


def in_folder(folder: Path, word: str) -> str:
    return os.path.join(folder, os.path.expanduser(SYSTEM.from_shell(word)))


def has_secrets(agent: Agent, settings: Settings) -> bool:
    inside = any(p.is_relative_to(agent.workspace) and p.exists() for p in secret_paths(agent))
    return inside or agent.user_home.is_relative_to(agent.workspace) or settings.restricts("Read")


def may_read(agent: Agent, path: Path) -> bool:
    """Whether the gate has nothing against this file in particular."""
    settings, needs = agent.shared(Settings), [path_need(agent, "read", str(path))]
    objection = settings.first_match("deny", needs) or settings.first_match("ask", needs)
    return not objection and not is_secret(agent, path.resolve())
