"""A quick look at the workspace: which files it has, and when each one last changed."""

import os
from contextlib import suppress
from pathlib import Path

MAX_PATHS, MAX_NAMES = 3_000, 30
SKIPPED = {"__pycache__", "node_modules", ".venv", "venv"}
Snapshot = dict[str, int]


def snapshot(workspace: Path) -> Snapshot:
    """The shallowest paths come first. A folder's path ends with a slash, and has no time."""
    found: Snapshot = {}
    folders = [""]
    for folder in folders:
        with suppress(OSError):
            for entry in sorted(os.scandir(workspace / folder), key=lambda entry: entry.name):
                path = folder + entry.name
                if len(found) == MAX_PATHS:
                    return found
                if path == ".git/index":  # `git status` rewrites it, and changes nothing else.
                    continue
                if not entry.is_dir(follow_symlinks=False) or path == ".git/objects":
                    found[path] = entry.stat(follow_symlinks=False).st_mtime_ns
                elif entry.name not in SKIPPED:
                    folders.append(f"{path}/")
                    if not path.startswith("."):  # The sandbox makes hidden folders of its own.
                        found[f"{path}/"] = 0
    return found


def files_in(paths: Snapshot) -> list[str]:
    """The files, less those in a hidden folder such as .git."""
    return [p for p in paths if not p.endswith("/") and not (p.startswith(".") and "/" in p)]


def listing(paths: Snapshot) -> str:
    names = [name for name in files_in(paths) if not name.startswith(".")]
    more = ", and more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more or "none"
