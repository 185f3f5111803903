"""What an earlier version stored must open, whole. The folders in saved_states/ never change.

To keep the state of a new version, name a new folder: KEEP_STATE=tests/saved_states/VERSION pytest
tests/test_saved_states.py --basetemp /tmp/oneloop
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from prompt_toolkit.history import FileHistory

from common.services.permissions.settings import Settings
from common.start.launch import store_for
from common.start.prompts import respond
from course.trace import write_trace
from oneloop import open_agent
from oneloop.offline.script import Failure, call
from oneloop.testing import scripted
from s13_agent_teams.idea import send
from s16_workflows.details.workflows import runs_of
from s17_goal_loop.code import build as s17
from tests.helpers import ROOT, bash, todos, write, write_settings

SAVED = sorted((ROOT / "tests/saved_states").iterdir())
PAUSED = sorted(ROOT.glob("tests/saved_states/*/paused"))
FLAGS = ["--sandbox", "off", "--permission-mode", "acceptEdits"]
PAIR = """def run(flow):
    return flow.step("first", "A number.", int) + flow.step("second", "A number.", int)
"""


@pytest.fixture
def build():
    return s17


@pytest.fixture(autouse=True)
def project(workspace):
    write(workspace.parent / "user/.claude/workflows/pair.py", PAIR)
    write(workspace / "test_a.py", "first")
    write_settings(workspace, permissions={"allow": ["Bash(make *)"]})


def store_one_of_everything(start, api, use, answers):
    answers += ["y", "a", "y"]  # Trust the workspace, always allow `mkdir`, allow the schedule.
    agent = start(*FLAGS)
    FileHistory(agent.folders.home / "prompt-history-v1").store_string("Xin chào")
    api.script("The child's answer.", when="Look around.")
    use(
        agent,
        bash("mkdir -p ."),
        todos("completed", "in_progress"),
        call("remember", name="drink", text="The user likes tea."),
        call("remember", name="drink", text="The user likes café."),
        call("task_create", id="a", subject="Việc một"),
        call("task_create", id="b", subject="Second", blocked_by=["a"]),
        call("task_claim", id="a"),
        call("task_update", id="a", status="completed", note="Use port 80."),
        call("cron_create", schedule="0 9 * * *", prompt="Good morning.", time_zone="Asia/Tokyo"),
        call("delegate", prompt="Look around."),
    )
    api.script("The story so far.", call("recall", query="café"), "Found.", Failure(400))
    respond(agent, "/compact")
    agent.run("What do I drink?")
    respond(agent, "/goal it is mended --check true")
    send(agent, "lead", "A letter that is still unread.", wake=False)
    api.script("40", when="[Step first]")
    api.script(Failure(400), when="[Step second]")
    runs = runs_of(agent)
    assert runs.follow(runs.start("pair", {}, "user"), agent.cancel).status == "failed"
    start(*FLAGS)  # This closes the one before.


@pytest.mark.parametrize("saved", [None, *SAVED], ids=lambda saved: saved.name if saved else "now")
def test_it_opens_whole(start, api, use, answers, home, workspace, saved):
    store = store_for(workspace, home)
    if saved:
        shutil.copytree(saved / "project", store)
        shutil.copy(saved / "prompt-history-v1", home)
    else:
        store_one_of_everything(start, api, use, answers)
        if keep := os.environ.get("KEEP_STATE"):
            shutil.copytree(store, ROOT / keep / "project")
            shutil.copy(home / "prompt-history-v1", ROOT / keep)

    agent = start(*FLAGS, "--continue", "--may-change-tests")
    assert list(FileHistory(home / "prompt-history-v1").load_history_strings()) == ["Xin chào"]
    always = "Bash(true)" if saved and saved.name == "0.1.0" else "Bash(mkdir -p .)"
    assert {rule.text for rule in agent.shared(Settings).rules} == {always, "Bash(make *)"}
    assert [todo["status"] for todo in agent.state["plan"]] == ["completed", "in_progress"]
    page = write_trace(agent.conversation.id, workspace.parent / "trace.html").read_text("utf-8")
    assert "The story so far." in page and "Look around." in page

    # The goal goes on. The offline API checks the old history's signatures as it does.
    write(workspace / "test_a.py", "changed")
    looks = [call("recall", query="user"), call("task_claim", id="b"), call("cron_list")]
    api.script(looks, lambda seen: "\n".join(seen.results))
    answer = agent.run("Go on.").answer
    for fact in "likes café", "Use port 80.", "Asia/Tokyo): Good morning.", "them: test_a.py":
        assert fact in answer
    assert "A letter that is still unread." in json.dumps(api.requests[-1])
    assert "likes tea" in next((store / "memory/old").iterdir()).read_text("utf-8")

    runs = runs_of(agent)
    api.script("2", when="[Step second]")  # The first step's answer must come from the journal.
    runs.resume(id := runs.listing().split()[0])
    assert runs.follow(id, agent.cancel).answer == "42"


def put_in_this_workspace(store, workspace):
    """A question and the copies for /undo hold only in the folder where they were saved."""
    (file,) = store.glob("conversations/*.jsonl")
    first, rest = file.read_bytes().split(b"\n", 1)
    header = json.loads(first) | {"workspace": str(workspace)}
    file.write_bytes(json.dumps(header).encode() + b"\n" + rest)
    write(edited := workspace / "test_a.py", "second")
    mode = edited.stat().st_mode  # It depends on the system and on the umask.
    with closing(sqlite3.connect(store / "undo.sqlite")) as db, db:
        query = "UPDATE changes SET path = ?, before_mode = ?, after_mode = ?"
        db.execute(query, [os.fsencode(edited), mode, mode])


@pytest.mark.parametrize("saved", [None, *PAUSED], ids=lambda s: s.parent.name if s else "now")
def test_a_question_still_waits_and_an_edit_still_undoes(home, workspace, saved):
    store = store_for(workspace, home)
    options = {"workspace": workspace, "flags": ["--sandbox", "off"], "pause": True}
    if saved:
        shutil.copytree(saved, store)
        put_in_this_workspace(store, workspace)
    else:
        edit = call("edit_file", path="test_a.py", old_text="first", new_text="second")
        model = scripted([edit, call("write_file", path="b.txt", content="Chào")])
        with open_agent(model=model, **options) as agent:
            agent.run("Go.")
            assert agent.answer("yes").status == "waiting"
        if keep := os.environ.get("KEEP_STATE"):
            shutil.copytree(store, ROOT / keep / "paused")

    model = scripted(lambda seen: "\n".join(seen.results))
    with open_agent(model=model, resume=True, **options) as agent:
        assert agent.question.args == {"path": "b.txt", "content": "Chào"}
        edited, refused = agent.answer("not now").answer.rsplit("\n", 1)
        assert "test_a.py" in edited and "not now" in refused
        respond(agent, "/undo")
    assert (workspace / "test_a.py").read_text("utf-8") == "first"
