"""/diff: what has changed in the workspace."""

import shutil
import subprocess
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.system.git import ask_git, repository_top
from common.services.permissions.git_programs import programs_named
from common.services.permissions.settings import Settings
from common.text import COLOURS
from common.types import Outcome
from s15_harness.details.contents import Content, content_of
from s15_harness.details.undo_store import open_store

MAX_LINES = 1_000


def show_diff(agent: Agent, path: str) -> Outcome | None:
    """what differs from the last commit, or with no repository, what the agent has changed"""
    in_git = repository_top(agent.workspace) and shutil.which("git")
    if untrusted := set(programs_named(agent.workspace)) - set(agent.shared(Settings).git_programs):
        cause = f"This repository tells git to run a program ({min(untrusted)})."
        return Outcome("refused", problem=f"{cause} If you trust it, type !git diff")
    try:
        lines = list((since_the_commit if in_git else since_the_edits)(agent, path or "."))
    except (Unusable, OSError, subprocess.TimeoutExpired) as error:
        return Outcome("failed", problem=str(error))
    for line in lines[:MAX_LINES] or ["Nothing has changed."]:
        is_heading = line.startswith(("diff ", "+++ ", "--- "))
        agent.display.say(line, "bold" if is_heading else COLOURS.get(line[:1], ""))
    if lines[MAX_LINES:]:
        agent.display.note(f"{len(lines) - MAX_LINES:,} more lines. Narrow it with /diff PATH")
    return None


def since_the_commit(agent: Agent, path: str) -> Iterator[str]:
    def git(*args: str) -> list[str]:
        return ask_git(agent.workspace, "-c", "core.quotePath=false", *args).splitlines()

    # Before the first commit, there is only the empty tree to compare with.
    base = git("rev-parse", "-q", "--verify", "HEAD") or git("hash-object", "-t", "tree", "--stdin")
    yield from git("diff", "--no-color", "--no-ext-diff", *base, "--", path)
    for name in git("ls-files", "--others", "--exclude-standard", "--", path):
        yield f"+ {name} is new, and git does not track it"


def since_the_edits(agent: Agent, path: str) -> Iterator[str]:
    first: dict[Path, Content | None] = {}
    with open_store(agent) as store:
        for turn, conversation in store.turns().items():  # The earliest comes last.
            if conversation == agent.conversation.id:
                first |= {f: c.before for f, c in store.changes(turn).items() if c.has_copies}
    for file in sorted(file for file in first if file.is_relative_to(agent.workspace / path)):
        name = str(file.relative_to(agent.workspace / path) if path == "." else file)
        contents = first[file], content_of(file)
        texts = [((each and each.data) or b"").decode(errors="replace") for each in contents]
        yield from unified_diff(
            texts[0].splitlines(), texts[1].splitlines(), name, name, lineterm=""
        )
