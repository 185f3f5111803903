"""What would be lost with a worktree's folder, although `git status` calls the worktree clean."""

import os
from pathlib import Path

from s13_agent_teams.details.git import git

# Tools make these again when they are missing. So they do any folder that holds a CACHEDIR.TAG.
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", "node_modules"}


def not_in_git(folder: Path) -> list[str]:
    """Ignored files, and tracked files whose changes git has been told to overlook."""
    entries = git(folder, "ls-files", "-v", "-z").split("\0")
    watched = {entry[2:] for entry in entries if entry.startswith("H ")} | {".git"}
    found = []
    for place, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(Path(place, name))]
        folders[:] = [name for name in folders if not is_cache(Path(place, name))]
        names = (Path(place, name).relative_to(folder).as_posix() for name in files + links)
        found += [name for name in names if name not in watched and not name.endswith(".pyc")]
    return sorted(found)


def is_cache(folder: Path) -> bool:
    return folder.name in CACHES or (folder / "CACHEDIR.TAG").exists()
