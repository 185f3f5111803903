import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from threading import Event

import pytest

from common.text import text_of
from course.main import run as run_chapter
from oneloop.offline.script import Failure, call
from s16_workflows.code import build as s16
from s16_workflows.details.library import Library
from s16_workflows.details.workflows import runs_of
from s16_workflows.idea import Flow, Step
from tests.helpers import FREE, ROOT, bash, eventually, need, write

FAN = '''"""Five at once, and then their sum."""
from s16_workflows.flow import Step

def run(flow, steps: int = 5, limit: int = 4):
    found = flow.each([Step(f"n{n}", "A number.", int) for n in range(steps)], limit)
    return flow.step("sum", f"Add {found}.", int)
'''


@pytest.fixture
def build():
    return s16


@pytest.fixture(autouse=True)
def fan(workspace):
    return write(workspace.parent / "user/.claude/workflows/fan.py", FAN)


@pytest.fixture
def calls(api):
    """The model calls of each step. A step with no script answers with its number, or the sum."""
    calls = Counter()

    def answer(seen):
        opening = text_of(seen.request["messages"][0]["content"]).splitlines()[0]
        calls[re.findall(r"Step (\w+)", opening)[0]] += 1
        return str(sum(map(int, re.findall(r"\d+", opening))))

    api.always(answer, when="[Step ")
    return calls


@pytest.fixture
def run(offline, capsys):
    def run(*argv):
        code = run_chapter(s16, [*FREE, *argv])
        out, err = capsys.readouterr()
        return code, out.strip() or err

    return run


def id_in(text):
    return re.findall(r"fan-[0-9a-f]{6}", text)[0]


def hang(api, step):
    """That step's first model call does not return. The event tells when it has been made."""
    asked = Event()
    api.script(lambda seen: asked.set() or time.sleep(60) or "0", when=f"[Step {step}]")
    return asked


def test_after_a_failure_only_that_step_calls_the_model_again(run, api, calls):
    api.script(Failure(400, "invalid_request_error", "out of cheese"), when="[Step n1]")
    code, said = run("--workflow", "fan")
    assert code == 1 and "the step n1 failed" in said and "out of cheese" in said
    assert calls == dict.fromkeys(["n0", "n2", "n3", "n4"], 1)
    calls.clear()
    assert run("--workflow-resume", id_in(said)) == (0, "10")
    assert calls == {"n1": 1, "sum": 1}


def test_a_step_whose_prompt_was_edited_does_not_keep_its_old_answer(run, api, calls, fan):
    api.script(Failure(400), when="[Step sum]")
    id = id_in(run("--workflow", "fan", "--arg", "steps=2")[1])
    write(fan, edited := FAN.replace("A number.", "A number, plus 7."))
    code, said = run("--workflow-resume", id)
    assert code == 1 and "n0 has changed since it ran. Rename" in said
    write(fan, edited.replace('f"n{n}"', 'f"m{n}"'))
    assert run("--workflow-resume", id) == (0, "15")


def test_review_names_the_files_that_git_does_not_track(run, api, repository, workspace):
    def reviewer(seen):
        if not seen.results:
            return [bash(command) for command in re.findall("`(git .*?)`", seen.text)]
        looked.append(seen.results[-1])
        return "[]"

    write(workspace / "new.py", "")
    looked = []
    api.always(reviewer, when="[Step ")
    assert run("--workflow", "review")[0] == 0 and looked == ["exit=0\nSTDOUT:\nnew.py"] * 3


def test_the_model_starts_a_run_and_is_told_its_end(run, api, calls):
    start = call("workflow_run", name="fan", args={"steps": 2})
    api.script(start, "Started.")
    api.always(
        lambda seen: seen.result if seen.results else call("workflow_status", id=id_in(seen.text))
    )
    code, said = run("-p", "Go.")
    assert code == 0 and re.search(r"fan-\w+  done\n  n0 +done +0\n  n1 +done +1\n  sum", said)


def test_answers_are_typed_and_steps_pass_the_gate(start, api, workspace):
    agent = start("--sandbox", "off")
    api.script("seven", '"7"', when="[Step n0]")
    api.script(bash("touch canary"), lambda seen: f"FAILED: {seen.result}", when="[Step n1]")
    api.script("I think it is 2.", "2", when="[Step n2]")
    runs = runs_of(agent)
    id = runs.start("fan", {"steps": 3}, "user")
    assert runs.follow(id, agent.cancel).status == "failed"
    steps = {step.workflow_id[-2:]: str(step.error or step.output) for step in runs.steps(id)}
    assert "asked twice" in steps["n0"] and "approval" in steps["n1"] and steps["n2"] == "2"
    assert not (workspace / "canary").exists()


def test_cancel_stops_the_running_step_and_resume_goes_on(start, api, calls):
    agent, asked = start(*FREE), hang(api, "n1")
    runs = runs_of(agent)
    id = runs.start("fan", {"steps": 3, "limit": 1}, "user")
    assert asked.wait(30)
    runs.resume(id)  # It is running, so this does nothing.
    runs.cancel(id)
    eventually(lambda: not runs.engine.watcher.at_work)
    assert runs.follow(id, agent.cancel).status == "cancelled" and calls == {"n0": 1}
    runs.resume(id)
    assert runs.follow(id, agent.cancel).answer == "3" and set(calls.values()) == {1}
    runs.cancel(id)
    assert runs.listing() == f"{id}  done"


@pytest.mark.parametrize("resumed", [True, False], ids=["resumed", "only followed"])
def test_quitting_leaves_a_run_stopped_and_nobody_takes_it_up_unasked(
    start, api, calls, fan, resumed
):
    asked = hang(api, "sum")
    id = runs_of(start(*FREE)).start("fan", {"steps": 2}, "user")
    assert asked.wait(30)
    fan.write_text(FAN + "# edited since\n")
    agent = start(*FREE)
    runs = runs_of(agent)
    assert runs.listing() == f"{id}  stopped"
    if resumed:
        runs.resume(id)
    assert runs.follow(id, agent.cancel).answer == "1" and calls == {"n0": 1, "n1": 1, "sum": 1}


