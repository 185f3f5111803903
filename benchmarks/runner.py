"""Running an agent as a real process, in a fresh project, against the loopback server."""

import os
import pty
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.server import Request, Script, Server, Session
from common.start.launch import store_for
from common.start.workspace import copy_sample
from common.types import Block

ROOT = Path(__file__).resolve().parents[1]
MODEL = "claude-sonnet-5-6"
S01 = [sys.executable, str(ROOT / "s01_agent_loop/code.py")]
S17 = [sys.executable, str(ROOT / "s17_goal_loop/code.py")]
S17_TURN = [*S17, "--sandbox", "off", "--max-steps", "10000", "-p", "Go."]
BARE_TURN = [sys.executable, str(ROOT / "benchmarks/bare_loop.py")]
BARE_CHAT_TURN = [sys.executable, str(ROOT / "benchmarks/bare_chat_loop.py")]
READING = b"\x1b[?2004h"  # A line editor turns on bracketed paste as it starts to read.

Fill = Callable[[Path, Path], None]  # puts things into the workspace and the state folder


@dataclass
class Run:
    session: Session
    megabytes: float  # peak resident memory, up to the last request

    @property
    def step_seconds(self) -> float:
        """The mean time from a reply to the next request: all that is not the model's."""
        gaps = zip(self.session.answered, self.session.asked[1:], strict=False)
        return sum(asked - answered for answered, asked in gaps) / (len(self.session.asked) - 1)


@contextmanager
def project(server: Server, fill: Fill | None = None) -> Iterator[tuple[Path, dict[str, str]]]:
    """A workspace, and an environment that holds nothing of the user's."""
    with tempfile.TemporaryDirectory(prefix="oneloop-") as scratch:
        home = Path(scratch).resolve()
        workspace = copy_sample(home / "shop")
        if fill:
            fill(workspace, store_for(workspace, home / ".oneloop"))
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm", "LANG": "C.UTF-8"}
        # The environment outranks .env, so no request can go anywhere else.
        env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "none", "MODEL_ID": MODEL}
        env |= {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "none"}
        env |= {"ONELOOP_PROVIDER": "anthropic"}
        env |= {"ONELOOP_HOME": str(home / ".oneloop"), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        env |= {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"}
        yield workspace, env


def run(server: Server, argv: Sequence[str], script: Script, fill: Fill | None = None) -> Run:
    def watched(request: Request) -> list[Block]:
        # Not getrusage, whose figure for a child starts from the size of this process.
        status = Path(f"/proc/{process.pid}/status").read_text()
        result.megabytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
        return script(request)

    result = Run(Session(watched), 0)
    server.session = result.session
    with project(server, fill) as (workspace, env), tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            argv, cwd=workspace, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        if process.wait():
            log.seek(0)
            raise RuntimeError(f"{argv} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    return result


def seconds_to_prompt(server: Server, argv: Sequence[str]) -> float:
    """On a pseudo-terminal, from the launch until the program reads keys."""
    ours, theirs = pty.openpty()
    with project(server) as (workspace, env), open(ours, "rb", buffering=0) as screen:
        began, shown = time.perf_counter(), b""
        with subprocess.Popen(
            argv, cwd=workspace, env=env, stdin=theirs, stdout=theirs, stderr=theirs
        ) as process:
            os.close(theirs)  # So that reading fails if the program ends.
            while READING not in shown:
                shown += screen.read(4096)
            seconds = time.perf_counter() - began
            process.kill()
    return seconds


def seconds_to_import(server: Server) -> float:
    """The statement alone, without Python's own start."""
    code = "import time; t = time.perf_counter(); import anthropic; print(time.perf_counter() - t)"
    with project(server) as (_, env):
        return float(subprocess.check_output([sys.executable, "-c", code], env=env))
