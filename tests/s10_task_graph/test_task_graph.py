import sqlite3
import time

import pytest

from common.runtime.saved.runs import Run
from common.start.prompts import respond
from common.types import SetupError
from oneloop.offline.script import call
from s10_task_graph.code import build as s10
from s10_task_graph.details.drawing import MAX_SHOWN, draw
from s10_task_graph.idea import Board
from tests.helpers import python

BOARD = """
import os, sys, time
from pathlib import Path
from s10_task_graph.idea import Board, Run
board = Board(Path(sys.argv[1]), Run(), str(os.getpid()))
"""


@pytest.fixture
def build():
    return s10


@pytest.fixture
def board(tmp_path):
    board = Board(tmp_path / "store", Run(), "me")
    yield board
    board.run.end(board.store)


def create(id, *needs, subject="x"):
    return call("task_create", id=id, subject=subject, blocked_by=list(needs))


def update(id, status):
    return call("task_update", id=id, status=status)


def claim(id):
    return call("task_claim", id=id)


def fill(board, count):
    with board.open() as db:
        rows = [[f"t{number}"] for number in range(count)]
        db.executemany("INSERT INTO tasks (id, subject) VALUES (?, 'x')", rows)


def test_completing_a_task_names_what_became_ready(agent, use):
    graph = create("a"), create("b"), create("c", "a"), create("d", "a", "b")
    steps = claim("a"), update("a", "completed"), claim("b"), update("b", "completed")
    results = [result["content"] for result in use(agent, *graph, *steps)]
    assert results[5::2] == ["a is completed. Now ready: c.", "b is completed. Now ready: d."]


@pytest.mark.parametrize(
    "bad, why",
    [
        (create("d", "a", "nope"), "there is no task nope"),
        (create("d", "d"), "cycle: d needs d"),
        (create("a", "c"), "cycle: a needs c needs b needs a"),
        (create("a", subject="other"), "a is taken by 'x'"),
        (claim("b"), "b is blocked by a"),
        (claim("'; DROP TABLE tasks; --"), "there is no task"),
        (update("a", "completed"), "Claim it before"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(agent, use, bad, why):
    graph, listing = (create("a"), create("b", "a"), create("c", "b")), call("task_list")
    *_, before, result, after = use(agent, *graph, listing, bad, listing)
    assert result["is_error"] and why in result["content"]
    assert before["content"] == after["content"]


def test_a_task_can_fail_reopen_and_be_released(board):
    board.create("a", "x", "", [])
    board.create("b", "x", "", ["a"])
    board.claim("a")
    assert board.update("a", "failed", "no flour") == [] and board.claim_next() is None
    assert "a [failed] x - no flour\n└─ b [blocked]" in draw(board)
    for _ in range(2):
        board.update("a", "pending")
        assert board.claim_next()["id"] == "a"


def test_only_its_owner_can_change_a_claimed_task(board):
    board.create("a", "x", "", [])
    board.claim("a")
    for other in Board(board.store, board.run, "other"), Board(board.store, Run(), "me"):
        with pytest.raises(ValueError, match="already claimed by me"):
            other.update("a", "pending")


def test_a_claim_comes_back_when_its_owner_is_killed(board):
    board.create("a", "x", "", [])
    with python(
        BOARD + "board.claim('a'); print(flush=True); time.sleep(60)", board.store
    ) as owner:
        owner.stdout.readline()
        assert board.claim_next() is None
        owner.kill()
    assert "last owner stopped" in board.claim("a")["note"]


@pytest.mark.slow
def test_eight_processes_claim_each_of_1000_tasks_once(board):
    fill(board, 1000)
    race = """
print(flush=True); input()
while task := board.claim_next():
    print(task["id"])
    time.sleep(0.005)
print("end", flush=True); input()
"""
    racers = [python(BOARD + race, board.store) for _ in range(8)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    claims = [list(iter(racer.stdout.readline, "end\n")) for racer in racers]
    for racer in racers:
        racer.communicate("\n")
    assert sorted(sum(claims, [])) == sorted(f"t{number}\n" for number in range(1000))
    assert sum(map(bool, claims)) > 1


@pytest.mark.parametrize("delay", [0, 0.013, 0.031])
def test_kill_9_during_a_save_loses_nothing(board, delay):
    saves = """
for n in range(10**6):
    board.create(str(n), "x", "y" * 9000, [str(n - 1)] * bool(n))
    print(n, flush=True)
"""
    with python(BOARD + saves, board.store) as writer:
        writer.stdout.readline()
        time.sleep(delay)
        writer.kill()
        confirmed = 1 + len(writer.stdout.readlines())
    with board.open() as db:
        tasks, needs = (db.execute(f"SELECT * FROM {t}").fetchall() for t in ("tasks", "needs"))
    assert len(tasks) - confirmed in (0, 1) and len(needs) == len(tasks) - 1
    assert {len(task["description"]) for task in tasks} == {9000}


def test_the_listing_is_bounded_and_shows_what_is_pressing(board):
    fill(board, 10_000)
    board.claim("t9999")
    lines = draw(board).splitlines()
    assert len(lines) == MAX_SHOWN + 1 and "t9999 [claimed by me] x" in lines
    assert lines[-1].startswith("1 claimed, 9,999 ready")


def test_a_board_from_a_newer_version_is_refused(board):
    fill(board, 1)
    (db := sqlite3.connect(board.store / "tasks.sqlite")).execute("PRAGMA user_version = 2")
    db.close()
    with pytest.raises(SetupError, match="newer One Loop"):
        draw(board)


def test_the_user_can_clear_the_board_unless_a_task_is_claimed(agent, use, capsys):
    use(agent, create("a"), claim("a"))
    respond(agent, "/tasks clear")
    assert "at work on a" in capsys.readouterr().out
    use(agent, update("a", "completed"))
    respond(agent, "/tasks clear")
    assert "There are no tasks." in capsys.readouterr().out