class Slots:
    def __init__(self):
        self.running, self.most = [], 0

    def start(self, name, order):
        self.running.append(name)
        self.most = max(self.most, len(self.running))

    def wait_for_any(self, names):
        return self.running.pop()

    def result(self, name):
        return name


def test_a_fan_out_keeps_its_limit_and_its_order():
    flow = Flow(slots := Slots())
    assert flow.each([Step(name, "", str) for name in "abcde"], 2) == list("abcde")
    assert slots.most == 2
    for steps in [Step("a", "", str)], [Step("a/b", "", str)], [Step("z", "", str)] * 300:
        with pytest.raises(ValueError):
            flow.each(steps)


def test_a_workspaces_workflow_needs_trust_and_runs_as_it_was_trusted(start, answers, workspace):
    file = write(
        workspace / ".claude/workflows/mine.py", "\ufeffdef run(flow):\r\n  return 'é'\r\n"
    )
    assert "mine" not in start().shared(Library)
    answers.append("y")
    library = start().shared(Library)
    file.write_text("open('canary', 'w')\ndef run(flow): pass")
    assert library.function("mine", {})(None) == "é"
    assert "mine" not in start().shared(Library) and not (workspace / "canary").exists()


def test_mistakes_are_named_before_anything_runs(run, fan, monkeypatch):
    write(fan.with_name("broken.py"), "def run(:")
    write(fan.with_name("untyped.py"), "def run(flow, x): pass")
    for argv, wanted in [
        (["--workflow", "nope"], "There are: review, fan."),
        (["--workflow", "nope"], "broken.py is skipped"),
        (["--workflow", "fan", "--arg", "steps=many"], "steps: Input should be a valid integer"),
        (["--workflow-resume", "x"], "There is no run"),
        (["--workflow", "fan", "--workflows"], "cannot go together"),
        (["--workflow", "fan", "-p", "x"], "takes no prompt"),
        (["--worker", "a"], "ONELOOP_DATABASE_URL"),
    ]:
        code, said = run(*argv)
        assert code == 2 and wanted in said
    monkeypatch.setenv("ONELOOP_DATABASE_URL", f"postgresql://u:canary@/db?host={fan.parent}")
    code, said = run("--workflows")
    assert code == 2 and "Cannot use the database" in said and "canary" not in said


def test_commands_do_not_see_the_database_password(start, use, monkeypatch):
    monkeypatch.setenv("ONELOOP_DATABASE_URL", "postgresql://u:canary@h/db")
    assert "canary" not in use(start(*FREE), bash("echo $ONELOOP_DATABASE_URL"))[0]["content"]


def test_the_review_reports_only_what_was_verified(run, api):
    found = [{"file": "a", "line": line, "problem": "bad"} for line in (1, 2)]
    api.always(json.dumps(found), when="[Step ")
    api.always(
        lambda s: json.dumps({"real": "line=1" in s.text, "evidence": "why"}), "[Step verify"
    )
    code, report = run("--workflow", "review", "--arg", "base=main; touch x")
    assert (
        code == 0
        and len(api.requests) == 5
        and "'main; touch x'" in api.requests[0]["messages"][0]["content"][0]["text"]
    )
    assert report.endswith("## Confirmed\n- a:1: bad (why)\n\n## Rejected\n- a:2: bad (why)")


@pytest.fixture
def postgres(monkeypatch):
    """A new database on the throwaway server that the PG* variables name."""
    need(os.environ.get("ONELOOP_TEST_POSTGRES"), "PostgreSQL, as .ci/run starts it")
    name = f"oneloop_{secrets.token_hex(4)}"
    subprocess.run(["createdb", name], check=True)
    monkeypatch.setenv("ONELOOP_DATABASE_URL", f"postgresql:///{name}")


def test_two_workers_share_a_queue_and_a_killed_one_takes_up_its_step(
    postgres, start, server, api, calls, tmp_path
):
    def worker(name):
        (tmp_path / name).mkdir(exist_ok=True)
        argv = [sys.executable, ROOT / "s16_workflows/code.py", "--worker", name]
        pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen(argv, cwd=tmp_path / name, **pipes))
        stack.callback(process.kill)
        return process

    def ready(process):
        return any("is ready" in line for line in process.stderr)

    # Six steps that wait for each other need both workers, since each takes four at most.
    places, everyone = [], Event()

    def wait_for_all(seen):
        places.append(re.findall(r"/(ann|bob),", seen.request["system"])[0])
        if len(places) == 6:
            everyone.set()
        return str(int(everyone.wait(20)))

    api.always(wait_for_all, when="[Step n")
    asked = hang(api, "sum")
    with ExitStack() as stack:
        workers = {name: worker(name) for name in ("ann", "bob")}
        agent = start(*FREE)
        runs = runs_of(agent)
        assert all(map(ready, workers.values()))
        id = runs.start("fan", {"steps": 6, "limit": 6}, "user")
        assert asked.wait(30) and set(places) == {"ann", "bob"}

        (busy,) = re.findall(r"sum +running on (\w+)", runs.describe(id))
        namesake = worker(busy)
        assert namesake.wait(30) == 2 and "already" in namesake.stderr.read()
        workers[busy].kill()
        workers[busy].wait()
        again = worker(busy)
        assert runs.follow(id, agent.cancel).answer == "6"
        assert len(places) == 6 and calls == {"sum": 1}
        again.terminate()
        assert again.wait(30) == 143
