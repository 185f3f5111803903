"""Breaking a call down into the separate things that it needs permission for."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from common.agent import Agent
from common.runtime.system.current import SYSTEM
from common.tools import Call
from s02_tool_use.details.paths import in_reach
from s02_tool_use.idea import real_path
from s03_permissions.details.git_programs import files_in_history, programs_named
from s03_permissions.details.looking import look, without_git_options
from s03_permissions.details.places import Placed, TooMany, follow
from s03_permissions.details.protected import is_protected, is_secret, runs_later, secret_paths
from s03_permissions.details.read_only import paths_in
from s03_permissions.details.rules import KINDS, folded, gitignore
from s03_permissions.details.settings import Settings
from s03_permissions.details.shell import parse
from s03_permissions.idea import Need, Part, names_of

OUTSIDE = "outside_sandbox"  # the argument with which the model asks to leave it
LEAVES = "it asks to run outside the sandbox."
WRITERS = {"chmod", "cp", "dd", "ln", "mkdir", "mv", "rm", "sed", "tee", "touch", "truncate"}


def needs_of(agent: Agent, call: Call, settings: Settings) -> list[Need]:
    kind, target = call.effect.kind, call.effect.target
    tools = names_of(call)
    if kind == "command":
        inside = settings.sandboxed and not is_excluded(agent, target, settings)
        asks_out = [Need(kind, tools, alarm=LEAVES)] * (inside and OUTSIDE in call.args)
        around = replace(settings, sandboxed=inside and not asks_out)
        return [*asks_out, *command_needs(agent, target, tools, around)]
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
    harmless = kind == "read" and inside and not is_secret(agent, real)
    paths = as_in_project(agent, written), as_in_project(agent, real)
    return Need(kind, (), paths, None, inside, harmless, doubt, alarm)


def as_in_project(agent: Agent, path: Path) -> Path:
    """A rule about one of the project's files also holds for its copy in a worktree."""
    inside = path.is_relative_to(agent.workspace)
    return agent.project / path.relative_to(agent.workspace) if inside else path


def command_needs(
    agent: Agent, command: str, tools: tuple[str, ...], settings: Settings
) -> Iterator[Need]:
    line, placed, lost = parse(command), [], ""
    try:
        for each in follow(line, agent.workspace):
            placed.append(each)
    except TooMany as why:
        lost = f"{why}, which is too many to judge."
        placed += [Placed(part, agent.workspace, part.words, []) for part in line.parts]
    doubt = lost or (line.unknown and f"it holds {line.unknown}, so no rule can vouch for it.")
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
        yield from part_needs(agent, each, tools, settings)


def part_needs(
    agent: Agent, placed: Placed, tools: tuple[str, ...], settings: Settings
) -> Iterator[Need]:
    words, folder = placed.words, placed.folder
    looks = look(words, folder)
    paths = [in_folder(folder, path) for path in (looks.files if looks else paths_in(words))]
    reads = [path_need(agent, "read", path) for path in paths]
    harmless = looks is not None and all(read.harmless for read in reads)
    if looks and looks.unnamed and could_print_secrets(agent, placed, settings):
        harmless = False
    if looks and looks.private and (settings.network or not settings.sandboxed):
        harmless = False
    doubt = doubt_about(agent, placed, settings)
    harmless = not doubt and (harmless or words[0] == "cd")
    yield Need("command", tools, part=placed.part, harmless=harmless, doubt=doubt)
    if words != placed.part.words:  # so that a deny rule sees what the wildcards stand for
        yield Need("command", tools, part=Part(shlex.join(words), words), harmless=True)

    # Any word may be a file, so rules about files get to see each one.
    yield from (replace(read, harmless=True) for read in reads)
    for path in paths if SYSTEM.program_name(words[0]) in WRITERS and not looks else []:
        yield edit_need(agent, path, settings)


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


def could_print_secrets(agent: Agent, placed: Placed, settings: Settings) -> bool:
    if not has_secrets(agent, settings):
        return False
    rules = [r for r in settings.rules if r.tool == "Read" and r.verdict != "allow"]
    if not settings.sandboxed or any(r.verdict == "ask" or not r.pattern for r in rules):
        return True
    if placed.words[0] != "git":  # The sandbox hides them.
        return False
    stored = files_in_history(placed.folder / without_git_options(placed.words)[0])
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
    return inside or settings.restricts("Read")


def may_read(agent: Agent, path: Path) -> bool:
    """Whether the gate has nothing against this file in particular."""
    settings, needs = agent.shared(Settings), [path_need(agent, "read", str(path))]
    objection = settings.first_match("deny", needs) or settings.first_match("ask", needs)
    return not objection and not is_secret(agent, path.resolve())
