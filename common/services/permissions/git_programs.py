"""The programs that a repository tells git to run, even for `git status` or `git diff`."""

import re
import shutil
import subprocess
from pathlib import Path

from common.runtime.system.git import ask_git, repository_top

RUNS = re.compile(
    r"""core\.(fsmonitor|worktree|sshcommand|gitproxy|askpass|alternaterefscommand)
    | diff\.(external|.*\.(command|textconv)) | filter\..*\.(clean|smudge|process)
    | merge\..*\.driver | gpg\.ssh\.defaultkeycommand
    | gpg\..*program | hook\..* | remote\..*\.promisor | extensions\.partialclone""",
    re.X | re.S,
)
SWITCHES = ("true", "false")  # git's own monitor, on or off
HOOK = "hooks/post-index-change"  # the one hook that looking can set off
MAX_DEPTH = 5  # of submodules


def programs_named(folder: Path, depth: int = 0) -> list[str]:
    """By the repository's own config, its hooks and its submodules. The user's config is theirs."""
    top = repository_top(folder)
    if top is None or not shutil.which("git") or not folder.is_dir():
        return []
    if depth > MAX_DEPTH:
        return [f"whatever the submodules in {folder} name"]
    try:
        fields = ask_git(folder, "config", "--list", "--show-scope", "-z").split("\0")
        hook = folder / ask_git(folder, "rev-parse", "--git-path", HOOK).strip()
        inner = submodules(top)
    except subprocess.TimeoutExpired:
        return [f"whatever is in the config of {top}, which cannot be read"]

    found = [str(hook.resolve())] if hook.is_file() else []
    for scope, entry in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        is_program = RUNS.fullmatch(key) and not (key == "core.fsmonitor" and value in SWITCHES)
        if key == "core.worktree":  # A submodule's names its own folder.
            is_program = ask_git(folder, "rev-parse", "--show-toplevel").strip() != top.as_posix()
        if scope in ("local", "worktree") and is_program:
            found.append(f"{key} = {value}")
    return found + [program for path in inner for program in programs_named(path, depth + 1)]


def submodules(top: Path) -> list[Path]:
    """Those that are checked out. A link could lead round in a circle."""
    index = ask_git(top, "ls-files", "--stage", "-z")
    paths = (top / name for name in re.findall(r"\x00160000 \w+ \d\t([^\0]+)", f"\0{index}"))
    return [path for path in paths if (path / ".git").exists() and not path.is_symlink()]
