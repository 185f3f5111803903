import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from oneloop.offline.script import call

ROOT = Path(__file__).resolve().parents[1]
CHAPTERS = sorted(path.parent.name for path in ROOT.glob("s[0-9][0-9]_*/code.py"))
FREE = ["--permission-mode", "bypassPermissions", "--sandbox", "off"]
PNG = bytes.fromhex(  # one grey dot
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636800000082008177cd72b60000000049454e44ae426082"
)
S01 = [sys.executable, str(ROOT / "s01_agent_loop/code.py")]
READY = "\x1b\\[\\?2004h"  # The line editor turns on bracketed paste as it starts to read.
HOSTILE = "</script><img src=x onerror=\"document.title='ran'\"><!-- /*SCRIPT*/ /*TRACE*/"


def enter(child, keys, expected):
    child.send(keys + "\r")
    child.expect_exact(expected)
    child.expect(READY)


def bash(command, **args):
    return call("bash", command=command, **args)


def blocks(messages, kind):
    return [block for message in messages for block in message["content"] if block["type"] == kind]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
    return value


def pid_in(file):
    return int(eventually(lambda: file.exists() and file.read_text().strip()))


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return not state.strip() or state.strip().startswith(b"Z")


def need(found, what):
    """Skip a test when a program is missing. .ci/run installs them all, so there it fails."""
    if not found:
        (pytest.fail if os.environ.get("ONELOOP_TEST_ALL") else pytest.skip)(
            f"this test needs {what}"
        )
    return found


def write_settings(folder, name="settings.json", **data):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude" / name).write_text(json.dumps(data))
    return folder / ".claude" / name


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def todos(*statuses):
    items = [{"content": f"item {n}", "status": status} for n, status in enumerate(statuses)]
    return call("todo_write", todos=items)


def python(script, *args):
    """A real process that can import the course, with pipes to talk through."""
    argv = [sys.executable, "-c", script, *args]
    return subprocess.Popen(
        argv, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def commit(folder, name, text):
    write(folder / name, text)
    for args in ["add", name], ["commit", "-q", "-m", name]:
        subprocess.run(["git", *args], cwd=folder, check=True)


def contents(workspace):
    """`git status` may refresh the index, which changes nothing that it records."""
    paths = [*workspace.rglob("*"), *workspace.parent.iterdir()]
    files = [path for path in paths if path.is_file() and path.name != "index"]
    return {path: path.read_bytes() for path in files if path.suffix != ".sample"}
