"""Finding what the sandbox must hide or keep read-only: what rules cover, and secret files."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from common.agent import Agent
from common.services.permissions.protected import secret_paths
from common.services.permissions.reading import as_in_project
from common.services.permissions.rules import Rule, folded, gitignore
from common.services.permissions.secret import (
    LIBRARIES,
    asks_about_secrets,
    holds_secrets,
    is_secret_name,
)
from common.services.permissions.settings import Settings

MAX_PATHS = 500  # Each is a mount, and bubblewrap slows down with the square of their number.
SKIPPED = (".git", "__pycache__", *LIBRARIES)


@dataclass
class Search:
    """A search for one kind of path. A folder is only listed again when it has changed."""

    covers: Callable[[str, bool], bool]  # It is given a path, and whether that is a folder.
    skipped: tuple[str, ...] = (".git",)
    listed: dict[str, tuple[int, list[str], list[str]]] = field(default_factory=dict)

    def walk(self, start: Path, known_as: Path) -> Iterator[Path]:
        waiting = [""]
        while waiting:
            inner = waiting.pop()
            with suppress(OSError):
                found, folders = self.listing(f"{start}{inner}", f"{known_as}{inner}")
                yield from (Path(f"{start}{inner}", name) for name in found)
                waiting += (f"{inner}/{name}" for name in folders)

    def listing(self, folder: str, known_as: str) -> tuple[list[str], list[str]]:
        changed = os.stat(folder).st_mtime_ns
        # A second change in the same tick of the disk's clock would not show.
        if self.listed.get(folder, [0])[0] != changed or time.time_ns() - changed < 2e9:
            found, folders = [], []
            for entry in os.scandir(folder):
                if self.covers(f"{known_as}/{entry.name}", entry.is_dir()):
                    found.append(entry.name)
                elif entry.is_dir(follow_symlinks=False) and entry.name not in self.skipped:
                    folders.append(entry.name)
            settled = time.time_ns() - changed >= 2e9
            self.listed[folder] = changed if settled else 0, found, folders
        return self.listed[folder][1:]


class Searches(dict[tuple[str, ...], Search]):
    pass


def deny_rules(agent: Agent, tool: str, verdicts: tuple[str, ...] = ("deny",)) -> list[Rule]:
    rules = agent.shared(Settings).rules
    return [
        rule for rule in rules if rule.verdict in verdicts and rule.tool == tool and rule.pattern
    ]


def denied_paths(agent: Agent, tool: str, verdicts: tuple[str, ...] = ("deny",)) -> list[Path]:
    """What exists now, of all that the deny rules for Read, or for Edit, cover."""
    if not (rules := deny_rules(agent, tool, verdicts)):
        return []
    searches, lines = agent.shared(Searches), tuple(map(Rule.from_the_root, rules))

    def covers(path: str, is_folder: bool) -> bool:
        """A folder is covered if anything at all in it would be."""
        return gitignore(*lines).match_file(folded(f"{path}/\x01" if is_folder else path))

    search = searches.setdefault(lines, Search(covers))
    found = []
    for start in dict.fromkeys([agent.workspace, *(p for r in rules for p in starts(agent, r))]):
        known_as = as_in_project(agent, start)
        if search.covers(str(known_as), start.is_dir()):
            found.append(start)
        elif start == agent.workspace or not start.is_relative_to(agent.workspace):
            found += search.walk(start, known_as)
    paths = sorted({path.resolve() for path in found if path.exists()})
    if len(paths) > MAX_PATHS:
        raise PermissionError(
            f"no command can run: the {tool} rules cover {len(paths):,} paths, and the sandbox "
            f"can guard only {MAX_PATHS}. The user can deny whole folders instead."
        )
    return paths


def secret_files(agent: Agent, folder: Path) -> list[Path]:
    """The files in this folder, at any depth, that usually hold secrets."""
    if not asks_about_secrets(agent):
        return []
    new = Search(lambda path, is_folder: not is_folder and is_secret_name(path), SKIPPED)
    inside = folder.is_relative_to(agent.workspace)
    known_as = folder.relative_to(agent.workspace) if inside else Path()
    found = agent.shared(Searches).setdefault((), new).walk(folder, known_as)
    return [path for path in found if holds_secrets(agent, path) and path.is_file()]


def first_guarded(agent: Agent, paths: list[Path]) -> Path | None:
    """The first of these that the model may not read unasked. They need not exist."""
    rules = deny_rules(agent, "Read", ("deny", "ask"))
    covered, known = gitignore(*map(Rule.from_the_root, rules)), set(secret_paths(agent))
    for path in paths:
        if path in known or (asks_about_secrets(agent) and holds_secrets(agent, path)):
            return path
        if rules and covered.match_file(folded(as_in_project(agent, path).as_posix())):
            return path
    return None


def starts(agent: Agent, rule: Rule) -> list[Path]:
    """Where to look for what a rule covers. A whole home folder or disk would take too long."""
    root, pattern = rule.anchored()
    pieces = pattern.removesuffix("/**").strip("/").split("/")
    fixed = list(takewhile(lambda piece: piece != "**", pieces))
    found = root.resolve().glob("/".join(fixed).replace("**", "*")) if any(fixed) else [root]
    deep = fixed != pieces
    return [path for path in found if not (deep and agent.folders.user_home.is_relative_to(path))]


def depends_on_folders(agent: Agent) -> bool:
    """Whether renaming a folder could take a file out from under a rule, as for `config/key`."""
    rules = deny_rules(agent, "Read") + deny_rules(agent, "Edit")
    named = (re.sub(r"^(\*\*)?/|/(\*\*?)?$", "", rule.anchored()[1]) for rule in rules)
    return any("/" in pattern for pattern in named)
