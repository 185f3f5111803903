"""Making .venv and filling it. A run that is cut short is finished by the next one."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from common.installed import PYTHON, ROOT, VENV

WHEELS = ROOT / "wheels"  # only in a folder that `run.py pack` has made
LOG = VENV / "install.log"
UV = "uv>=0.13,<1"
QUICKLY = ["--no-compile", "--retries", "1", "--timeout", "15"]
NO_NETWORK = r"NewConnectionError|ConnectTimeout|ReadTimeout|ProxyError|SSLError"


class Failed(Exception):
    """Its text is one line, with the cure."""


def set_up(*extras: str) -> None:
    """Install the course with these extras from pyproject.toml, unless that has been done."""
    with one_at_a_time():
        install_course(extras)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """A second run waits for the first. SQLite is the standard library's one portable lock."""
    with ExitStack() as holding:
        with suppress(sqlite3.Error):  # Nobody can install into a read-only folder anyway.
            lock = holding.enter_context(closing(sqlite3.connect(ROOT / ".venv.lock", 3600)))
            lock.execute("BEGIN EXCLUSIVE")
        yield


def install_course(extras: tuple[str, ...]) -> None:
    make(VENV)
    project = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)  # The folder may be a copy.
    stamps = VENV / "installed" / hashlib.sha256(project).hexdigest()[:16]
    if all((stamps / name).exists() for name in ("course", *extras)):
        return
    if not stamps.exists():
        shutil.rmtree(stamps.parent, ignore_errors=True)
    install(VENV, ["-e", f".[{','.join(extras)}]" if extras else "."])
    # Python reads this file in the system's encoding, so an accent in the path would break it.
    for link in VENV.glob("[Ll]ib/**/site-packages/_*oneloop.pth"):
        link.unlink()  # uv may have linked it to its cache.
        link.write_text(os.path.relpath(ROOT, link.parent.resolve()), encoding="utf-8")
    stamps.mkdir(parents=True, exist_ok=True)
    for name in ("course", *extras):
        (stamps / name).touch()


def make(venv: Path) -> None:
    if (venv / "pyvenv.cfg").exists() and is_new_enough(venv / PYTHON):
        return
    if not is_new_enough(Path(sys.executable)):
        raise Failed(
            "One Loop needs Python 3.11 or later, and this is {}.{}. ".format(*sys.version_info)
            + "Get a newer one from python.org, and run this with it."
        )
    from venv import EnvBuilder

    EnvBuilder(clear=True, symlinks=os.name != "nt").create(venv)


def is_new_enough(python: Path) -> bool:
    argv = [str(python), "-IS", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    return python.exists() and subprocess.run(argv, capture_output=True).returncode == 0


def install(venv: Path, what: list[str]) -> None:
    python, unfinished = str(venv / PYTHON), venv / "unfinished"
    again = unfinished.exists()  # Then a package may be half there, and look whole.
    pip = [python, "-m", "pip", "install", *QUICKLY, *(["--ignore-installed"] if again else [])]
    uv = [
        python,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        python,
        *(["--reinstall"] if again else []),
    ]
    LOG.write_bytes(b"")
    has_pip = any((venv / PYTHON).parent.glob("pip*"))
    if not (has_pip or step("Making .venv", [python, "-m", "ensurepip", "--default-pip"])):
        raise Failed("This Python comes without pip. On Debian, run: sudo apt install python3-venv")
    unfinished.touch()
    from_wheels = [*pip, "--no-index", "--find-links", str(WHEELS), *what]
    done = (
        (WHEELS.is_dir() and step("Installing the packages in wheels/", from_wheels))
        or (
            step("Fetching uv, a fast installer", [*pip, "--only-binary", "uv", UV])
            and step("Installing the packages", [*uv, "--system-certs", *mirror(python), *what])
        )
        or step("Trying with pip alone", [*pip, *what])  # It knows more of this machine's settings.
    )
    if done or not again:
        unfinished.unlink()
    if not done:
        raise Failed(why_not(LOG.read_text(encoding="utf-8", errors="replace")))


def mirror(python: str) -> list[str]:
    """uv does not read pip's settings, and a school's network may reach only its own index."""
    listed = subprocess.run([python, "-m", "pip", "config", "list"], capture_output=True).stdout
    found = re.search(rb"(?m)^(?::env:|global|install)\.index-url='(.+)'", listed)
    return ["--default-index", found[1].decode()] if found else []


def step(label: str, argv: list[str]) -> bool:
    """Run it with its output in the log, and print a dot for each second that it takes."""
    print(label, end=" ", file=sys.stderr, flush=True)
    with LOG.open("ab") as log:
        env = {**os.environ, "PYTHONUTF8": "1", "UV_HTTP_RETRIES": "1"}
        process = subprocess.Popen(
            argv, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        while process.poll() is None:
            try:
                process.wait(timeout=1)
            except subprocess.TimeoutExpired:
                print(end=".", file=sys.stderr, flush=True)
    finally:
        process.kill()
        print(" done" if process.wait() == 0 else " stopped", file=sys.stderr)
    return process.returncode == 0


def why_not(log: str) -> str:
    if re.search(NO_NETWORK, log):
        return "The packages cannot be downloaded. Check your network or proxy, and run this again."
    last = (re.findall(r"(?m)^ERROR: (.*)", log) or ["no reason was given"])[-1].strip(". \r")
    return f"The install failed: {last}. Read {LOG}, or delete .venv and run this again."
