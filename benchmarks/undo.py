"""What /undo adds to a command in a big repository: s15, which has it, beside s14."""

import subprocess
import sys
from pathlib import Path
from statistics import mean

from benchmarks.runner import ROOT, run
from benchmarks.scripts import repeating
from benchmarks.server import Server
from common.start.workspace import NO_GIT_SETTINGS
from common.types import Block
from oneloop.offline.script import call

FILES, STEPS = 50_000, 21
FLAGS = ["--sandbox", "on", "--permission-mode", "bypassPermissions", "--max-steps", "99"]


def fill(workspace: Path, store: Path) -> None:
    for number in range(FILES):
        file = workspace / f"src/p{number // 1000}/m{number // 20}/f{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {number}\n" * 100)
    subprocess.run(["git", "add", "."], cwd=workspace, env=NO_GIT_SETTINGS, check=True)


def command(step: int) -> Block:
    """Commands that write and commands that only look take turns."""
    file = f"src/p{step}/m{step * 50}/f{step * 1000}.py"
    writes = f"echo more >> {file} && cp {file} new-{step}.py && head -1 {file}"
    return call("bash", command=f"head -1 {file}" if step % 2 else writes)


def step_seconds(server: Server, chapter: str) -> tuple[float, float, float]:
    """The first command, then the mean of the later ones that write, and of those that look."""
    argv = [sys.executable, str(ROOT / chapter / "code.py"), *FLAGS, "-p", "Go."]
    session = run(server, argv, repeating(STEPS, command, "value = "), fill).session
    gaps = [asked - done for done, asked in zip(session.answered, session.asked[1:], strict=False)]
    return gaps[0], mean(gaps[2::2]), mean(gaps[1::2])
