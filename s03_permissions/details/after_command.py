"""After a command in the sandbox: closing the gaps that mounts leave, and explaining a failure."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from common.agent import Agent
from common.services.permissions.protected import secret_paths
from common.services.permissions.settings import Settings
from common.text import text_of
from common.tools import Call, with_text
from common.types import Output
from s03_permissions.details.mounts import Sandbox

SYMPTOMS = re.compile(
    "read-only file system|resource busy|permission denied|operation not permitted|unreachable"
    "|connection refused|couldn't connect|could not resolve|name resolution|name or service",
    re.I,
)
NOTE = (
    "[The sandbox may be the cause: commands can write only to the workspace and a private /tmp, "
    "less its settings, git's config and hooks, and what the rules deny; credentials and "
    "secret variables are hidden; the network is {}. "
    "If it needs more, send it again with outside_sandbox, and the user is asked.]"
)
SET_ASIDE = "[The sandbox does not let a command create {}. It is now {}.]"
HALF_DONE = re.compile(
    r"(?m)^(error|fatal|warning): (unable to|cannot) (unlink|rmdir|create (file|symlink|directory))"
    r".*: (Read-only file system|Device or resource busy)"
)
UNFINISHED = (
    "[This FAILED, whatever its exit code: the sandbox kept git from changing a guarded file, so "
    "git's work is only half done. Commit nothing yet. Look at `git status`, and finish it with "
    "outside_sandbox, as by `git restore` on those paths.]"
)


def guard(agent: Agent, paths: list[Path], command: str = "") -> Callable[[], list[str]]:
    """A mount cannot guard a symlink, or a file that does not exist yet. So look afterwards."""
    sandbox, settings = agent.shared(Sandbox), agent.workspace / ".claude"
    if not settings.is_symlink():  # Then it is mounted, and only the user can have changed it.
        paths = [path for path in paths if not path.is_relative_to(settings)]
    before = {path: identity(path) for path in paths} if is_sandboxed(agent) else {}

    def sweep() -> list[str]:
        notes = []
        for path, was in before.items():
            with suppress(FileNotFoundError):  # Another command's sweep came first.
                if identity(path) in (was, None):
                    continue
                if path.name == ".mcp.json" and path.name not in command:  # The user's, perhaps.
                    agent.display.warn(f"  {path.name} is new. It does nothing until you trust it.")
                else:
                    notes.append(set_aside(path))
        in_decoy = sandbox.decoys[settings].iterdir() if settings in sandbox.decoys else ()
        if made := [path for path in in_decoy if path.name != ".gitignore"]:
            (aside := blocked_name(settings)).mkdir()
            for path in made:
                shutil.move(path, aside)
            notes.append(SET_ASIDE.format(settings.name, aside.name))
        with suppress(RuntimeError):  # The program is closing, and tidies up itself.
            sandbox.spawner.submit(sandbox.tidy).result()
        for note in notes:
            agent.display.warn(f"  {note}")
        return notes

    return sweep


def is_sandboxed(agent: Agent) -> bool:
    return bool(agent.shared(Sandbox).temp) and agent.options.sandbox != "off"


def explain(agent: Agent, call: Call, output: Output, notes: list[str]) -> Output:
    """`notes` say what was set aside after the command."""
    printed = text_of(output["content"])
    if HALF_DONE.search(printed) or (notes and re.search(r"\bgit ", call.effect.target)):
        agent.display.warn("  The sandbox stopped git half-way. Look at `git status`.")
        output["is_error"] = True  # git itself may have exited with 0.
        notes.append(UNFINISHED)
    elif looks_like_our_doing(agent, printed):
        agent.display.warn("  The sandbox may have caused this failure (see --sandbox).")
        notes.append(NOTE.format("on" if agent.shared(Settings).network else "off"))
    return with_text(output, "\n".join(notes))


def identity(path: Path) -> str | None:
    return os.readlink(path) if path.is_symlink() else "there" if path.exists() else None


def set_aside(path: Path) -> str:
    return SET_ASIDE.format(path.name, path.rename(blocked_name(path)).name)


def blocked_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.blocked-{os.urandom(2).hex()}")


def looks_like_our_doing(agent: Agent, result: str) -> bool:
    if result.startswith("exit=0") and "\nSTDERR:\n" not in result:
        return False
    hidden = [str(path) for path in secret_paths(agent)] + ["/tmp/", "/run/"]
    missing = [line for line in result.splitlines() if "No such file" in line]
    return bool(SYMPTOMS.search(result)) or any(p in line for p in hidden for line in missing)
