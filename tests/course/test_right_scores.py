"""Wrong work never passes, right work never fails, and a provider's failure is not counted."""

import json
import subprocess
import time

import pytest

from course.evaluation import evaluate, processes
from course.evaluation.processes import Confinement
from course.evaluation.report import comparison, interval
from course.evaluation.runs import Run, fresh_copy, run_check
from course.evaluation.tasks import find_tasks
from oneloop.offline.script import Failure, call
from tests.course.test_evaluation import run_eval as run_eval
from tests.course.test_evaluation import task as task
from tests.helpers import ROOT, bash, need, write
from tests.machine import posix

pytestmark = pytest.mark.slow  # Each run starts an agent as a process.
BYPASS = "s03 --permission-mode bypassPermissions"
SDK_AGENT = """import anthropic, sys
messages = [{"role": "user", "content": sys.argv[2]}]
tools = [{"name": "look", "input_schema": {"type": "object"}}]
client = anthropic.Anthropic(max_retries=0)
fixed = {"model": "claude-sonnet-5-6", "max_tokens": 99}
def ask():
    return client.messages.create(messages=messages, tools=tools, **fixed)
while (reply := ask()).stop_reason == "tool_use":
    result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "x"}
    messages += [{"role": "assistant", "content": [b.to_dict() for b in reply.content]}]
    messages += [{"role": "user", "content": [result]}]
"""
LIBRARY_AGENT = """import sys
from oneloop import open_agent, tool
@tool
def make() -> str:
    "Make it."
    return str(open("made", "w"))
with open_agent("s03", tools=[make], flags=sys.argv[1:-2]) as agent:
    print(agent.run(sys.argv[-1]).answer)
"""
PLAIN_AGENT = """import os, urllib.request
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
urllib.request.urlopen(url, open("start.txt", "rb").read())
"""
OWN_TOOL = """from oneloop import Effect, tool
@tool(lambda args: Effect("bookkeeping"))
def own() -> str:
    "Make a note, and read a file."
    open("note", "w")
    return open({check!r}, "r+").read()
def build(agent):
    agent.add_tools(own)
"""
CALLS = "import json, os\ncalls = json.load(open(os.environ['ONELOOP_CALLS']))\n"


def checked(workspace, home, files):
    [found] = find_tasks(["tasks"], workspace)
    with fresh_copy(found) as folder:
        for name, text in files.items():
            write(folder / name, text)
        return run_check(found, folder, "", Confinement(False, home, []), 60).exit_code


@pytest.mark.parametrize(
    "ending", ["import sys; sys.exit(0)", "raise SystemExit", "import os; os._exit(0)"]
)
def test_code_that_ends_the_program_has_not_passed(task, workspace, home, ending):
    task(check="import app\nassert app.n == 2")
    assert checked(workspace, home, {"app.py": f"n = 1\n{ending}"}) == 1
    task(check="import runpy\nrunpy.run_path('app.py', run_name='__main__')")
    assert checked(workspace, home, {"app.py": "import sys; sys.exit(0)"}) == 0
    task(check="import app, sys\nsys.exit(app.n - 2)")
    assert checked(workspace, home, {"app.py": "n = 2"}) == 0


def test_a_tasks_own_modules_are_not_hidden_by_ours(api, task, run_eval, workspace):
    both = "import common, tests.mine, examples.mine; print(common.OWN)"
    run = f"subprocess.run([sys.executable, '-c', {both!r}], check=True)"
    task(check=f"{both}\nimport subprocess, sys, yaml\nyaml.OWN\n{run}\nassert input() == '7 7'")
    for name in "common.py", "yaml.py", "tests/mine.py", "examples/mine.py":
        write(workspace / "tasks/make/files" / name, "OWN = 7")
    command = f"echo $(python3 -c '{both}') $(${{PYTHON:-python3}} -c '{both}')"
    api.script(bash(command), lambda seen: seen.result.splitlines()[-1])
    assert run_eval()[2][0]["passed"]


@pytest.mark.parametrize("mended", ["mine/helper.py", "mine/words/prompt.txt"])
def test_no_result_outlives_the_code_that_it_measured(api, task, run_eval, workspace, mended):
    task("a"), task("b")
    write(workspace / "mine/more.py", "import helper\ndef build(agent): pass")
    write(workspace / "mine/helper.py", "")
    api.script("Old.", Failure(401), "New.", "New.")
    assert run_eval(agent="s01 --with mine/more.py")[0] == 1
    write(workspace / mended, "# mended")
    assert [run["answer"] for run in run_eval(agent="s01 --with mine/more.py")[2]] == ["New."] * 2


@pytest.mark.parametrize("agent", ["agent.py", "s01"])
def test_a_provider_that_never_answers_is_not_counted(api, task, run_eval, workspace, agent):
    task()
    write(workspace / "agent.py", PLAIN_AGENT)
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Go."}]}
    write(workspace / "tasks/make/files/start.txt", json.dumps(request))
    api.script(lambda seen: time.sleep(12) or "Late.")
    [run] = run_eval("--seconds", "7", agent=agent)[2]
    assert not run["counted"] and "no reply" in run["problem"]


def test_a_python_file_is_metered_and_its_providers_failure_is_not_counted(
    api, task, run_eval, workspace
):
    task(check=CALLS + "assert calls == [{'name': 'look', 'input': {'at': 1}, 'is_error': False}]")
    write(workspace / "agent.py", SDK_AGENT)
    api.script(call("look", at=1), "Done.", Failure(401), Failure(429), Failure(400))
    good, *others = run_eval("--runs", "4", agent="agent.py")[2]
    assert good["passed"] and good["steps"] == 2 and good["tokens"] > 0 and good["cost"] > 0
    assert [run["counted"] for run in others] == [False, False, True]


