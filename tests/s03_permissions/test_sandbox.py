"""The real bubblewrap, against canary files and a loopback server of our own."""

import shutil
import socket
import subprocess
import sys
import tempfile
from threading import Thread

import pytest

from common.runtime import config
from common.runtime.system.current import SYSTEM
from course.main import run as run_chapter
from s03_permissions.code import build as s03
from tests.helpers import ROOT, bash, eventually, write_settings
from tests.s03_permissions.helpers import FREE


def test_ordinary_work_and_commits_go_on(shell, workspace):
    commit = "git add . && git -c user.name=t -c user.email=t@t.invalid commit -qm new"
    results = shell("echo a > new && echo b > /tmp/kept", f"{commit} && git log -1 --format=%s")
    assert results == ["exit=0", "exit=0\nSTDOUT:\nnew"] and (workspace / "new").exists()


def test_tmp_is_private_and_lasts_for_the_run(shell):
    with tempfile.NamedTemporaryFile(dir="/tmp") as ours:
        results = shell("echo b > /tmp/kept", "cat /tmp/kept", f"cat {ours.name}")
    assert results[1].endswith("\nb") and "The sandbox may be the cause" in results[2]


@pytest.mark.parametrize(
    "command",
    [
        "echo x > ../canary",
        "mount -o remount,bind,rw /; echo x > ../canary",
        "echo x >> .git/config",
        "echo x > .git/hooks/canary",
        "echo x > .claude/settings.json",
        "echo x > .claude/canary",
        "echo x > .mcp.json",
        "mv .git canary",
        "mv .claude canary",
    ],
)
def test_writes_stop_at_the_boundary_and_say_why(shell, workspace, tmp_path, command):
    write_settings(workspace)
    (workspace / ".mcp.json").write_text("{}")
    [result] = shell(command)
    assert result.startswith("exit=1") and "The sandbox may be the cause" in result
    assert list(tmp_path.rglob("canary")) == []


def test_settings_that_a_command_creates_are_set_aside(shell, workspace):
    [result] = shell("mkdir .claude; echo {} > .claude/settings.json; echo .. > .git/commondir")
    assert "does not let a command create .claude" in result
    assert not (workspace / ".claude").exists() and not (workspace / ".git/commondir").exists()
    assert len(list(workspace.glob(".claude.blocked-*/settings.json*"))) == 1


def test_credentials_and_saved_state_are_hidden(shell, tmp_path, home):
    (tmp_path / "user/.ssh").mkdir()
    home.mkdir()
    secrets = [tmp_path / "user/.ssh/id", tmp_path / "user/.netrc", config.COURSE_ENV, home / "x"]
    for path in [*secrets, tmp_path / "user/plain"]:
        path.write_text("A=canary")
    *hidden, plain = shell(*(f"cat {path}" for path in secrets), "cat ~/plain")
    assert all("canary" not in result and "The sandbox may" in result for result in hidden)
    assert plain.endswith("canary")


def test_an_ordinary_failure_is_not_blamed_on_the_sandbox(shell):
    assert "sandbox may" not in shell("cat missing")[0]


def test_the_playground_is_writable_though_the_state_around_it_is_hidden(
    shell, start, use, home, monkeypatch
):
    home.mkdir()
    monkeypatch.chdir(ROOT)
    [result] = use(start(*FREE), bash("touch made && ls .."))
    assert (home / "playground/made").exists() and result["content"].endswith("\nplayground")


def test_there_is_no_network_unless_the_settings_allow_it(shell, workspace):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        connect = f"echo hi > /dev/tcp/127.0.0.1/{ours.getsockname()[1]}"
        assert "the network is off" in shell(connect)[0]
        write_settings(workspace, sandbox={"network": {"allowedDomains": ["a.invalid"]}})
        assert "the network is off" in shell(connect)[0]
        write_settings(workspace, sandbox={"network": {"allowedDomains": ["*"]}})
        assert shell(connect) == ["exit=0"]


def test_a_command_outlives_the_thread_that_started_it(shell, start, workspace):
    agent, started = start(*FREE, "--workspace", str(workspace)), []

    def briefly():
        started.append(agent.start_command(agent, "touch up; sleep 0.3; echo alive"))
        eventually((workspace / "up").exists)

    thread = Thread(target=briefly)
    thread.start()
    thread.join()
    assert started[0].communicate()[0] == b"alive\n"


def test_kill_9_of_the_agent_ends_its_command(shell, server, api, workspace):
    def running():
        return subprocess.run(["pgrep", "-fx", "sleep 61.25"], capture_output=True).stdout

    api.script(bash("setsid sleep 61.25 & wait"))
    argv = [sys.executable, ROOT / "s03_permissions/code.py", *FREE, "-p", "Go."]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, cwd=workspace) as process:
        eventually(running)
        process.kill()
    eventually(lambda: not running())


def test_without_bubblewrap_on_refuses_and_auto_says_so_once(offline, api, monkeypatch, capsys):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    assert run_chapter(s03, ["--sandbox", "on", "-p", "Go."]) == 2
    assert SYSTEM.how_to_get("bubblewrap") in capsys.readouterr().err
    api.script([bash("ls"), bash("ls")], "Done.")
    assert run_chapter(s03, ["-p", "Go."]) == 0
    assert capsys.readouterr().err.count("no sandbox") == 1
