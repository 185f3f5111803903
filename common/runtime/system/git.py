"""Running git, without letting it start the repository's monitor."""

import os
import subprocess
from pathlib import Path

from common.runtime.system.commands import SYSTEM, lacking, without_keys

# In a partial clone, a missing object is fetched, with whatever program the config names.
NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def repository_top(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def ask_git(folder: Path, *args: str, seconds: float = 10) -> str:
    """What git prints. That is nothing if it fails, or if there is no git."""
    return run_git(folder, *args, seconds=seconds).stdout


def run_git(
    folder: Path, *args: str, may_fetch: bool = False, seconds: float | None = None
) -> subprocess.CompletedProcess[str]:
    if problem := lacking("git"):
        return subprocess.CompletedProcess(args, 127, "", problem)
    done = subprocess.run(
        ["git", "-c", "core.fsmonitor=false", *args],
        cwd=folder,
        env=without_keys() | ({} if may_fetch else NO_FETCH),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=seconds,
        **SYSTEM.apart,  # Ctrl-C must not stop it half-way through the user's files.
    )
    printed = os.fsdecode(done.stdout), done.stderr.decode(errors="replace")
    return subprocess.CompletedProcess(args, done.returncode, *printed)