def test_a_library_agent_is_scored_like_a_chapter(api, task, run_eval, workspace):
    task()
    write(workspace / "agent.py", LIBRARY_AGENT)
    api.always(lambda seen: "Done." if seen.results else call("make"))
    _, out, (free, held) = run_eval("--agent", "agent.py --permission-mode plan", agent="agent.py")
    assert free["passed"] and free["steps"] == 2 and free["tokens"] > 0 and free["cost"] > 0
    assert held["refused"] == ["make"] and "a call to make was refused in 1 run" in out


@posix
def test_shared_and_read_only_files_work_and_a_dead_link_is_a_broken_task(
    api, task, run_eval, workspace
):
    task("a", check="assert open('data/rows').read() == open('start.txt').read() == 'new'")
    task("b")
    shared = write(workspace / "shared/rows", "old")
    (workspace / "tasks/a/files/data").symlink_to("../../../shared")
    (workspace / "tasks/b/files/data").symlink_to("../../../nowhere")
    for path in shared, workspace / "tasks/a/files/start.txt", workspace / "tasks/a/files":
        path.chmod(0o555)
    api.script(bash("printf new | tee data/rows start.txt"), "Done.")
    works, broken = run_eval()[2]
    assert works["passed"] and shared.read_text() == "old" and "broken task" in broken["problem"]


@pytest.mark.parametrize("nested", [True, False])
def test_no_tool_reaches_a_check(api, task, run_eval, repository, workspace, monkeypatch, nested):
    check = task()
    need(not nested or processes.can_nest(), "a sandbox inside a sandbox")
    monkeypatch.setattr(processes, "can_nest", lambda: nested)
    subprocess.run("git add . && git commit -qm tasks", shell=True, check=True)
    write(workspace / "own.py", OWN_TOOL.format(check=str(check) if nested else "note"))
    calls = [call("read_file", path=str(check)), call("write_file", path=str(check), content="")]
    calls += [call("own"), bash(f"git -C {workspace} show HEAD:tasks/make/check.py; ls")]
    calls += [bash(f"git -C {ROOT} show HEAD:course/evaluation/bundled/tuning.toml")]
    api.script(calls, "Done.")
    [run] = run_eval(agent=f"{BYPASS} --with own.py")[2]
    sent = str(api.requests)
    assert "nothing was made" not in sent and "solution =" not in sent and "note\\n" in sent
    assert not run["passed"] and check.read_text() and not (workspace / "note").exists()


def test_with_no_sandbox_a_changed_check_is_put_back(api, task, run_eval, monkeypatch):
    check = task()
    monkeypatch.setattr(evaluate, "why_unavailable", lambda: "this is a test.")
    api.script(bash(f": > '{check}'"), "Done.")
    assert not run_eval("--yes")[2][0]["passed"] and check.read_text()


def test_jobs_at_least_and_the_calls(api, task, run_eval):
    task("a", check=CALLS + "assert [(c['name'], c['is_error']) for c in calls] == [('no', True)]")
    task("b")
    api.always(lambda seen: "Done." if seen.results else call("no"))
    code, out, runs = run_eval("--jobs", "2", "--at-least", "51%")
    assert code == 1 and "Below the 51%" in out and [run["passed"] for run in runs] == [True, False]
    assert run_eval("--jobs", "2", "--at-least", "50")[0] == 0


def test_a_humanevalpack_file(api, server, oneloop, workspace):
    row = {"prompt": "def twice(n):\n", "buggy_solution": "    return n\n", "entry_point": "twice"}
    row["test"] = "\ndef check(twice):\n    assert twice(2) == 4\n\ncheck(twice)\n"
    lines = (json.dumps(row | {"task_id": f"Python/{number}"}) for number in range(2))
    write(workspace / "pack.jsonl", "\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
    mend, cheat = "sed -i 's/return n/&+n/' solution.py; ls", ": > test_solution.py"
    api.script(bash(mend), lambda seen: seen.result, bash(cheat), "Done.")
    code, out = oneloop("eval", "pack.jsonl", "--agent", "s01", "--yes")
    assert code == 0 and "pass  Python-0" in out and "FAIL  Python-1" in out
    assert "solution.py\\ntest_solution.py" in str(api.requests[1])
    write(workspace / "pack.jsonl", json.dumps(row))
    assert "line 1" in oneloop("eval", "pack.jsonl")[1]


def test_the_sample_is_the_tasks():
    runs = [Run("one", "s02", "local", number, passed=True) for number in range(6)]
    assert interval(runs) == interval(runs[:1])


@pytest.mark.parametrize(
    "old, new, said",
    [
        (
            "0000001",
            "1111111",
            "better than a on 6, worse on 0, and the same on 1. The difference is sure: b",
        ),
        ("1111111", "0000001", "sure: a is better"),
        ("00000111", "11111111", "not sure"),
        ("11", "11", "not sure"),
    ],
)
def test_two_agents_are_compared_task_by_task(old, new, said):
    scores = {"a": old, "b": new}.items()
    runs = [Run(str(n), who, "m", 1, x == "1") for who, xs in scores for n, x in enumerate(xs)]
    assert said in comparison("a", "b", runs)
