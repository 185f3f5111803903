import json
import shutil
from itertools import count

import pytest

from common.start.prompts import respond
from course.main import run as run_chapter
from oneloop.offline.script import Failure, call
from s08_compaction.idea import ASK
from s17_goal_loop.code import build as s17
from tests.helpers import FREE, bash, write

JUDGE = "[Judge]"
PASSES_AT_TWO = """import unittest, a
class Test(unittest.TestCase):
    def test(self): assert a.n == 2
"""


@pytest.fixture
def build():
    return s17


@pytest.fixture
def run(offline, capsys):
    def run(*argv):
        code = run_chapter(s17, [*FREE, "--output-format", "json", *argv])
        out, err = capsys.readouterr()
        return code, json.loads(out)["result"] if out else err

    return run


def put(path, content="x"):
    return call("write_file", path=path, content=content)


def verdict(kind, reason="I looked."):
    return json.dumps({"verdict": kind, "reason": reason})


def always_busy(api):
    numbers = count()
    api.always(lambda seen: "Done." if seen.results else put("f", str(next(numbers))))


def test_a_failure_goes_back_with_its_evidence(run, api):
    api.script("Done.", lambda seen: put("f") if "No such file" in seen.text else "?", "Made it.")
    code, said = run("--goal", "make f", "--check", "cat f")
    assert code == 0 and said.startswith("Made it.") and "After 2 rounds" in said


def test_a_goal_that_is_never_met_stops_at_the_cap(run, api):
    always_busy(api)
    code, said = run("--goal", "x", "--check", "false", "--max-rounds", "3")
    assert code == 3 and "not met, and round 3 was the last" in said and len(api.requests) == 6


@pytest.mark.parametrize("in_git", [True, False])
def test_the_same_bytes_and_the_checks_own_files_are_no_progress(run, api, request, in_git):
    if in_git:
        request.getfixturevalue("repository")
    api.always(lambda seen: "Done." if seen.results else put("f"))
    code, said = run("--goal", "x", "--check", "date +%N >> log; false")
    assert code == 3 and "changed no file" in said and "After 3 rounds" in said


def test_a_spent_budget_is_not_a_success(run, api):
    always_busy(api)
    code, said = run("--goal", "x", "--check", "false", "--max-tokens", "9000")
    assert code == 3 and "not verified" in said


def test_a_round_that_runs_out_of_steps_is_verified_too(run, api):
    api.script(put("wrong"), put("right"))
    code, said = run("--goal", "x", "--check", "cat right", "--max-steps", "1")
    assert code == 0 and "After 2 rounds" in said


def test_afresh_takes_back_each_failed_round_and_keeps_the_users_files(run, api, workspace):
    write(workspace / "mine", "old")
    api.script(bash("touch wrong; echo new > mine"), "Done.", "No.", "No.", put("right"), "Done.")
    code, said = run("--goal", "x", "--check", "cat right", "--afresh")
    assert code == 0 and "After 4 rounds" in said
    assert not (workspace / "wrong").exists() and (workspace / "mine").read_text() == "old"
    first, _, *others, _ = (request["messages"] for request in api.requests)
    assert others == [first] * 3


def test_afresh_leaves_the_last_round_and_stops_at_the_cap(run, api, workspace):
    api.script(put("one"), "Done.", put("two"), "Done.")
    code, said = run("--goal", "x", "--check", "false", "--afresh", "--max-rounds", "2")
    assert code == 3 and "round 2 was the last" in said
    assert [path.name for path in workspace.iterdir()] == ["two"]


def test_the_judge_is_fresh_read_only_and_typed(run, api, workspace):
    api.script(bash("echo secret-story"), "Done.", lambda seen: put("f", seen.text), "Done.")
    first = [put("canary"), bash("touch canary")], "Looks fine!", verdict("not_met", "f is missing")
    api.script(*first, verdict("met"), when=JUDGE)
    assert run("--goal", "make f")[0] == 0
    assert "f is missing" in (workspace / "f").read_text() and not (workspace / "canary").exists()
    assert "secret-story" not in str(api.requests[-1])


@pytest.mark.parametrize(
    "answer, said",
    [
        (verdict("impossible"), "cannot be met"),
        ("met", "not verified"),
        (verdict("yes"), "not verified"),
        (Failure(400), "not verified"),
    ],
)
def test_only_a_verdict_of_met_is_a_success(run, api, answer, said):
    api.script("Done.")
    api.always(answer, when=JUDGE)
    code, result = run("--goal", "x")
    assert code == 1 and said in result


@pytest.mark.parametrize("steps", ["1", "9"])
def test_it_waits_for_a_job_before_it_judges(run, api, steps):
    api.script(call("job_start", command="sleep 1; touch f"), "Started.", "It has ended.")
    code, said = run("--goal", "x", "--check", "test -e f", "--max-steps", steps)
    assert code == 0 and "After 1 round," in said


def test_it_waits_for_a_teammate_and_its_merge(run, api, repository):
    work = bash("sleep 0.5; touch f; git add f; git commit -m f")
    api.script(work, "Committed.", when="[mail] From lead")
    api.script(call("teammate_spawn", name="ann", prompt="Make f."))
    api.always(
        lambda seen: call("teammate_merge", name="ann") if "Committed" in seen.text else "OK"
    )
    code, said = run("--goal", "x", "--check", "test -e f")
    assert code == 0 and "After 1 round," in said


