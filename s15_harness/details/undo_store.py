"""The database of /undo: the copies, the calls that are under way, and each turn's changes."""

import json
import math
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection, Row

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.database import transaction
from common.runtime.saved.runs import Run, is_alive
from common.services.changes import TooManyFiles
from s11_background.idea import Job
from s15_harness.details.contents import Change, Content, about
from s15_harness.details.copies import Copies, Difference, Scope

MAX_TURNS, MAX_BYTES = 100, 50_000_000  # for a project. Past either, the oldest turns go.
MAX_UNWATCHED = 600  # seconds. After a crash or during a job, a later change is the user's.
SCHEMA = [
    """CREATE TABLE changes (
        turn TEXT NOT NULL, conversation TEXT NOT NULL, path BLOB NOT NULL,
        partial INTEGER NOT NULL, size INTEGER NOT NULL, before BLOB, after BLOB,
        UNIQUE (turn, path))"""
]
VERSION_2 = [
    "ALTER TABLE changes ADD before_mode INTEGER",
    "ALTER TABLE changes ADD after_mode INTEGER",
    "ALTER TABLE changes ADD unsure INTEGER",  # It changed while no call of ours was running.
    "CREATE TABLE copies (name BLOB PRIMARY KEY, stamp TEXT, size INTEGER, data BLOB)",
    """CREATE TABLE calls (id TEXT PRIMARY KEY, turn TEXT, conversation TEXT, run TEXT,
        scope TEXT, seen REAL)""",
]
TURNS = """SELECT turn, conversation, SUM(size) AS size FROM changes
           GROUP BY turn ORDER BY MAX(rowid) DESC"""
GAP = Change(Content(None), None)  # If a turn has this for the workspace, it lacks some copies.


class Undo:
    def __init__(self) -> None:
        self.turns = [secrets.token_hex(8)]  # The last one is the present turn.
        self.running: dict[tuple[Agent, str], str] = {}  # for each call: the id of its row
        self.jobs: dict[str, Job] = {}  # for the row of each call that started a job
        self.begun: set[str] = set()  # the turns in which a call may have changed a file
        self.tried: set[str] = set()  # the turns that /undo could not take back whole

    def new_turn(self) -> None:
        self.turns.append(secrets.token_hex(8))


