"""A damaged file is named and left alone, and stops only what needs it."""

import os
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from common.runtime.saved.database import transaction
from common.runtime.saved.files import hold
from common.start.prompts import respond
from common.types import SetupError
from oneloop.offline.script import call
from s12_cron.details.schedules import Schedules
from s12_cron.idea import tick
from s13_agent_teams.details.team import Team
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import Teammate
from s17_goal_loop.code import build as s17
from tests.helpers import FREE, write

JUNK = "not a database " * 100
SCHEMA = ["CREATE TABLE t (a UNIQUE)"]


@pytest.fixture
def build():
    return s17


def alter(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def test_with_every_store_damaged_the_conversation_goes_on(repository, start, use, capsys):
    store = start().folders.store
    names = "mail", "tasks", "schedules", "memory-index", "workflows"
    files = {name: write(store / f"{name}.sqlite", JUNK) for name in names}
    write(store / "memory/tea.md", "Likes tea.")
    agent = start(*FREE)
    commands = {"/tasks": "tasks", "/cron": "schedules", "/memory tea": "memory-index"}
    for command, name in (commands | {"/workflows": "workflows"}).items():
        assert str(files[name]) in respond(agent, command).problem
    for _ in range(2):
        spawn = call("teammate_spawn", name="ann", prompt="Work.")
        refused, listed = use(agent, spawn, call("glob", pattern="a*"))
        assert str(files["mail"]) in refused["content"] and listed["content"] == "a"
    assert capsys.readouterr().out.count("mail is not available") == 1
    assert not agent.shared(Team).doing and not (store / "worktrees").exists()
    assert {file.read_text() for file in files.values()} == {JUNK}


def test_a_report_reaches_the_lead_though_it_cannot_be_saved(repository, start, use, api):
    agent = start(*FREE)
    api.script("Ready.", when="Wait for it.")
    use(agent, call("teammate_spawn", name="ann", prompt="Wait for it."))
    write(agent.folders.store / "mail.sqlite", JUNK)
    Teammate(agent, agent.child("ann"), Worktree(agent, "ann")).report("All done.")
    assert "[mail] From ann: All done." in [notice.text for notice in agent.inbox.ready()]


@pytest.mark.parametrize(
    "slip", ["SELEC 1", "SELECT b FROM t", "SELECT ?", "INSERT INTO t VALUES (1), (1)"]
)
def test_a_slip_in_the_sql_is_not_blamed_on_the_disk(tmp_path, slip):
    with pytest.raises(sqlite3.Error), transaction(tmp_path / "db", SCHEMA) as db:
        db.execute(slip)


@pytest.mark.parametrize("damage", ["DROP TABLE t", "ALTER TABLE t RENAME a TO b"])
def test_a_changed_table_is_not_blamed_on_the_sql(tmp_path, damage):
    with transaction(path := tmp_path / "db", SCHEMA):
        pass
    alter(path, damage)
    with pytest.raises(SetupError, match=re.escape(str(path))), transaction(path, SCHEMA) as db:
        db.execute("SELECT a FROM t")


def test_a_damaged_lock_still_locks(tmp_path):
    with closing(hold(path := write(tmp_path / "lock", JUNK))):
        assert hold(path) is None
    with pytest.raises(SetupError, match="Cannot lock"):
        hold(tmp_path)


def test_a_damaged_task_is_named_and_the_others_are_shown(agent, use):
    use(agent, *(call("task_create", id=id, subject="Work") for id in "ab"))
    alter(agent.folders.store / "tasks.sqlite", "UPDATE tasks SET status = 'odd' WHERE id = 'a'")
    (board,) = use(agent, call("task_list"))
    assert "b [ready]" in board["content"] and "left out: 'a'" in board["content"]


@pytest.mark.parametrize(
    "damage", ["schedule = '61 * * * *'", "zone = 'Mars/Base'", "zone = NULL", "due = 'soon'"]
)
def test_a_damaged_schedule_is_named_and_kept_and_the_others_fire(start, capsys, damage):
    agent = start("-p", "No thread ticks.")
    schedules = Schedules(agent)
    for prompt in "First.", "Second.", "Third.":
        schedules.create("* * * * *", "UTC", prompt, True, now=0)
    alter(schedules.path, f"UPDATE schedules SET {damage} WHERE id = 1")
    tick(agent)
    tick(agent)
    alter(schedules.path, f"UPDATE schedules SET {damage} WHERE id = 2")  # Its notice is waiting.
    assert "Third." in agent.inbox.take().text and not agent.inbox
    said = "".join(capsys.readouterr())
    assert said.count("Schedule 1 in") == said.count("Schedule 2 in") == 1
    assert "Its prompt is: First." in schedules.listing() and schedules.delete(1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_note_whose_name_is_not_utf_8_is_named_once(start, use, capsys):
    folder = start().folders.store / "memory"
    odd = write(folder / os.fsdecode(b"caf\xe9.md"), "Likes tea too.")
    write(folder / "drink.md", "Likes tea.")
    (folder / "loop.md").symlink_to("loop.md")
    (found,) = use(start(), call("recall", query="tea"))
    assert found["content"] == "[Your note drink, from memory]\nLikes tea." and odd.exists()
    said = capsys.readouterr().out
    assert said.count("name that is not UTF-8") == said.count("loop.md cannot be read") == 1
