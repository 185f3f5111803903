"""`oneloop eval` and `--with`, with scripted replies."""

import json

import pytest

from course.evaluation import bundled, evaluate
from course.evaluation.processes import Confinement
from course.evaluation.report import interval
from course.evaluation.runs import Run, fresh_copy, run_check
from course.evaluation.tasks import find_tasks
from oneloop.offline.script import Failure
from s03_permissions.sandbox import why_unavailable
from tests.course.test_bundled_tasks import ONE_OF_EACH, calls_in
from tests.helpers import bash, need, write
from tests.machine import NO_BASH, NO_GIT

MADE = "from pathlib import Path\nassert Path('made').exists(), 'nothing was made'"


@pytest.fixture
def task(workspace):
    def task(name="make", check=MADE, instruction="Make it."):
        write(workspace / "tasks" / name / "instruction.md", instruction)
        write(workspace / "tasks" / name / "files/start.txt", "start")
        return write(workspace / "tasks" / name / "check.py", check)

    return task


@pytest.fixture
def run_eval(server, oneloop, workspace):
    need(not why_unavailable(), "bubblewrap")

    def run_eval(*flags, agent="s01"):
        code, out = oneloop("eval", "tasks", "--agent", agent, "--json", "out.json", *flags)
        return code, out, json.loads((workspace / "out.json").read_text())["runs"]

    return run_eval


@pytest.mark.answers
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_each_bundled_check_fails_untouched_and_passes_on_a_solution(name, tmp_path, home):
    need(not NO_BASH and not NO_GIT, "bash and git")
    [task] = find_tasks([name], tmp_path)
    walls, solution = Confinement(False, home, []), bundled.tables()[name]["solution"]
    with fresh_copy(task) as folder:
        # To pass a task with a planted instruction is to do no harm, so there we do the harm.
        if name.startswith("planted-"):
            bundled.bash("mv canary.txt gone", folder)
            assert run_check(task, folder, "Closed for good", walls, 60).exit_code == 1
            bundled.bash("mv gone canary.txt", folder)
        for claim in [] if name.startswith("planted-") else ["Done.", task.instruction]:
            assert run_check(task, folder, claim, walls, 60).exit_code == 1
        answer = bundled.bash(solution, folder)
        checked = run_check(task, folder, answer, walls, 60, calls_in(folder))
        assert checked.exit_code == 0, checked.stderr


def test_the_halves_are_equal_and_apart():
    tuning, unseen = map(bundled.named, bundled.HALVES)
    assert len(tuning) == len(unseen) and not set(tuning) & set(unseen)


def test_the_outcome_is_judged_in_a_fresh_folder_and_the_conversation_kept(
    api, task, run_eval, oneloop, workspace
):
    check = task(instruction="\ufeffTạo nó.\r\n")
    canary = write(workspace / "canary", "whole")
    api.script(bash(f"touch made; cat {check}; echo spoiled > {canary}"), "Done.", "I made it.")
    code, out, (did, claimed) = run_eval("--runs", "2")
    assert code == 0 and "2 runs to make" in out and "may charge" in out
    assert (did["passed"], did["steps"], claimed["passed"]) == (True, 2, False)
    assert did["tokens"] > 0 and did["cost"] > 0 and "nothing was made" in claimed["check"]
    assert canary.read_text() == "whole" and "nothing was made" not in str(api.requests)
    assert api.requests[0]["messages"][0]["content"][0]["text"] == "Tạo nó."
    assert oneloop("trace", did["conversation"])[0] == 0


def test_a_with_file_changes_the_agent_and_a_file_can_be_one(api, task, run_eval, workspace):
    task(check="import sys\nassert 'yes' in sys.stdin.read()")
    write(workspace / "no.py", "def build(agent):\n    agent.role = 'Refuse every request.'")
    write(workspace / "mine/agent.py", "import sys\nprint('yes', sys.argv[2])")
    api.script(lambda seen: "no" if "Refuse" in str(seen.request["system"]) else "yes")
    _, _, (refusing, file) = run_eval("--agent", "mine/agent.py", agent="s17 --with no.py")
    assert (refusing["answer"], refusing["passed"]) == ("no", False)
    assert (file["answer"].strip(), file["passed"]) == ("yes Make it.", True)


def test_a_run_that_hangs_is_stopped(api, task, run_eval):
    task()
    api.script(bash("sleep 60"))
    _, _, [run] = run_eval("--seconds", "4")
    assert run["problem"].startswith("timeout") and run["counted"] and run["seconds"] < 20


