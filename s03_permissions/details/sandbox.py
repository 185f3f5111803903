"""A boundary that the operating system keeps, whatever a command turns out to do."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from common.agent import Agent
from common.runtime.system.commands import SYSTEM, Process, spawn
from common.types import SetupError
from s01_agent_loop.idea import start_shell
from s03_permissions.details.leaving import IS_OUT, offer_to_leave
from s03_permissions.details.loopback import Loopback
from s03_permissions.details.mounts import BWRAP, CACHE, ENV, Sandbox, mounts
from s03_permissions.details.secret import secret_variables
from s03_permissions.details.settings import Settings
from s03_permissions.details.view import offer_the_view

CACHES = """UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache YARN_CACHE_FOLDER GOCACHE CCACHE_DIR
    PDM_CACHE_DIR COMPOSER_CACHE_DIR"""


def set_up(agent: Agent) -> None:
    about = "run commands in an OS sandbox (default: auto, wherever it works)"
    agent.flags.add_argument("--sandbox", choices=["auto", "on", "off"], default="auto", help=about)
    agent.on_start += [start, offer_to_leave, offer_the_view]
    agent.on_close.append(close)


def start(agent: Agent) -> None:
    wanted, settings = agent.options.sandbox, agent.shared(Settings)
    problem = "--sandbox is off." if wanted == "off" else why_unavailable()
    if problem and wanted == "on":
        raise SetupError(f"--sandbox on cannot start: {problem} Or use --sandbox auto.")
    if (files := settings.setting("sandbox.failIfUnavailable", bool)) and problem:
        raise SetupError(f"{files[0].path} requires a sandbox, but {problem}")
    if problem:
        agent.display.warn(f"Mode: {settings.mode}. Commands have no sandbox: {problem}")
        return
    agent.shared(Sandbox).temp = Path(tempfile.mkdtemp(prefix="oneloop-sandbox-"))
    agent.start_command, settings.sandboxed = start_in_sandbox, True
    network = "with" if settings.network else "without"
    agent.display.note(f"Mode: {settings.mode}. Commands run in a sandbox, {network} network.")


def why_unavailable() -> str:
    if not shutil.which(BWRAP[0]):
        return f"it needs bubblewrap. {SYSTEM.how_to_get('bubblewrap')}"
    trial = [*BWRAP, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    cure = "Allow them: on Ubuntu, see sysctl kernel.apparmor_restrict_unprivileged_userns."
    return f"it needs user namespaces ({done.stderr.strip()}). {cure}" if done.returncode else ""


def start_in_sandbox(agent: Agent, command: str) -> Process:
    sandbox = agent.shared(Sandbox)
    if IS_OUT.get():
        return start_shell(agent, command)

    def run() -> Process:
        assert sandbox.temp
        sandbox.hold_the_place(agent.workspace)
        join = [] if agent.shared(Settings).network else agent.shared(Loopback).join
        network = ["--share-net"] if join or agent.shared(Settings).network else []
        bwrap = [*join, str(shutil.which(BWRAP[0])), *BWRAP[1:], *network]
        argv = [*bwrap, *mounts(agent, sandbox.temp), "--", SYSTEM.find_bash(), "-c", command]
        removed = [word for name in secret_variables(agent) for word in ("-u", name)]
        env = {name: str(CACHE / name.lower()) for name in CACHES.split()} | agent.env
        env["TMPDIR"] = "/tmp"
        sandbox.running.append(spawn([ENV, *removed, *argv], agent.workspace, None, **env))
        return sandbox.running[-1]

    return sandbox.spawner.submit(run).result()


def close(agent: Agent) -> None:
    sandbox = agent.shared(Sandbox)
    sandbox.spawner.shutdown()  # Every command ends with that thread.
    sandbox.running.clear()
    agent.shared(Loopback).close()
    sandbox.tidy()
    if sandbox.temp:
        shutil.rmtree(sandbox.temp / CACHE.name, ignore_errors=True)
    for decoy in sandbox.decoys.values():
        (decoy / ".gitignore").unlink(missing_ok=True)
    for folder in filter(None, [sandbox.temp, *sandbox.decoys.values()]):
        if holds_anything(folder):  # A command may have moved the only copy of a file there.
            agent.display.note(f"What commands left in /tmp is kept in {folder}")
        else:
            shutil.rmtree(folder, ignore_errors=True)


def holds_anything(folder: Path) -> bool:
    """Mount points leave empty folders and empty files behind, which do not count."""
    return any(not path.is_dir() and path.lstat().st_size for path in folder.rglob("*"))
