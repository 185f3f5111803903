"""Asking git about a repository, without letting it run the repository's monitor or fetch."""

import os
import subprocess
from pathlib import Path

from common.runtime.system.commands import lacking, without_keys


def repository_top(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def ask_git(folder: Path, *args: str, seconds: float = 10) -> str:
    """What git prints. That is nothing if it fails, or if there is no git."""
    if lacking("git"):
        return ""
    done = subprocess.run(
        ["git", "-c", "core.fsmonitor=false", *args],
        cwd=folder,
        env=without_keys() | {"GIT_ALLOW_PROTOCOL": "none"},  # or a missing object is fetched
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=seconds,
    )
    return os.fsdecode(done.stdout)
