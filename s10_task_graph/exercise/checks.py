"""The checks for exercise s10."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from threading import Timer
from typing import Any

BOARD = """
CREATE TABLE tasks (id, status, owner);
CREATE TABLE needs (task, needed);
INSERT INTO tasks VALUES ('mix', 'completed', 'x'), ('heat', 'claimed', 'x'),
    ('shape', 'pending', ''), ('bake', 'pending', ''), ('wash', 'pending', '');
INSERT INTO needs VALUES ('shape', 'mix'), ('bake', 'mix'), ('bake', 'heat');
"""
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


def check_ready(work: Any) -> None:
    """A task is ready when it is pending and all that it needs is completed."""
    with two_connections() as (db, _):
        got = work.ready(db)
    assert got == ["shape", "wash"], f"Expected shape and wash (bake still needs heat): {got}"


def check_a_claim(work: Any) -> None:
    """A claim is recorded where other processes can see it."""
    with two_connections() as (db, rival):
        assert work.claim(db, "shape", "me") is True, "shape is ready, so return True."
        row = rival.execute("SELECT status, owner FROM tasks WHERE id = 'shape'").fetchone()
    assert row == ("claimed", "me"), f"Another process sees {row}. Did you commit?"


def check_refusals(work: Any) -> None:
    """A task that is blocked, taken, completed or unknown cannot be claimed."""
    with two_connections() as (db, _):
        for id in ("bake", "heat", "mix", "it's unknown"):
            assert work.claim(db, id, "me") is False, f"{id!r} is not ready, so return False."
            assert not db.in_transaction, "You left a transaction open, which locks everyone out."
        assert not db.execute("SELECT * FROM tasks WHERE owner = 'me'").fetchall(), (
            "Change nothing."
        )


def check_a_race(work: Any) -> None:
    """When a rival strikes just before your UPDATE, there is one winner."""
    with two_connections() as (db, rival):

        def strike(statement: str) -> None:
            if "UPDATE" in statement.upper():
                with suppress(sqlite3.OperationalError):  # You hold the lock, which is fair.
                    rival.execute("UPDATE tasks SET status = 'claimed' WHERE id = 'wash'")

        db.set_trace_callback(strike)
        winners = work.claim(db, "wash", "me") + rival.total_changes
    assert winners == 1, "You both think that you own `wash`. Let nobody between check and change."


def check_a_slow_rival(work: Any) -> None:
    """When the rival is still writing, you wait for it, and do not crash."""
    with two_connections() as (db, rival):
        commit = Timer(0.1, rival.commit)

        def strike(statement: str) -> None:
            if "UPDATE" in statement.upper() and not commit.ident:
                with suppress(sqlite3.OperationalError):
                    rival.execute("BEGIN IMMEDIATE")
                    rival.execute("UPDATE tasks SET status = 'claimed' WHERE id = 'wash'")
                    rival.execute("PRAGMA busy_timeout = 5000")
                    commit.start()

        db.set_trace_callback(strike)
        try:
            winners = work.claim(db, "wash", "me") + rival.total_changes
        except sqlite3.OperationalError as error:
            why = "A plain BEGIN takes no lock until its first write, and by then it is too late."
            raise AssertionError(f"SQLite said: {error}. {why}") from None
        finally:
            db.rollback()
            if commit.ident:
                commit.join()
    assert winners == 1, "The task should have exactly one owner."
