"""Running an agent or a check as a process, with a time limit and, if it can be, in the sandbox."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from common.agent import Agent
from common.installed import ROOT
from common.runtime.system.current import SYSTEM
from s01_agent_loop.idea import Ended, wait_for
from s03_permissions.details.mounts import BWRAP, Sandbox, mounts

KEPT = 1_000_000  # bytes from each end of what a process prints


@dataclass(frozen=True)
class Confinement:
    sandbox: bool  # False if this machine has none
    home: Path
    hidden: list[Path]  # the tasks' folders, and so their checks

    def around(self, workspace: Path, shown: list[Path], *options: str) -> list[str]:
        """The words to put before a program, so that it can write only to the workspace."""
        if not self.sandbox:
            return []
        owner = Agent()  # The sandbox takes its folders from an agent.
        owner.workspace, owner.folders.home, owner.folders.user_home = (
            workspace,
            self.home,
            Path.home(),
        )
        owner.folders.readable = [ROOT, Path(sys.prefix), Path(sys.base_prefix), *shown]
        owner.shared(Sandbox).hidden = [path for path in self.hidden if path not in shown]
        temp = Path(tempfile.mkdtemp(dir=workspace.parent))
        return [*BWRAP, *mounts(owner, temp), *options, "--"]


def run_process(
    argv: list[str], folder: Path, env: dict[str, str], stdin: str, seconds: float
) -> Ended:
    with tempfile.TemporaryFile() as file:
        file.write(stdin.encode(errors="replace"))
        file.seek(0)
        pipes = {"stdin": file, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        process = SYSTEM.start(SYSTEM.tied(argv), cwd=folder, env=env, **pipes)
        return wait_for(process, seconds, Event(), KEPT)


def last_line(text: str) -> str:
    return (text.strip().splitlines() or [""])[-1].strip()[:300]
