"""Choosing where tools act, and making copies of the sample project."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common.agent import Agent
from common.types import SetupError

SAMPLE = Path(__file__).with_name("sample_project")
# The user's git settings, such as signing and hooks, have no place in a repository that we make.
NO_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def choose_workspace(named: Path | None, home: Path) -> Path:
    if named is not None:
        folder = named.expanduser().resolve()
        if not folder.is_dir():
            raise SetupError(f"{folder} is not a folder. Create it, or give another --workspace.")
        return folder
    here = Path.cwd().resolve()
    # A first experiment must not be able to rewrite the textbook.
    in_course = any((p / "common/start" / SAMPLE.name).is_dir() for p in (here, *here.parents))
    return playground(home) if in_course else here


def playground(home: Path) -> Path:
    folder = home / "playground"
    last = ".git" if shutil.which("git") else "app.py"  # It comes last, so it says: all is here.
    if not (folder / last).exists():  # A learner may have made the folder, to put settings in.
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            sample = copy_sample(Path(scratch, "new"))
            for path in sorted(sample.iterdir(), key=lambda path: path.name == last):
                if not (folder / path.name).exists():
                    path.rename(folder / path.name)
    return folder


def copy_sample(folder: Path) -> Path:
    """Copy the sample project to `folder`, and make it a repository if there is a git."""
    shutil.copytree(SAMPLE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    if not shutil.which("git"):
        return folder
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= NO_GIT_SETTINGS
    author = ["-c", "user.name=One Loop", "-c", "user.email="]
    for args in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Add the shop"]):
        subprocess.run(["git", *args], cwd=folder, env=env, check=True, capture_output=True)
    return folder


def lend_python(agent: Agent, folder: Path) -> None:
    """The sample project is run with `python3`, which Windows and some others do not have."""
    folder.mkdir(parents=True, exist_ok=True)
    python = shlex.quote(Path(os.path.realpath(sys.executable)).as_posix())
    file, script = folder / "python3", f'#!/bin/sh\nexec {python} "$@"\n'.encode()
    if not file.exists() or file.read_bytes() != script:
        file.write_bytes(script)
    file.chmod(0o755)
    ours = os.path.dirname(sys.executable)  # so that `python` has the course's packages
    agent.env["PATH"] = os.pathsep.join([str(folder), ours, *os.get_exec_path()])
    agent.folders.readable.append(folder)  # so that a sandbox shows it
