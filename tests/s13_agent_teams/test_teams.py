import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pexpect
import pytest

from course.main import run as run_chapter
from oneloop.offline.script import Failure, call
from s10_task_graph.details.drawing import draw
from s10_task_graph.idea import board_of
from s13_agent_teams.code import build as s13
from s13_agent_teams.details import limits, team
from s13_agent_teams.details.team import Team
from s13_agent_teams.details.tools import roster
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import send
from tests.helpers import FREE, ROOT, bash, commit, eventually, has_ended, pid_in, write_settings

S13 = [sys.executable, str(ROOT / "s13_agent_teams/code.py")]
THEIRS = "[mail] From lead"
WRITE = call("write_file", path="canary", content="x")
pytestmark = pytest.mark.usefixtures("repository")


@pytest.fixture
def build():
    return s13


@pytest.fixture
def lead(start):
    return start(*FREE)


def spawn(name="ann", **args):
    return call("teammate_spawn", name=name, prompt=f"Work, {name}.", **args)


def task(id, *needs):
    return call("task_create", id=id, subject="x", blocked_by=list(needs))


def report(seen):
    return "\n".join(seen.results) or seen.text


def heard(lead):
    """All that the lead has been told, once the team is at rest."""
    eventually(lambda: not lead.inbox.expected())
    return str(lead.messages) + "".join(notice.text for notice in lead.inbox.drain())


def test_two_senders_of_100_while_the_reader_drains(lead):
    def send_all(name):
        for number in range(100):
            send(lead.child(name), "lead", str(number))

    got = []
    with ThreadPoolExecutor() as pool:
        sending = [pool.submit(send_all, name) for name in "ab"]
        eventually(lambda: got.extend(n.text for n in lead.inbox.drain()) or len(got) >= 200)
    assert [future.result() for future in sending] == [None, None] and len(got) == 200
    for name in "ab":
        wanted = [f"[mail] From {name}: {number}" for number in range(100)]
        assert [text for text in got if text in wanted] == wanted


def test_mail_that_was_not_saved_in_the_history_comes_again(start, use, api):
    use(lead := start(), bash("pwd"))
    send(lead.child("ann"), "lead", "read")
    use(lead, bash("pwd"))
    for text in "taken", "waiting":
        send(lead.child("ann"), "lead", text)
    lead.inbox.take()
    api.script(report)
    answer = start("--continue").run("Go on.").answer
    assert answer == "Go on.\n[mail] From ann: taken\n[mail] From ann: waiting"


def test_p_waits_for_a_team_whose_tasks_build_on_each_other(offline, api, workspace, capsys):
    def work(seen):
        if not (found := re.search(r"Your task is (\w)", seen.text)):
            return report(seen)
        done = call("task_update", id=found[1], status="completed")
        make = "echo x > one" if found[1] == "1" else "cp one two"
        return [bash(make), done, bash("git add . && git commit -m x"), done]

    def lead(seen):
        finished = "2 is completed" in seen.text
        return [call("teammate_merge", name=n) for n in ("ann", "bob")] if finished else "Noted."

    api.always(work, when=THEIRS)
    api.always(lead)
    api.script([spawn("ann"), spawn("bob")], [task("1"), task("2", "1")])
    assert run_chapter(s13, [*FREE, "-p", "Go."]) == 0
    assert (workspace / "two").read_text() == "x\n"
    assert capsys.readouterr().err.count("ERROR: RuntimeError: commit or remove") == 2


def test_a_task_gets_the_commits_of_another_teammate(lead, use, api):
    api.always(report, when=THEIRS)
    use(lead, spawn("ann"))
    heard(lead)
    board = board_of(lead.child("ann"))
    commit(Worktree(lead, "ann").folder, "made", "x")
    use(lead, task("1"), task("2", "1"), call("teammate_shutdown", name="ann"))
    assert "kept in" in heard(lead)
    board.claim("1")
    board.update("1", "completed")
    use(lead, spawn("bob"))
    assert "I still hold 2" in heard(lead) and "bob: idle, holds 2" in roster(lead)
    assert (Worktree(lead, "bob").folder / "made").exists()


def test_the_plan_gate_holds_until_approval_and_either_verdict_wakes(lead, use, api):
    submit = call("plan_submit", plan="Write it.")
    attempts = [WRITE, bash("touch canary"), submit]
    api.script(attempts, report, attempts, report, WRITE, report, when=THEIRS)
    use(lead, spawn(require_plan=True))
    canary = Worktree(lead, "ann").folder / "canary"
    for approve in False, True:
        assert "has not approved" in heard(lead) and not canary.exists()
        use(lead, call("plan_review", name="ann", approve=approve))
    assert "Wrote 1 line" in heard(lead) and canary.exists()
    assert use(lead, call("plan_review", name="ann", approve=True))[0]["is_error"]


