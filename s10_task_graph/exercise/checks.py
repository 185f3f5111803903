"""The checks for exercise s10."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from threading import Timer
from typing import Any

from course.exercises.checking import Unmet, about, require

BOARD = """
CREATE TABLE tasks (id, status, owner);
CREATE TABLE needs (task, needed);
INSERT INTO tasks VALUES ('mix', 'completed', 'x'), ('heat', 'claimed', 'x'),
    ('shape', 'pending', ''), ('bake', 'pending', ''), ('wash', 'pending', '');
INSERT INTO needs VALUES ('shape', 'mix'), ('bake', 'mix'), ('bake', 'heat');
"""
STEAL = """UPDATE tasks SET status = 'claimed', owner = 'rival'
    WHERE id = 'wash' AND status = 'pending'"""
connect = partial(sqlite3.connect, isolation_level=None, check_same_thread=False)


@contextmanager
def two_connections() -> Iterator[tuple[sqlite3.Connection, sqlite3.Connection]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(connect(f"{folder}/db", timeout=5)) as mine,
        closing(connect(f"{folder}/db", timeout=0)) as rivals,
    ):
        mine.executescript(BOARD)
        yield mine, rivals


def claim(work: Any, db: sqlite3.Connection, id: str) -> bool:
    got = work.claim(db, id, "me")
    require(got in (True, False), "claim returns True or False.", f"it returned {got!r} for {id}.")
    require(
        not db.in_transaction,
        "claim ends any transaction that it begins, on every way out.",
        f"one was still open after you returned {got} for {id}.",
        "Nobody else sees its changes, and it locks everyone out.",
    )
    return bool(got)


def state(db: sqlite3.Connection, id: str) -> str:
    row = db.execute("SELECT status, owner FROM tasks WHERE id = ?", [id]).fetchone()
    return f"{row[0]}, with the owner {row[1]!r}" if row else "not on the board"


def one_winner(won: bool, rival_won: bool, rival: sqlite3.Connection, moment: str) -> None:
    require(
        not (won and rival_won),
        "only one of you gets the task wash.",
        f"a rival claimed it {moment}, and you returned True too.",
        "Let nobody come between the check and the change.",
        "Checking in one transaction and claiming in the next",
    )
    require(won or rival_won, "you get wash if the rival does not.", "you returned False.")
    wanted, got = f"claimed, with the owner {'me' if won else 'rival'!r}", state(rival, "wash")
    require(got == wanted, f"you returned {won}, so wash is {wanted}.", f"it is {got}.")


def race(work: Any, step: int) -> bool:
    """The rival strikes before this one of the learner's statements. False if there are fewer."""
    statements: list[str] = []
    stolen: list[int] = []
    with two_connections() as (db, rival):

        def strike(statement: str) -> None:
            statements.append(" ".join(statement.split()))
            if len(statements) == step:
                with suppress(sqlite3.OperationalError):  # You hold the lock, which is fair.
                    stolen.append(rival.execute(STEAL).rowcount)

        db.set_trace_callback(strike)
        won = claim(work, db, "wash")
        if reached := len(statements) >= step:
            one_winner(won, any(stolen), rival, f"just before your `{statements[step - 1]}`")
    return reached


@about("ready")
def check_ready(work: Any) -> None:
    """A task is ready when it is pending and all that it needs is completed."""
    with two_connections() as (db, _):
        db.execute("INSERT INTO tasks VALUES ('air', 'pending', ''), ('cool', 'pending', '')")
        db.execute("INSERT INTO needs VALUES ('cool', 'wash')")
        got = work.ready(db)
        require(
            isinstance(got, list | tuple) and all(isinstance(id, str) for id in got),
            "a list of ids, such as ['air', 'shape'].",
            f"you returned {got!r}.",
        )
    require(
        list(got) == ["air", "shape", "wash"],
        "air, shape, wash, in that order.",
        f"you gave {', '.join(got) or 'nothing'}.",
        "mix is completed, heat is claimed, and the rest are pending. air and wash need nothing,\n"
        "shape needs mix, bake needs mix and heat, and cool needs wash.",
    )


@about("claim")
def check_a_claim(work: Any) -> None:
    """A claim is recorded where other processes can see it."""
    with two_connections() as (db, rival):
        require(claim(work, db, "shape"), "True for shape, which is ready.", "you returned False.")
        for id, wanted in (
            ("shape", "claimed, with the owner 'me'"),
            ("wash", "pending, with the owner ''"),
        ):
            expected = f"after 'me' claims shape, {id} is {wanted}."
            require(state(rival, id) == wanted, expected, f"it is {state(rival, id)}.")


@about("claim")
def check_refusals(work: Any) -> None:
    """A task that is blocked, taken, completed or unknown cannot be claimed."""
    cases = {"bake": "blocked", "heat": "claimed", "mix": "completed", "it's new": "unknown"}
    with two_connections() as (db, rival):
        before = list(rival.iterdump())
        for id, case in cases.items():
            require(
                not claim(work, db, id), f"False for {id!r}, which is {case}.", "you gave True."
            )
            expected = f"the refused claim of {id!r} changes nothing."
            require(list(rival.iterdump()) == before, expected, f"it is now {state(rival, id)}.")


@about("claim")
def check_a_race(work: Any) -> None:
    """Whichever of your statements a rival strikes before, there is one winner."""
    step = 1
    while race(work, step):
        step += 1


@about("claim")
def check_a_slow_rival(work: Any) -> None:
    """When the rival is still writing, you wait for it, and do not crash."""
    stolen: list[int] = []
    with two_connections() as (db, rival):
        commit = Timer(0.1, rival.commit)

        def strike(statement: str) -> None:
            if "UPDATE" in statement.upper() and not commit.ident:
                with suppress(sqlite3.OperationalError):
                    rival.execute("BEGIN IMMEDIATE")
                    stolen.append(rival.execute(STEAL).rowcount)
                    rival.execute("PRAGMA busy_timeout = 5000")
                    commit.start()

        db.set_trace_callback(strike)
        try:
            won = claim(work, db, "wash")
        except sqlite3.OperationalError as error:
            why = "A plain BEGIN takes no lock until its first write, and by then it is too late."
            raise Unmet("you wait for the rival.", f"SQLite said: {error}.", why) from None
        finally:
            db.rollback()
            if commit.ident:
                commit.join()
        one_winner(won, any(stolen), rival, "while you waited")
