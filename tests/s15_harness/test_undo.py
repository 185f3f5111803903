"""/undo takes back a whole turn, whatever made the change, and never reaches outside."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from common.runtime.system import watching
from common.services import changes
from common.start.prompts import respond
from common.waiting import wait_for_notices
from oneloop.offline.script import call
from s03_permissions import sandbox
from s04_hooks.idea import on
from s15_harness.details import contents, copies, undo_store
from tests.helpers import FREE, ROOT, bash, commit, eventually, need, write
from tests.machine import posix


def put(path, text="new"):
    return call("write_file", path=path, content=text)


def tree(folder):
    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    paths = (p for p in folder.rglob("*") if not {".git", ".venv", "__pycache__"} & set(p.parts))
    return {str(p.relative_to(folder)): (content(p), p.lstat().st_mode) for p in paths}


@pytest.fixture(params=["watched", "listed"])
def either_way(request, monkeypatch):
    if request.param == "listed":
        monkeypatch.setattr(watching, "LOCAL_DISKS", set())


@posix
@pytest.mark.parametrize(
    "command",
    [
        "echo two > a; echo x > 'mới'; chmod +x d/e/f; : > d/g",
        "rm -r d empty link",
        "mv d moved; mkdir -p n/e/w/__pycache__; touch n/e/w/__pycache__/x.pyc",
        "rm -r d a; echo file > d; mkdir a; echo x > a/x",
        "rm -r d; ln -s ../outside d; ln -f ../outside/g a; ln -sfn elsewhere link",
        "rm -r d; mkdir -p d/e; echo other > d/e/f",
        "touch -r a stamp; echo uno > a; touch -r stamp a; rm stamp",
    ],
)
def test_whatever_a_command_did_is_taken_back(either_way, agent, use, typed, workspace, command):
    for name in "a", "d/e/f", "d/g", "../outside/g":
        write(workspace / name, "one\n" if name == "a" else name)
    (workspace / "empty").mkdir()
    (workspace / "link").symlink_to("a")
    before, outside = tree(workspace), tree(workspace.parent / "outside")
    for _ in range(2):  # The second time, the folders are being watched.
        assert use(agent, bash(command), put("deep/er/file"))[0]["content"] == "exit=0"
        after = tree(workspace)
        kept = typed(agent, "/undo").partition("is kept in ")[2].strip()
        assert tree(workspace) == before and tree(workspace.parent / "outside") == outside
        replaced = {name: now for name, now in after.items() if before.get(name) != now}
        assert replaced.items() <= tree(workspace / kept).items()


def test_a_real_change_takes_two_questions_and_one_undo(
    repository, start, use, typed, answers, workspace
):
    need(not sandbox.why_unavailable(), "bubblewrap")
    for name in "a.py", "b.py", "c.py", "messy.py":
        commit(workspace, name, "n = 1 \n")
    commit(workspace, ".gitignore", ".venv\n.env\n")
    write(workspace / ".env", "KEY=canary")
    write(workspace / ".venv/bin/activate", "PATH=$PWD/.venv/bin:$PATH")
    write(workspace / ".venv/bin/pytest", "#!/bin/sh\n. ./.env && grep -q 2 c.py").chmod(0o755)
    write(workspace / ".venv/bin/format", "#!/bin/sh\nsed -i 's/ $//' *.py").chmod(0o755)
    work = [bash("grep -rn 'n = ' ."), bash("git status --short")]
    work += [call("edit_file", path=f"{name}.py", old_text="1", new_text="2") for name in "abc"]
    work += [bash(".venv/bin/pytest -q"), bash("source .venv/bin/activate && format")]
    agent, answers[:], before = start("--sandbox", "on"), ["e", "s"], tree(workspace)
    use(agent, *work)
    assert "Restored messy.py" in typed(agent, "/undo") and tree(workspace) == before
    results = use(agent, *work, bash("git diff --stat"), bash("git commit -qam 'Count to two'"))
    assert not any(r.get("is_error") or r["content"].startswith("exit=1") for r in results)
    assert subprocess.getoutput("git status --short; git log -1 --format=%s") == "Count to two"


def test_what_has_no_copy_is_named_and_never_removed(
    repository, agent, use, typed, workspace, monkeypatch
):
    monkeypatch.setattr(contents, "MAX_EDIT", 100)
    commit(workspace, "build/tracked", "old")
    write(workspace / ".gitignore", "build/\ndata/\n*.log\n")
    for name, size in {"big": 200, "x.log": 1, "data/rows": 1, "build/made": 1}.items():
        write(workspace / name, "x" * size)
    use(
        agent,
        bash("echo more | tee -a big x.log build/tracked; touch y.log"),
        bash("rm .gitignore"),
    )
    said = typed(agent, "/undo")
    assert "big is left as it is" in said and "x.log is left" in said and "Restored .gitig" in said
    assert (workspace / "build/tracked").read_text() == "old"
    assert all((workspace / name).exists() for name in ("data/rows", "build/made", "y.log"))
    assert "no edit to undo" in typed(agent, "/undo")


def test_a_file_that_was_moved_out_of_an_ignored_folder_is_not_removed(
    agent, use, typed, workspace
):
    write(workspace / ".gitignore", "data/\n")
    for name in "data/db", "data/other", "a":
        os.utime(write(workspace / name, name), (9, 9))
    use(agent, bash("mv data/db db; mv a b"))
    use(agent, bash("rm data/other"))
    said = typed(agent, "/undo")
    assert "db is left as it is" in said and "This is an earlier turn" in said
    assert sorted(tree(workspace)) == [".gitignore", "a", "data", "db"]


def test_the_copies_have_a_limit_and_the_smallest_come_first(
    agent, use, typed, workspace, monkeypatch
):
    monkeypatch.setattr(copies, "MAX_COPIED", 50)
    write(workspace / "a", "x" * 45)
    write(workspace / "b", "x" * 10)
    use(agent, bash("rm a b"))
    assert "a is left as it is" in typed(agent, "/undo") and (workspace / "b").exists()


def test_an_edit_outside_is_named_with_its_earlier_text(agent, use, typed, workspace):
    file = write(workspace.parent / "outside", "old")
    use(agent, call("edit_file", path=str(file), old_text="old", new_text="new"))
    earlier = typed(agent, "/undo").partition("earlier text is in ")[2].splitlines()[0]
    assert file.read_text() == "new" and (workspace / earlier).read_text() == "old"


def test_looking_copies_nothing(agent, use, workspace):
    write(workspace / "a", "x")
    use(agent, bash("cat a | head -1"), call("read_file", path="a"))
    assert not undo_store.database(agent).exists() and not agent.shared(changes.Trees)


@pytest.mark.parametrize("fault", ["full", "too many files"])
def test_a_turn_with_no_copy_is_not_mistaken_for_the_one_before(
    start, use, workspace, monkeypatch, fault
):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    agent = start(*FREE)
    use(agent, put("first"))
    with monkeypatch.context() as patched:
        if fault == "full":
            patched.setattr(undo_store.Store, "begin", full)
        else:
            patched.setattr(changes, "MAX_PATHS", 0)
        use(agent, bash("touch second"))
    agent = start(*FREE, "--continue")
    assert (
        "Nothing was undone" in respond(agent, "/undo").problem and (workspace / "first").exists()
    )
    respond(agent, "/undo")
    assert [path.name for path in workspace.iterdir()] == ["second"]


@posix
def test_after_kill_9_the_copy_is_there(start, server, api, typed, workspace):
    write(workspace / "a", "old")
    api.script([put("b"), bash("echo new > a; kill -9 $PPID")])
    argv = [sys.executable, ROOT / "s15_harness/code.py", *FREE, "-p", "Go."]
    assert subprocess.run(argv, input=b"", capture_output=True).returncode == -9
    os.utime(write(workspace / "next week's", "the user's"), (2**32, 2**32))
    script = [*argv[:-1], "/undo", "--continue"]
    subprocess.run(script, input=b"", capture_output=True, check=True)
    assert {p.name: p.read_text() for p in workspace.iterdir()} == {
        "a": "old",
        "next week's": "the user's",
    }


def test_a_jobs_and_a_stop_hooks_work_is_part_of_the_turn(agent, api, typed, workspace):
    on(agent, "Stop", lambda event: write(workspace / "a", "formatted") and None)
    api.script([put("a"), call("job_start", command="sleep 0.3; touch b")], "Started.", "Done.")
    wait_for_notices(agent, agent.run("Go."))
    assert len(tree(workspace)) == 2 and typed(agent, "/undo") and tree(workspace) == {}


@pytest.mark.parametrize("answer, left", [("n", ["go"]), ("y", [])])
def test_the_user_is_asked_about_a_change_during_a_job(
    agent, api, answers, workspace, answer, left
):
    job = call("job_start", command="until [ -e go ]; do sleep 0.02; done")
    api.script([put("a"), job], "Started.", "Done.")
    outcome = agent.run("Go.")
    write(workspace / "go", "the user's")
    wait_for_notices(agent, outcome)
    answers.append(answer)
    respond(agent, "/undo")
    assert list(tree(workspace)) == left


def test_what_the_user_saves_while_a_server_runs_stays(agent, use, typed, workspace):
    use(agent, put("a"), call("job_start", command="touch up; sleep 60"), bash("true"))
    eventually((workspace / "up").exists)
    write(workspace / "mine", "x")
    typed(agent, "/undo")
    assert (workspace / "mine").exists() and not (workspace / "a").exists()


def test_deleting_the_store_during_a_command_removes_nothing(agent, use, typed, workspace):
    write(workspace / "a", "x")
    use(agent, bash("touch b"))
    use(agent, bash(f"unlink '{undo_store.database(agent)}'"))
    use(agent, bash("echo y > a"))
    typed(agent, "/undo")
    assert "no edit to undo" in typed(agent, "/undo") and (workspace / "a").read_text() == "x"


def test_copies_that_version_1_saved_still_undo(agent, typed, workspace):
    database = undo_store.database(agent)
    database.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/s15_harness/undo-version-1.sqlite", database)
    with closing(sqlite3.connect(database)) as db, db:  # It was saved in another workspace.
        for (path,) in db.execute("SELECT path FROM changes").fetchall():
            here = os.fsencode(workspace / path.decode().rpartition("/")[2])
            moved = here, agent.conversation.id, path
            db.execute("UPDATE changes SET path = ?, conversation = ? WHERE path = ?", moved)
    write(workspace / "edited", "two").chmod(0o755)
    write(workspace / "new", "x")
    mode = (workspace / "edited").stat().st_mode
    typed(agent, "/undo")
    assert tree(workspace) == {"edited": (b"one", mode)}