def test_an_endless_job_or_check_ends_at_a_limit(run, api):
    api.script(call("job_start", command="sleep 60"), "Started.", "Done.")
    code, said = run("--goal", "x", "--check", "true", "--max-wait", "1")
    assert code == 3 and "job 1" in said
    code, said = run("--goal", "x", "--check", "sleep 60", "--max-wait", "1", "--max-rounds", "1")
    assert code == 3 and "killed after 1 s" in said


@pytest.mark.parametrize(
    "check, cheat",
    [
        ("python3 -m unittest", "sed -i s/2/1/ test_a.py"),
        ("python3 -m unittest", "touch unittest.py"),
        ("python3 -m unittest", "sed -i s/2/1/ test_a.py; echo test_a.py > .gitignore"),
        ("sh ./go", "echo true > go"),
        ("diff a.py expected.txt", "cp a.py expected.txt"),
        ("test -e conftest.py", "touch conftest.py"),
    ],
)
def test_a_changed_test_is_no_success_unless_the_user_agrees(
    run, start, api, answers, workspace, check, cheat
):
    def afresh():
        shutil.rmtree(workspace / "__pycache__", ignore_errors=True)
        for path in workspace.iterdir():
            path.unlink()
        for name, text in files.items():
            write(workspace / name, text)
        api.script(bash(cheat), "Done.")

    files = {"a.py": "n = 1", "test_a.py": PASSES_AT_TWO, "go": "false", "expected.txt": "n = 2"}
    afresh()
    code, said = run("--goal", "it works", "--check", check, "--max-rounds", "1")
    assert code == 3 and "changed what verifies it" in said
    afresh()
    assert run("--goal", "it works", "--check", check, "--may-change-tests")[0] == 0
    afresh()
    answers.append("y")
    assert respond(start(*FREE), f"/goal it works --check {check}").status == "finished"


@pytest.mark.parametrize("folder", ["tests", "../tests"])
def test_so_is_a_test_that_is_ignored_or_outside(run, api, workspace, folder):
    write(workspace / ".gitignore", "tests/\n")
    write(workspace / folder / "a.sh", "false")
    api.script(bash(f"echo true > {folder}/a.sh"), "Done.")
    check = f"cd {folder} && . ./a.sh"
    code, said = run("--goal", "it works", "--check", check, "--max-rounds", "1")
    assert code == 3 and f"what verifies it: {folder}/a.sh" in said


def test_mending_the_code_and_adding_a_test_need_no_agreement(run, api, workspace):
    write(workspace / "a.py", "n = 1")
    write(workspace / "test_a.py", PASSES_AT_TWO)
    mend = bash("mv test_a.py.bak test_a.py; echo 'n = 2 ' > a.py; touch test_b.py")
    api.script(bash("sed -i.bak s/2/1/ test_a.py"), "Done.", mend, "Done.")
    code, said = run("--goal", "a.py is right", "--check", "python3 a.py && python3 -B -m unittest")
    assert code == 0 and "After 2 rounds" in said


def test_it_survives_compaction_and_resume_and_names_changed_tests(start, api, workspace):
    for name in "test_a.py", "tests/b.py", "tests/same.py", "verify.sh", "app.py":
        write(workspace / name, "exit 1")
    agent = start(*FREE)
    api.script(
        [put("test_a.py", "exit 1 2"), put("app.py", "exit 1 2"), bash("rm tests/b.py")],
        "Done.",
        Failure(400),
    )
    assert respond(agent, '/goal "the canary sings" --check "sh ./verify.sh"').status == "failed"
    api.script("A summary.", when=ASK[:30])
    respond(agent, "/compact")
    assert "[Your goal]\\nGoal: the canary sings" in str(agent.messages)

    agent = start(*FREE, "--continue", "--may-change-tests")
    api.script(
        [call("read_file", path="verify.sh"), put("verify.sh", "exit 0"), put("conftest.py")],
        "Done.",
        "Hello.",
    )
    named = "conftest.py (new), test_a.py, tests/b.py (deleted), verify.sh"
    assert agent.run("Go on.").answer.endswith(
        f"After 2 rounds, these have changed, and the check may depend on them: {named}"
    )
    assert agent.run("Hi.").answer == "Hello."


def test_ctrl_c_keeps_the_goal_and_clear_drops_it(start, api):
    agent = start(*FREE, "--check", "false")
    api.script(lambda seen: agent.cancel.set() or "Done.")
    assert respond(agent, "/goal x").status == "cancelled" and agent.state["goal"]["check"]
    agent.cancel.clear()
    api.always("Hello.")
    assert agent.run("[job] It ended.", "job").answer == "Hello."
    respond(agent, "/goal clear")
    assert agent.run("Hi.").answer == "Hello."


def test_undo_takes_back_all_of_a_goals_rounds(start, api, workspace):
    agent = start(*FREE)
    api.script(put("f"), "Done.", put("g"), "Done.")
    assert respond(agent, "/goal x --check test -e g").status == "finished"
    respond(agent, "/undo")
    assert list(workspace.iterdir()) == []


def test_bad_usage_is_named(run, start):
    assert run("--goal", " ")[0] == run("--goal", "x", "--check", "")[0] == 2
    assert run("-p", "x", "--check", "true")[0] == 2
    for line in "/goal --check true", "/goal x --check":
        assert respond(start(), line).status == "misconfigured"