class Store:
    """One transaction."""

    def __init__(self, agent: Agent, db: Connection) -> None:
        self.agent, self.db, self.undo = agent, db, agent.shared(Undo)
        self.conversations: dict[str, str] = {}  # by turn
        self.is_unsure = False  # about the changes that are being noted now

    def copy(self, scope: Scope) -> None:
        """What has changed since our last look is the user's work, and belongs to no turn."""
        for _ in self.agent.shared(Copies).update(self.db, self.agent, scope):
            pass

    def begin(self, scope: Scope) -> str:
        """Note that a call is about to change these files. Returns the id of the call's row."""
        id, run = secrets.token_hex(8), self.agent.shared(Run)
        run.announce(self.agent.folders.store)
        whose = self.undo.turns[-1], conversation_of(self.agent), run.id
        row = id, *whose, json.dumps([scope.files, scope.whole, scope.moves_from]), time.time()
        self.db.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?)", row)
        self.undo.begun.add(self.undo.turns[-1])
        return id

    def changes_of_calls(self, ended: str = "") -> Iterator[tuple[str, *Difference]]:
        """For each call that has begun and is not known to be over: its turn, and its changes."""
        rows = self.db.execute("SELECT * FROM calls").fetchall()
        for row in sorted(rows, key=lambda row: row["id"] != ended):
            is_watched = row["id"] in (ended, *self.undo.running.values())
            until = math.inf if is_watched else row["seen"] + MAX_UNWATCHED
            scope = replace(Scope(*json.loads(row["scope"])), until=until)
            self.conversations[row["turn"]] = row["conversation"]
            self.is_unsure = scope.whole and not is_watched
            try:
                for difference in self.agent.shared(Copies).update(self.db, self.agent, scope):
                    yield row["turn"], *difference
            except TooManyFiles:
                self.keep(row["turn"], self.agent.workspace, GAP)
            if self.goes_on(row):
                self.db.execute("UPDATE calls SET seen = ? WHERE id = ?", (time.time(), row["id"]))
            else:
                self.give_up(row["id"])
        self.prune()

    def goes_on(self, row: Row) -> bool:
        if job := self.undo.jobs.get(row["id"]):
            return not job.over.is_set()
        if row["turn"] in self.undo.turns:
            return row["id"] in self.undo.running.values()
        return is_alive(self.agent.folders.store, row["run"])

    def give_up(self, id: str) -> None:
        self.db.execute("DELETE FROM calls WHERE id = ?", [id])
        self.undo.jobs.pop(id, None)

    def keep(self, turn: str, path: Path, change: Change) -> None:
        contents = change.before, change.after
        # The sandbox holds the place of .claude with an empty folder, which is not the model's.
        is_ours = path.name == ".claude" and not change.before
        if is_ours or (change.has_copies and change.before == change.after):
            self.forget(turn, path)
            return
        data, modes = [c and c.data for c in contents], [c and c.mode for c in contents]
        size = sum(len(each or b"") for each in data)
        key = turn, self.conversations[turn], os.fsencode(path)
        query = "SELECT unsure FROM changes WHERE turn = ? AND conversation = ? AND path = ?"
        unsure = self.is_unsure or any(row[0] for row in self.db.execute(query, key))
        row = *key, change.partial, size, *data, *modes, unsure
        self.db.execute("REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def change(self, turn: str, path: Path) -> Change | None:
        query = "SELECT * FROM changes WHERE turn = ? AND path = ?"
        row = self.db.execute(query, [turn, os.fsencode(path)]).fetchone()
        return change_in(row) if row else None

    def changes(self, turn: str) -> dict[Path, Change]:
        rows = self.db.execute("SELECT * FROM changes WHERE turn = ? ORDER BY rowid", [turn])
        return {Path(os.fsdecode(row["path"])): change_in(row) for row in rows}

    def turns(self) -> dict[str, str]:
        """Each turn with its conversation, the latest first."""
        return {row["turn"]: row["conversation"] for row in self.db.execute(TURNS)}

    def forget(self, turn: str, path: Path) -> None:
        self.db.execute(
            "DELETE FROM changes WHERE turn = ? AND path = ?", [turn, os.fsencode(path)]
        )

    def prune(self) -> None:
        total = 0
        for number, older in enumerate(self.db.execute(TURNS).fetchall()):
            total += older["size"]
            if number and (number >= MAX_TURNS or total > MAX_BYTES):  # The latest stays whole.
                self.db.execute("DELETE FROM changes WHERE turn = ?", [older["turn"]])


def change_in(row: Row) -> Change:
    def content(data: bytes | None, mode: int | None) -> Content | None:
        if mode is None and data is not None:  # Version 1 kept no modes, so the file keeps its own.
            now = about(Path(os.fsdecode(row["path"])))
            return Content(data, now.st_mode) if now else Content(data)
        return None if mode is None else Content(data, mode)

    before, after = (content(row[side], row[f"{side}_mode"]) for side in ("before", "after"))
    return Change(before, after, bool(row["partial"]), bool(row["unsure"]))


def database(agent: Agent) -> Path:
    return agent.folders.store / "undo.sqlite"


def conversation_of(agent: Agent) -> str:
    return conversation_of(agent.parent) if agent.parent else agent.conversation.id


@contextmanager
def open_store(agent: Agent) -> Iterator[Store]:
    with transaction(database(agent), SCHEMA, [VERSION_2]) as db:
        store, gaps = Store(agent, db), list(agent.folders.store.glob("undo-gap.*.*"))
        for gap in sorted(gaps, key=lambda file: file.stat().st_mtime_ns):
            _, conversation, turn = gap.name.split(".")
            store.conversations[turn] = conversation
            store.keep(turn, agent.workspace, GAP)
        yield store
    for gap in gaps:
        gap.unlink(missing_ok=True)


@contextmanager
def or_note_a_gap(agent: Agent) -> Iterator[None]:
    """Work goes on with no copy, as when the disk is full. But /undo must hear of that.

    Otherwise /undo would take back the turn before. An empty file fits even on a full disk, and if
    we cannot make that file either, the error stops the call.
    """
    try:
        yield
    except (Unusable, OSError) as error:
        name = f"undo-gap.{conversation_of(agent)}.{agent.shared(Undo).turns[-1]}"
        if not (gap := agent.folders.store / name).exists():
            gap.touch()
            agent.display.warn(f"  /undo will not cover all of this turn. {error}")
