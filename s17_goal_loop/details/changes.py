"""What has changed in the workspace: in one round, and among the files that a check depends on."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from common.agent import Agent
from common.runtime.formats.stored import fits, read_json
from common.runtime.saved.damage import Unusable
from common.runtime.saved.files import write_text
from common.text import count
from common.types import SetupError
from s02_tool_use.details.search import walk
from s13_agent_teams.details.git import look

# Tests, and the files that say how tests are run.
CHECKING = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures)/|(^|[/_.-])(tests?|spec)[_.-][^/]*$"
    r"|Tests?\.\w+$|(^|/)(conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|Makefile"
    r"|package\.json|Cargo\.toml|\.gitignore|\w+\.config\.\w+)$"
)
MAX_HASHED = 10_000_000  # bytes; a bigger file is known by its size and time
MAX_NAMED = 30
MAX_BASELINE = 200_000_000  # bytes
VERSION = 1


def snapshot(agent: Agent) -> tuple[str, dict[str, str]]:
    """The commit and each file's digest. Writing the same bytes again is no progress."""
    return look(agent.workspace, "rev-parse", "HEAD").stdout, digests(agent, files(agent))


def report(agent: Agent, check: str, rounds_done: int) -> str:
    """A check that the agent rewrote proves little, so the user must hear of it."""
    rounds = count(rounds_done, "round")
    try:
        before = read_baseline(agent)
    except (OSError, SetupError) as error:
        return f"After {rounds}. Look at the tests yourself: their first state is lost ({error})."
    now = depended_on(agent, check)
    changed = [
        name + (" (new)" if name not in before else " (deleted)" if name not in now else "")
        for name in sorted(before.keys() | now.keys())
        if before.get(name) != now.get(name)
    ]
    if not changed:
        also = ", nor any file that the check names" if check else ""
        return f"After {rounds}, no test has changed{also}."
    more = f" and {len(changed) - MAX_NAMED} more" if len(changed) > MAX_NAMED else ""
    names = ", ".join(changed[:MAX_NAMED]) + more
    return f"After {rounds}, these have changed, and the check may depend on them: {names}"


def depended_on(agent: Agent, check: str) -> dict[str, str]:
    words = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", check)}
    words |= {quoted for _, quoted in re.findall(r"""(["'])(.+?)\1""", check)}
    folders = tuple(f"{word}/" for word in words)
    found = [name for name in files(agent) if CHECKING.search(name) or name.startswith(folders)]
    return digests(agent, [*found, *words])


def files(agent: Agent) -> list[str]:
    listed = look(agent.workspace, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed.stdout:
        return [name for name in listed.stdout.split("\0") if "__pycache__" not in name]
    paths = []
    with suppress(InterruptedError):  # The turn sees the same Ctrl-C, and ends.
        for path in walk(agent, agent.workspace, ["**"]):
            paths.append(path.relative_to(agent.workspace).as_posix())
    return paths


def digests(agent: Agent, names: list[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(OSError, ValueError):  # A word of the check may be no path at all.
            about = (agent.workspace / name).lstat()
            if stat.S_ISREG(about.st_mode):
                version = f"{about.st_ino} {about.st_size} {about.st_mode} {about.st_ctime_ns}"
                small = about.st_size <= MAX_HASHED
                found[name] = digest(agent.workspace / name, version) if small else version
    return found


@lru_cache(maxsize=200_000)
def digest(file: Path, version: str) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def save_baseline(agent: Agent, check: str) -> None:
    data = {"version": VERSION, "files": depended_on(agent, check)}
    try:
        write_text(baseline(agent), json.dumps(data))
    except OSError as error:
        cure = "Check the disk, and move away whatever is in its place."
        raise Unusable(f"Cannot write {baseline(agent)} ({error}). {cure}") from error


def read_baseline(agent: Agent) -> dict[str, str]:
    data = read_json(baseline(agent), MAX_BASELINE)
    if data.get("version") != VERSION or not fits(data.get("files"), dict[str, str]):
        raise Unusable(f"{baseline(agent)} is missing, damaged, or from a newer One Loop")
    return dict(data["files"])


def drop_goal(agent: Agent) -> None:
    agent.state.pop("goal", None)
    agent.conversation.save()
    with suppress(OSError):
        baseline(agent).unlink()


def baseline(agent: Agent) -> Path:
    return agent.folders.store / "goals" / f"{agent.conversation.id}.json"