def test_the_projects_rules_hold_in_a_worktree_and_the_users_tree_is_off_limits(
    start, use, api, workspace
):
    write_settings(workspace, permissions={"deny": ["Read(./a)", "Edit(/canary)"]})
    outside = call("write_file", path=str(workspace / "b"), content="x")
    api.script([call("read_file", path="a"), WRITE, outside, spawn("bob")], report, when=THEIRS)
    use(lead := start(*FREE), spawn())
    said = heard(lead)
    assert said.count("denies it") == 2 and "only inside" in said and "no tool named" in said
    assert not (workspace / "b").exists()


@pytest.mark.parametrize("fault", ["api", "bug"])
def test_a_teammate_that_fails_releases_its_task(lead, use, api, fault):
    def bug(agent, inner, messages):
        return 1 / 0 if agent.turn.origin == "task" and fault == "bug" else inner(messages)

    lead.around_model.append(bug)
    api.script("Ready.", Failure(402), when=THEIRS)
    use(lead, task("1"), spawn())
    assert "The task 1 is free again" in heard(lead) and "1 [ready]" in draw(board_of(lead))
    assert "not at work" in use(lead, call("send_message", to="ann", text="x"))[0]["content"]


def test_a_task_that_was_given_back_is_not_taken_again(lead, use, api):
    api.script("Ready.", call("task_update", id="1", status="pending"), "Not me.", when=THEIRS)
    use(lead, task("1"), spawn())
    assert "Not me." in heard(lead) and "1 [ready]" in draw(board_of(lead))


def test_shutdown_waits_for_the_turn_and_names_the_work_that_is_kept(lead, use, api):
    asked = Event()
    api.script(lambda seen: asked.wait(30) and WRITE, "Written.", when=THEIRS)
    use(lead, spawn(), call("teammate_shutdown", name="ann"))
    asked.set()
    folder = Worktree(lead, "ann").folder
    assert f"kept in {folder}" in heard(lead) and (folder / "canary").exists()


def test_ctrl_c_stops_everyone_and_wakes_nobody(lead, use, api, tmp_path):
    api.script(bash(f"echo $$ > {tmp_path}/pid; sleep 60"), when=f"{THEIRS}: Work, ann")
    api.always("Idle.", when=THEIRS)
    use(lead, spawn("ann"), spawn("bob"))
    pid = pid_in(tmp_path / "pid")
    eventually(lambda: lead.inbox.expected() == ["ann"])
    lead.inbox.drain()
    lead.cancel.set()
    eventually(lambda: not lead.shared(Team).active())
    assert has_ended(pid) and not lead.inbox
    lead.cancel.clear()
    use(lead, spawn("ann"))
    assert heard(lead).count("I have stopped. Interrupted.") == 2 and "ann: idle" in roster(lead)


def test_the_teams_size_and_steps_are_capped(lead, use, api, monkeypatch):
    monkeypatch.setattr(team, "MAX_TEAMMATES", 2)
    monkeypatch.setattr(limits, "MAX_STEPS", 5)
    spawned = Event()
    api.always(lambda seen: spawned.wait(30) and bash("pwd"), when=THEIRS)
    assert "at most 2" in use(lead, spawn("a"), spawn("b"), spawn("c"))[2]["content"]
    spawned.set()
    assert heard(lead).count("all of its 5 steps") == 2 and lead.model.usage.calls == 2 + 5


@pytest.mark.parametrize("name", ["lead", "../x", "Ann", "-f"])
def test_a_bad_name_is_refused(lead, use, name):
    assert use(lead, spawn(name))[0]["is_error"] and not (lead.folders.store / "worktrees").exists()


@pytest.mark.parametrize("setup", ["true", "git init -q"])
def test_outside_a_repository_spawning_explains_what_is_needed(start, use, tmp_path, setup):
    subprocess.run(setup.split(), cwd=tmp_path / "user", check=True)
    lead = start(*FREE, "--workspace", str(tmp_path / "user"))
    assert "git init" in use(lead, spawn())[0]["content"]


def test_questions_come_one_at_a_time_by_name_and_ctrl_c_at_the_prompt_stops_all(
    server, api, tmp_path
):
    write_settings(tmp_path / "user", permissions={"allow": ["teammate_spawn"]})
    api.always(lambda seen: f"Got {seen.result[-3:]}" if seen.results else WRITE, when=THEIRS)
    api.always(lambda seen: "All heard." if str(seen.request).count(": Got") == 2 else "Noted.")
    api.script([spawn("ann"), spawn("bob")])
    screen = pexpect.spawn(S13[0], S13[1:], encoding="utf-8", timeout=30)
    screen.delaybeforesend = 0.3
    screen.expect("Ctrl-D quits")
    screen.send("Go.\r")
    for _ in range(2):
        screen.expect(r"(ann|bob) needs your approval")
        name = screen.match[1]
        screen.expect("Allow?")
        screen.send(f"not {name}\r")
    screen.expect("All heard.")
    screen.expect("model call")
    screen.sendintr()
    for _ in range(2):
        screen.expect("I have stopped. Interrupted.")
    screen.close(force=True)
    assert all(f"From {name}: Got {name}" in str(api.requests) for name in ("ann", "bob"))
