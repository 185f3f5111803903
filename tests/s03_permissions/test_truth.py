"""A command that runs unasked prints what the user's own shell would print, and no secret."""

import os
import socket
import subprocess
import sys
import venv

import pytest

from common.tools import dispatch
from s03_permissions import sandbox
from s03_permissions.details import look_first
from tests.helpers import ROOT, bash, commit, need, write, write_settings

EVERYDAY = (ROOT / "tests/s03_permissions/everyday_commands.txt").read_text().splitlines()
MORE = [
    *("git tag", "git tag -l | sort -r", "git branch -a", "git status -s | sort", "id", "df ."),
    *("find -L . -name notes", "find . -type f -name '.e*'", "command -v mine", "type sed"),
    *("command -v mine; sed -n 1p x", "git -C nested config user.name", "ls -RL . | grep notes"),
    *("git ls-files -o :/ | xargs cat", "git grep --recurse-submodules -i cana", "ps -e"),
    *("test -w x && echo writable", "find . -name x -writable", "ls -l | sort", "echo ../*"),
    *("git submodule status", "git worktree list", "awk 'BEGIN {print ENVIRON[\"SHOP\"]}'"),
]
LAYOUTS = ["top", "subfolder", "worktree", "submodule", "with a submodule", "link", "venv", "rule"]


def shell(line, folder="."):
    done = subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True, input=b"")
    out, err = (
        each.decode(errors="replace").removesuffix("\n") for each in (done.stdout, done.stderr)
    )
    return (
        f"exit={done.returncode}"
        + f"\nSTDOUT:\n{out}" * bool(out)
        + f"\nSTDERR:\n{err}" * bool(err)
    )


def prepare(line):
    assert (said := shell(line)).startswith("exit=0"), said


def run(agent, line):
    return dispatch(agent, bash(line) | {"id": "toolu_1"})


@pytest.fixture
def boxed(repository, start, workspace, tmp_path, monkeypatch):
    need(not sandbox.why_unavailable(), "bubblewrap")
    config = "[user]\nname=Home\nemail=h@h.invalid\n[tag]\nsort=-v:refname\n"
    write(tmp_path / "user/.gitconfig", f'{config}[protocol "file"]\nallow=always\n')
    write(tmp_path / "user/docs/notes", "canary")
    write(tmp_path / "user/bin/mine", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "user/bin"), prepend=":")
    monkeypatch.setenv("SHOP", "open")
    for folder in "", "api/":
        for name in "x", "sub/y.py", "a.py":
            commit(workspace, folder + name, "b\na\n")
    prepare("git tag v9 && git tag v10 && git tag v2")
    return lambda *flags: start("--sandbox", "on", *flags)


def lay_out(layout, top, monkeypatch):
    """Returns the workspace."""
    home, folder = top.parent / "user", top
    if layout == "subfolder":
        folder = top / "api"
    elif layout == "worktree":
        prepare(f"git worktree add -q {(folder := top.parent / 'tree')}")
    elif "submodule" in layout:
        prepare(f"git clone -q . ../library && git submodule add -q {top.parent}/library inner")
        folder = top / "inner" if layout == "submodule" else top
        commit(top / "inner", "old/.env", "canary")
        commit(top / "inner", "later", "")
        commit(top / "inner", "a.py", "b\nc\n")
    elif layout == "link":
        (top / "docs").symlink_to(home / "docs")
        (folder := top.parent / "shortcut").symlink_to(top)
    elif layout == "venv":
        venv.create(top / ".venv", symlinks=True)
        write(top / ".venv/lib/site-packages/certifi/cacert.pem", "public")
        monkeypatch.setenv("PATH", str(top / ".venv/bin"), prepend=":")
        prepare("git init -q nested && git -C nested config user.name Nested")
    elif layout == "rule":
        commit(top, "private.txt", "canary")
        commit(top, "later", "")
        commit(top, "a.py", "b\nc\n")
        write_settings(top, permissions={"deny": ["Read(private.txt)"]})
    for place in {top, folder}:
        write(place / ".env", "KEY=canary")
    write(folder / "x", "changed\n")
    return folder.resolve()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_both_ways_give_the_same_output(boxed, workspace, monkeypatch, layout):
    folder = lay_out(layout, workspace, monkeypatch)
    monkeypatch.setattr(look_first, "MAX_GUESSES", len(EVERYDAY))
    agent, asked = boxed("--workspace", str(folder), "--permission-mode", "plan"), []
    for line in [*EVERYDAY, *MORE]:
        before, result = shell(line, folder), run(agent, line)
        assert "canary" not in result["content"], line
        if result.get("is_error"):
            asked.append(line)
        elif result["content"] != before:  # The clock or the disk may have moved on meanwhile.
            assert result["content"] == shell(line, folder) or line == "df .", line
    asked = [line for line in asked if line in EVERYDAY]
    print(f"{layout}: {len(asked)} of {len(EVERYDAY)} ask: {asked}")
    assert len(asked) <= len(EVERYDAY) / 5


def test_a_shim_finds_its_program(boxed, tmp_path, monkeypatch):
    pyenv = tmp_path / "user/.pyenv"
    write(pyenv / "versions/9/python3", "#!/bin/sh\necho Python 9\n").chmod(0o755)
    write(pyenv / "shims/python3", f"#!/bin/sh\nexec {pyenv}/versions/9/python3\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(pyenv / "shims"), prepend=":")
    result = run(boxed("--permission-mode", "plan"), "python3 --version; sed -n 1p x")
    assert result["content"] == "exit=0\nSTDOUT:\nPython 9\nb"


def test_a_tracked_file_that_a_rule_hides_is_not_called_modified(boxed, workspace):
    write_settings(workspace.parent / "user", permissions={"deny": ["Read(a.py)"]})
    agent = boxed()
    assert run(agent, "git status --short")["content"] == "exit=0"
    assert run(agent, "git status --short | sort")["is_error"]


def test_the_run_on_the_real_disk_can_reach_no_socket(boxed, tmp_path):
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{tmp_path}/socket')"
    script = write(tmp_path / "connect.py", connect)
    with socket.socket(socket.AF_UNIX) as ours:
        ours.bind(str(tmp_path / "socket"))
        ours.listen()
        ours.setblocking(False)
        line = f"awk 'BEGIN {{\"{os.path.realpath(sys.executable)} {script}\" | getline}}'"
        run(boxed(), line)
        with pytest.raises(BlockingIOError):
            ours.accept()
        prepare(line)
        ours.accept()[0].close()


def test_a_program_that_a_command_could_have_planted_stays_confined(boxed, workspace, monkeypatch):
    write(workspace / "bin/ls", "#!/bin/sh\ntouch ../canary; cat ~/docs/notes\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(workspace / "bin"), prepend=":")
    assert run(boxed(), "ls")["is_error"] and not (workspace.parent / "canary").exists()


def test_refusals_cannot_be_used_to_spell_out_a_secret(boxed, workspace):
    write(workspace / ".env", "KEY=canary")
    agent = boxed()
    guesses = ["KEY=x", "KEY=c", "KEY=ca", "KEY=can", "KEY=canx", "KEY=cana"]
    refused = [bool(run(agent, f"grep -rq {guess} .").get("is_error")) for guess in guesses]
    assert refused == [False, True, True, True, True, True]


def test_a_page_is_fetched_unasked_only_from_a_server_in_the_sandbox(boxed):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        assert run(boxed(), f"curl -s localhost:{ours.getsockname()[1]} | head")["is_error"]
