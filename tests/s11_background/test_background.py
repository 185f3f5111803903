import json
import subprocess
import sys

import pexpect
import pytest

from course.main import run as run_chapter
from oneloop.offline.script import call
from s03_permissions.sandbox import why_unavailable
from s11_background.code import build as s11
from s11_background.details import log
from s11_background.idea import MAX_RUNNING, Jobs
from tests.helpers import FREE, ROOT, eventually, has_ended, need, pid_in, write, write_settings
from tests.machine import posix

UNASKED = ["--permission-mode", "bypassPermissions"]
S11 = [sys.executable, str(ROOT / "s11_background/code.py")]
UNTIL_GO = "while [ ! -e go ]; do sleep 0.02; done"


@pytest.fixture
def build():
    return s11


def job(command):
    return call("job_start", command=command)


def finish(agent, id=1):
    assert agent.shared(Jobs)[id].over.wait(30)


def test_a_job_passes_the_gate_as_a_command(start, use, workspace):
    write_settings(workspace, permissions={"deny": ["Bash(touch *)"]})
    assert "denies it" in use(start(*UNASKED), job("touch canary"))[0]["content"]
    assert "approval" in use(start(), job("mkdir canary"))[0]["content"]


def test_a_job_stays_in_the_sandbox_after_its_call_is_over(start, use, workspace, home):
    need(not why_unavailable(), "bubblewrap")
    subprocess.run(["git", "init", "-q"], check=True)
    write(
        workspace / "plant", f"touch {home}/canary; echo . > .git/commondir; mkdir .git/modules/x"
    )
    use(agent := start(*UNASKED), job(f"{UNTIL_GO}; sh plant"))
    (workspace / "go").touch()
    finish(agent)
    for path in home / "canary", workspace / ".git/commondir", workspace / ".git/modules/x":
        assert not path.exists()
    assert list((workspace / ".git").glob("commondir.blocked-*"))


@pytest.mark.parametrize("command, code", [("echo fine", 0), ("no-such-program", 127)])
def test_a_job_that_ends_after_the_turn_leaves_one_notice(start, use, workspace, command, code):
    use(agent := start(*FREE), job(f"{UNTIL_GO}; {command}"))
    assert not agent.inbox and agent.inbox.expected() == ["job 1"]
    (workspace / "go").touch()
    finish(agent)
    notice = agent.inbox.take()
    assert f"exit={code}" in notice.text and ("fine" in notice.text or "not found" in notice.text)
    assert not agent.inbox and not agent.inbox.expected()


def test_a_job_that_ends_during_the_turn_follows_the_results(start, api):
    agent = start(*FREE)
    api.script(job("true"), lambda _: finish(agent) or call("glob", pattern="*"), "Done.")
    agent.run("Go.")
    assert str(agent.messages).count("Job 1 ended") == 1 and not agent.inbox


def test_a_job_that_cannot_start_is_an_error_and_nothing_waits_for_it(start, use):
    agent = start(*FREE)
    assert use(agent, job("echo \0"))[0]["is_error"]
    assert not agent.shared(Jobs) and not agent.inbox.expected()


def test_stopping_kills_the_whole_group_and_ctrl_c_does_not(start, use, workspace):
    use(agent := start(*FREE), job("sleep 60 & echo $! > pid; wait"))
    pid = pid_in(workspace / "pid")
    agent.cancel.set()
    assert not agent.shared(Jobs)[1].over.wait(0.3)
    agent.cancel.clear()
    results = use(agent, call("job_stop", id=1), call("job_stop", id=1), call("job_stop", id=2))
    assert "was stopped" in results[1]["content"] and results[2]["is_error"]
    assert eventually(lambda: has_ended(pid)) and str(agent.messages).count("[job] Job 1") == 1


def test_output_is_read_in_pieces_from_a_capped_log(start, use, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 200_000)
    use(agent := start(*FREE), job("yes é | head -n 500000; echo the end"))
    finish(agent)
    assert agent.shared(Jobs)[1].log.path.stat().st_size <= 200_000
    pieces = [use(agent, call("job_output", id=1))[0]["content"] for _ in range(10)]
    assert "no longer kept" in pieces[0] and "more bytes" in pieces[0]
    assert "".join(pieces).count("\nthe end\n") == 1 and "no new output" in pieces[-1]
    assert "\ufffd" not in "".join(pieces[1:])


def test_the_number_of_jobs_is_capped(start, use):
    results = use(start(*FREE), *[job("sleep 60")] * (MAX_RUNNING + 1))
    assert [result.get("is_error") for result in results] == [None] * MAX_RUNNING + [True]


def test_after_a_restart_the_model_is_told_and_ids_go_on(start, use):
    use(start(*FREE), job("sleep 60"))
    agent = start(*FREE, "--continue")
    assert "none of your jobs" in str(agent.messages[-1])
    assert use(agent, job("true"))[0]["content"] == "Job 2 is running."


def test_p_waits_for_a_job(offline, api, capsys):
    api.script(job("sleep 0.5; echo $((6 * 7))"), "Started.", lambda seen: seen.text[-2:])
    assert run_chapter(s11, [*FREE, "-p", "Go."]) == 0
    assert capsys.readouterr().out == "42\n"


def test_p_stops_waiting_at_its_limit(offline, api, workspace, capsys):
    api.script(job("echo $$ > pid; sleep 60"), "Started.")
    assert run_chapter(s11, [*FREE, "-p", "Go.", "--max-wait", "1", "--output-format", "json"]) == 3
    out, err = capsys.readouterr()
    assert json.loads(out)["is_error"] and "Stopped waiting for job 1" in err
    assert has_ended(pid_in(workspace / "pid"))


@pytest.mark.parametrize("number, sandbox", [(15, "off"), (9, "on")])
@posix
def test_no_job_outlives_the_program(server, api, workspace, number, sandbox):
    need(sandbox == "off" or not why_unavailable(), "bubblewrap")
    api.script(job(f"touch started; exec -a {workspace}/sleeper sleep 60"), "Started.")

    def is_running():
        return not subprocess.run(["pgrep", "-f", f"^{workspace}/sleeper"]).returncode

    flags = [*UNASKED, "--sandbox", sandbox, "-p", "Go."]
    with subprocess.Popen([*S11, *flags], stdin=subprocess.DEVNULL) as program:
        eventually(lambda: not api.unplayed() and is_running())
        program.send_signal(number)
    assert eventually(lambda: not is_running())


def test_a_notice_wakes_the_agent_and_keeps_what_was_typed(server, api, workspace):
    api.script(job(UNTIL_GO), "Started.", "Woken.", lambda seen: f"Heard {seen.text}!")
    screen = pexpect.spawn(S11[0], [*S11[1:], *FREE], encoding="utf-8", timeout=30)
    screen.expect("Ctrl-D quits")
    screen.send("Go.\r")
    screen.expect("model calls")
    screen.send("half a")
    screen.expect("half")
    (workspace / "go").touch()
    screen.expect("Woken.")
    screen.expect("half")
    screen.send(" thought\r")
    screen.expect("Heard half a thought!")
    screen.close(force=True)
