"""What has changed in the workspace: in one round, and among the files that a check depends on."""

import hashlib
import json
import os
import posixpath
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from common.agent import Agent
from common.formats.stored import fits, read_json
from common.runtime.saved.damage import Unusable
from common.runtime.saved.files import write_text
from common.runtime.system.git import ask_git
from common.services import changes
from common.text import count, shorten
from common.types import Halt, SetupError

TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/"
    r"|(^|[/_.-])(tests?|spec)[_.-][^/]*$|Tests?\.\w+$"
)
SETS_TESTS_UP = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml"
    r"|(site|user)customize\.py|(GNUm|M|m)akefile|package\.json|Cargo\.toml|\w+\.config\.\w+)$"
)
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|sh|rb|go|rs|java|kt|c|cpp|cs|php)$")
MAX_HASHED = 10_000_000  # bytes; a bigger file is known by its size and time
MAX_BASELINE = 200_000_000  # bytes
VERSION = 1


def snapshot(agent: Agent) -> tuple[str, dict[str, str]]:
    """The commit and each file's digest. Writing the same bytes again is no progress."""
    stamps = stamps_of(agent)
    names = (name for name, stamp in stamps.items() if not stamp.ignored)
    return ask_git(agent.workspace, "rev-parse", "HEAD"), digests(agent, names)


def stamps_of(agent: Agent, folder: Path | None = None) -> changes.Snapshot:
    try:
        return changes.snapshot(agent, folder)
    except changes.TooManyFiles as error:
        raise Halt("misconfigured", str(error)) from None


def report(agent: Agent, check: str, rounds_done: int) -> str:
    rounds = count(rounds_done, "round")
    try:
        changed = changed_since_the_start(agent, check)
    except (OSError, SetupError, Halt) as error:
        return f"After {rounds}. Look at the tests yourself: their first state is lost ({error})."
    if not changed:
        also = ", nor any file that the check names" if check else ""
        return f"After {rounds}, no test has changed{also}."
    return (
        f"After {rounds}, these have changed, and the check may depend on them: {listed(changed)}"
    )


def listed(changed: dict[str, str]) -> str:
    return shorten(", ".join(f"{name} {how}".strip() for name, how in changed.items()), 2_000)


def changed_since_the_start(agent: Agent, check: str) -> dict[str, str]:
    """For each name: "(new)", "(deleted)", or "" if the file was edited."""
    before = read_baseline(agent)
    now = depended_on(agent, check) | digests(agent, before)  # A file may be ignored by now.
    return {
        name: "(new)" if name not in before else "(deleted)" if name not in now else ""
        for name in sorted(before.keys() | now.keys())
        if before.get(name) != now.get(name)
    }


def words_in(check: str) -> set[str]:
    words = {posixpath.normpath(word) for word in re.findall(r"[\w./@+-]+", check)}
    return words | {quoted for _, quoted in re.findall(r"""(["'])(.+?)\1""", check)}


def modules_in(check: str) -> set[str]:
    """With `python -m unittest`, a file named unittest.py would run in its place."""
    names = (name.replace(".", "/") for name in re.findall(r"-m +([\w.]+)", check))
    return {name + end for name in names for end in (".py", "/__init__.py", "/__main__.py")}


def depended_on(agent: Agent, check: str) -> dict[str, str]:
    words = words_in(check) | modules_in(check)
    folders = tuple(f"{word}/" for word in words)
    stamps = stamps_of(agent)
    # A folder of tests may be ignored, or outside the workspace. Its code counts all the same.
    for name in [
        *(name for name, stamp in stamps.items() if stamp.ignored),
        *words - stamps.keys(),
    ]:
        if TEST.search(f"{name}/") and os.path.isdir(folder := agent.workspace / name):
            inside = stamps_of(agent, folder.resolve()).items()
            stamps |= {f"{name}/{inner}": stamp._replace(ignored=True) for inner, stamp in inside}
    found = [
        name
        for name, stamp in stamps.items()
        if SETS_TESTS_UP.search(name)
        or (
            (TEST.search(name) or name.startswith(folders))
            and (not stamp.ignored or CODE.search(name))
        )
    ]
    return digests(agent, [*found, *words])


def digests(agent: Agent, names: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(OSError, ValueError):  # A word of the check may be no path at all.
            stamp = changes.stamp_of((agent.workspace / name).stat(), ignored=False)
            if stat.S_ISREG(stamp.mode):
                small = stamp.size <= MAX_HASHED
                found[name] = digest(agent.workspace / name, stamp) if small else str(stamp)
    return found


@lru_cache(maxsize=changes.MAX_PATHS)
def digest(file: Path, stamp: changes.Stamp) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def save_baseline(agent: Agent, check: str) -> None:
    try:
        write_text(
            baseline(agent), json.dumps({"version": VERSION, "files": depended_on(agent, check)})
        )
    except Halt as halt:
        raise Unusable(str(halt)) from None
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