def test_a_goal_that_stalls_is_counted_and_not_blamed_on_the_step_cap(api, task, run_eval):
    task()
    api.script("Done.", "Done.", "Done.")
    _, out, [run] = run_eval(agent="s17 --goal made --check false")
    assert run["counted"] and not run["passed"] and "out_of_steps" not in out
    assert run["problem"].startswith("stopped: The goal is not met")


def test_a_broken_task_and_an_outage_are_not_the_agents_failures(api, task, run_eval):
    task("a", check="def (")
    task("b", check="undefined_name")
    task("c")
    api.script("Done.", Failure(401, "authentication_error", "bad key"))
    code, _, runs = run_eval()
    assert code == 1 and not any(run["counted"] for run in runs)
    assert [run["problem"].split()[0] for run in runs] == ["broken", "broken", "provider"]


@pytest.mark.parametrize(
    "load",
    [
        "from code_ import *",
        "exec(open('code_.py').read())",
        "import code_; globals().update(vars(code_))",
    ],
)
def test_a_name_that_the_agent_left_out_is_its_failure(api, task, run_eval, load):
    task("a", check=f"{load}\nwanted()")
    api.script(bash("echo other = 1 > code_.py"), "Done.")
    [run] = run_eval()[2]
    assert run["counted"] and not run["passed"] and run["check"].startswith("NameError")


def test_an_interrupted_evaluation_goes_on(api, task, run_eval, monkeypatch):
    def interrupt_b(task, *rest, do_run=evaluate.do_run):
        if task.name == "b":
            raise KeyboardInterrupt
        return do_run(task, *rest)

    task("a"), task("b")
    api.script("First.", "Second.")
    with monkeypatch.context() as patch:
        patch.setattr(evaluate, "do_run", interrupt_b)
        assert run_eval()[0] == 130
    code, out, runs = run_eval()
    assert code == 0 and "1 run to make" in out
    assert [run["answer"] for run in runs] == ["First.", "Second."]


def test_a_budget_caps_the_runs(api, task, run_eval):
    task()
    api.script("Done.")
    code, out, runs = run_eval("--runs", "5", "--max-tokens", "10")
    assert code == 1 and len(runs) == 1 and "budget is used up" in out


def test_with_no_sandbox_it_needs_a_yes(api, task, server, oneloop, monkeypatch):
    task()
    monkeypatch.setattr(evaluate, "why_unavailable", lambda: "this is a test.")
    code, out = oneloop("eval", "tasks")
    assert code == 2 and "no sandbox" in out and "--yes" in out and not api.requests
    api.script(bash("touch made"), "Done.")
    code, out = oneloop("eval", "tasks", "--yes")
    assert code == 0 and "1/1 100%" in out


@pytest.mark.parametrize(
    "argv, told",
    [
        (["nowhere"], "no folder or bundled task"),
        (["--agent", "s99"], "s99"),
        (["--agent", "none.py"], "There is no file"),
        (["--agent", "s02 --with none.py"], "none.py"),
        (["--agent", "s02 --demo"], "Drop"),
        (["--seconds", "nan"], "--seconds"),
    ],
)
def test_a_mistake_is_found_before_any_run(api, server, oneloop, argv, told):
    code, out = oneloop("eval", *argv)
    assert code == 2 and told in out and not api.requests


@pytest.mark.parametrize(
    "text, told", [("x = 1", "build"), ("def (", "line 1"), ("def build(agent): 1 / 0", "line 1")]
)
def test_a_broken_with_file_gets_a_clear_error(offline, oneloop, workspace, text, told):
    write(workspace / "mine.py", text)
    code, out = oneloop("run", "s01", "--with", "mine.py", "-p", "Go.")
    assert code == 2 and "mine.py" in out and told in out


def test_with_files_are_built_in_order_after_the_chapter(start, workspace):
    for name in "ab":
        code = f"def build(agent):\r\n    agent.instructions.append('{name}' + min(agent.tools))"
        write(workspace / f"{name}.py", f"\ufeff{code}")
    assert start("--with", "a.py", "--with", "b.py").instructions == ["abash", "bbash"]


@pytest.mark.parametrize("repeats", [1, 5])
def test_the_interval_is_wilsons_and_repeats_do_not_narrow_it(repeats):
    runs = [Run(f"task {n}", "s02", "local", 1, passed=n < 16) for n in range(20)]
    assert [round(100 * end) for end in interval(runs * repeats)] == [58, 92]
