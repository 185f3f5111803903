"""Text that the model has not read, or that cannot be had back, is never replaced."""

import asyncio
import errno
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from common.runtime.saved import files
from common.services.disk import MAX_EDIT
from common.start.prompts import converse, respond
from common.tools import dispatch, tool
from course.setup import save
from oneloop.offline.script import call
from s04_hooks.idea import on
from s15_harness.code import build as s15
from tests.helpers import FREE, PNG, bash, write

READ, WRITE = call("read_file", path="f"), call("write_file", path="f", content="new")


@pytest.fixture
def build():
    return s15


@pytest.fixture
def agent(start):
    return start(*FREE)


def fill_the_disk(monkeypatch):
    def overwrite(file, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "overwrite", overwrite)


@pytest.mark.parametrize(
    "data, looks",
    [
        (b"old\n", []),
        (b"a\nb\nc\n", [call("read_file", path="f", limit=2)]),
        (b"a\rb\rc", [call("read_file", path="f", offset=2)]),
        (b"x" * 3_000, [READ]),
        (b"a\n" * (MAX_EDIT // 2 + 1), [READ]),
        (PNG, [READ]),
        (b"a\nb\n", [bash("head -1 f")]),
        (b"a\nb\n", [call("edit_file", path="f", old_text="a", new_text="a")]),
    ],
    ids=range(8),
)
def test_what_was_not_read_is_not_replaced(agent, use, workspace, data, looks):
    (workspace / "f").write_bytes(data)
    assert use(agent, *looks, WRITE)[-1]["is_error"] and (workspace / "f").read_bytes() == data


@pytest.mark.parametrize(
    "looks",
    [
        [bash("cat f")],
        [call("read_file", path="f", offset=2), call("read_file", path="f", limit=1)],
    ],
)
def test_only_the_present_text_counts_as_read(agent, use, workspace, looks):
    file = write(workspace / "f", "a\r\nb\r\n")
    use(agent, *looks)
    write(file, "a\r\n")
    assert "not read" in use(agent, WRITE)[0]["content"]
    write(file, "a\r\nb\r\n")
    assert "Wrote" in use(agent, WRITE)[0]["content"]


def test_a_page_that_was_cut_short_on_its_way_does_not_count(start, use, workspace):
    agent = start(*FREE, "--context-window", "8000")
    write(workspace / "f", "a line of the file\n" * 200)
    assert "characters are in" in use(agent, READ, bash("true"), bash("pwd"))[0]["content"]
    assert "not read" in use(agent, WRITE)[0]["content"]


def test_a_save_during_the_write_is_kept(agent, use, workspace, monkeypatch):
    file, overwrite = write(workspace / "f", "old"), files.overwrite
    monkeypatch.setattr(files, "overwrite", lambda *args: (overwrite(*args), write(file, "mine")))
    assert use(agent, READ, WRITE)[1]["is_error"] and file.read_text() == "mine"


def test_every_edit_that_two_agents_report_is_in_the_file(agent, workspace):
    def edit_all(name):
        child = agent.child(name)
        child.around_tool = []
        for number in range(60):
            edit = call("edit_file", path="f", old_text="END", new_text=f"{name}{number}\nEND")
            assert not dispatch(child, edit | {"id": "1"}).get("is_error")

    write(workspace / "f", "END")
    with ThreadPoolExecutor() as pool:
        list(pool.map(edit_all, "abc"))
    assert len((workspace / "f").read_text().split()) == 181


def test_what_undo_replaces_can_be_had_back(agent, use, workspace, capsys):
    on(agent, "PostToolUse", lambda event: write(workspace / "f", "mine") and None)
    use(agent, WRITE)
    respond(agent, "/undo")
    kept = Path(capsys.readouterr().out.partition("is kept in ")[2].splitlines()[0])
    assert not (workspace / "f").exists() and (kept / "f").read_text() == "mine"


def test_with_no_room_for_that_copy_nothing_is_undone(agent, use, workspace, monkeypatch):
    use(agent, WRITE)
    fill_the_disk(monkeypatch)
    respond(agent, "/undo")
    assert (workspace / "f").read_text() == "new"


def test_undo_with_a_name_takes_back_that_file_alone(agent, use, workspace):
    use(agent, WRITE, call("write_file", path="g", content="x"))
    assert "no edit of h" in respond(agent, "/undo h").problem
    respond(agent, "/undo f")
    assert [path.name for path in workspace.iterdir()] == ["g"]


def test_setup_keeps_an_old_key(workspace):
    save(file := write(workspace / "env", "KEY=old\nSAME=1\n"), {"KEY": "new", "SAME": "1"}, set())
    assert file.read_text() == "# KEY=old\nKEY=new\nSAME=1\n"


@pytest.mark.parametrize("verb", ["check", "build"])
def test_an_exercise_is_handed_out_whole_or_not_at_all(oneloop, workspace, monkeypatch, verb):
    fill_the_disk(monkeypatch)
    code, said = oneloop(verb, "s01")
    assert code and "No space left" in said and not [p for p in workspace.rglob("*") if p.is_file()]


def test_a_second_turn_at_once_is_refused(agent, api):
    started, go_on = Event(), Event()

    @tool
    def slow() -> str:
        started.set()
        go_on.wait(30)
        return agent.run("From inside a tool.").answer

    agent.add_tools(slow)
    api.script(call("slow"), lambda seen: seen.result, "Fine.")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.run, "One.")
        started.wait(30)
        with pytest.raises(RuntimeError, match="in a turn"):
            agent.run("Two.")
        go_on.set()
    assert "in a turn" in first.result().answer and agent.run("Three.").answer == "Fine."


def test_a_call_gets_its_result_however_its_tool_ends(agent, use, api):
    @tool
    def leave() -> str:
        sys.exit(2)

    @tool
    async def give_up() -> str:
        raise asyncio.CancelledError

    @tool
    def stranger() -> str:
        raise GeneratorExit

    agent.add_tools(leave, give_up, stranger)
    assert all(result["is_error"] for result in use(agent, call("leave"), call("give_up")))
    api.script(call("stranger"), "Fine.")
    with pytest.raises(GeneratorExit):
        agent.run("Go.")
    assert agent.run("Again.").answer == "Fine."


def test_a_conversation_that_could_not_be_saved_is_not_called_saved(
    agent, api, capsys, monkeypatch
):
    api.script("One.", "Two.")
    agent.run("First.")
    agent.conversation.path.unlink()
    agent.conversation.path.mkdir()
    monkeypatch.setattr(sys, "stdin", io.StringIO("Second.\n/clear\n"))
    converse(agent, agent.folders.home)
    said = capsys.readouterr().out
    assert "NOT be saved" in said and "Saved." not in said and "Second." in str(agent.messages)
