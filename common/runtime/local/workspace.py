"""What the notes know of the workspace: its files, and whether anything has changed."""

from common.agent import Agent
from common.changes import Snapshot, Stamp, TooManyFiles, snapshot

MAX_NAMES = 30
TOO_BIG = ".git/too many files to tell"


def look_around(agent: Agent) -> Snapshot:
    """A commit or a new branch is a change too. `git status` rewrites the index, which is not."""
    try:
        found, git = snapshot(agent), agent.workspace / ".git"
        in_git = snapshot(agent, git) if git.is_dir() else {}
    except TooManyFiles:
        return {TOO_BIG: Stamp(0, 0, (0, 0), 0, ignored=True)}
    files = {name: stamp for name, stamp in in_git.items() if not stamp.is_folder}
    return found | {f".git/{name}": stamp for name, stamp in files.items() if name != "index"}


def files_in(paths: Snapshot) -> list[str]:
    """The files, less those in a hidden folder such as .git. The shallowest come first."""
    files = (name for name, stamp in paths.items() if not stamp.is_folder)
    shown = (name for name in files if not (name.startswith(".") and "/" in name))
    return sorted(shown, key=lambda name: (name.count("/"), name))


def listing(paths: Snapshot) -> str:
    names = [name for name in files_in(paths) if not name.startswith(".")]
    more = ", and more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more or "none"
