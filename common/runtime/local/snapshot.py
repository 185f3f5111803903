"""A quick look at the workspace: which files it has, and when each one last changed."""

import os
from contextlib import suppress
from pathlib import Path

MAX_PATHS, MAX_NAMES = 3_000, 30
SKIPPED = {"__pycache__", "node_modules", ".venv", "venv", "objects"}


def snapshot(workspace: Path) -> dict[str, int]:
    """The shallowest paths come first. A folder's name ends with a slash, and has no time."""
    found: dict[str, int] = {}
    folders = [""]
    for folder in folders:
        with suppress(OSError):
            for entry in sorted(os.scandir(workspace / folder), key=lambda entry: entry.name):
                if len(found) == MAX_PATHS:
                    return found
                if not entry.is_dir(follow_symlinks=False):
                    found[folder + entry.name] = entry.stat(follow_symlinks=False).st_mtime_ns
                elif entry.name not in SKIPPED:
                    folders.append(f"{folder}{entry.name}/")
                    found[folders[-1]] = 0
    return found


def file_names(paths: dict[str, int]) -> str:
    names = [path for path in paths if not path.endswith("/") and not path.startswith(".")]
    more = ", and more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more or "none"
