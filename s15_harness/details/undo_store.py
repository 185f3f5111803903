"""Where /undo keeps its copies, so that they outlast the program."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.database import transaction
from s02_tool_use.details.disk import MAX_EDIT

MAX_TURNS, MAX_BYTES = 100, 50_000_000  # for a project. Past either, the oldest turns go.
SCHEMA = [
    """CREATE TABLE changes (
        turn TEXT NOT NULL, conversation TEXT NOT NULL, path BLOB NOT NULL,
        partial INTEGER NOT NULL, size INTEGER NOT NULL, before BLOB, after BLOB,
        UNIQUE (turn, path))"""
]
TURNS = """SELECT turn, conversation, SUM(size) AS size FROM changes
           GROUP BY turn ORDER BY MAX(rowid) DESC"""
Content = bytes | None  # None if there is no file


@dataclass
class Change:
    before: Content
    after: Content
    partial: bool  # Something else changed the file between two edits, so `before` is from then.

    def describe_undoing(self, name: Path) -> str:
        part = " Its earlier edits stay, as something else changed it then." if self.partial else ""
        return f"{'Removed' if self.before is None else 'Restored'} {name}.{part}"


class Changes:
    def __init__(self) -> None:
        self.files: dict[Path, Change] = {}  # for the last turn that changed any file
        self.turns: list[str] = []  # the names of this run's turns that changed a file
        self.new_turn = True  # The next edit starts a new set of changes.
        self.unsettled: dict[tuple[Agent, str], Path] = {}  # by call, until its hooks have run
        self.tried: set[str] = set()  # the turns that /undo could not take back whole


def content_of(path: Path) -> Content:
    return path.read_bytes() if path.is_file() else None


def is_untouched(path: Path, change: Change) -> bool:
    with suppress(OSError):
        return path.resolve() == path and content_of(path) == change.after
    return False


def is_too_big(agent: Agent, path: Path) -> bool:
    if too_big := path.is_file() and path.stat().st_size > MAX_EDIT:
        agent.display.warn(f"  {path.name} is over {MAX_EDIT:,} bytes, too big for /undo to keep.")
    return too_big


def new_folder(agent: Agent) -> Path:
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}"
    return agent.folders.store / "undone" / name


def latest_edits(agent: Agent, only: Path | None) -> tuple[str, dict[Path, Change]]:
    """Never another program's work. A turn that cannot be taken back is offered only once."""
    changes = agent.shared(Changes)
    for turn, conversation in turns(agent).items():
        if conversation == agent.conversation.id or turn in changes.turns:
            files = {p: c for p, c in changes_in(agent, turn).items() if only in (None, p)}
            is_stuck = turn in changes.tried and not any(is_untouched(*f) for f in files.items())
            if files and (only or not is_stuck):
                return turn, files
    return "", {}


def why_there_are_none(agent: Agent) -> str:
    other = next((id for id in turns(agent).values() if id != agent.conversation.id), None)
    hint = f" An earlier one has some: /resume {other}" if other else ""
    return f"There is no edit to undo in this conversation.{hint}"


def database(agent: Agent) -> Path:
    return agent.folders.store / "undo.sqlite"


def keep(agent: Agent, path: Path) -> None:
    changes = agent.shared(Changes)
    try:
        save(agent, changes.turns[-1], path, changes.files[path])
    except Unusable as error:  # The edit has been made, so it must not now look as if it failed.
        agent.display.warn(f"  /undo will not cover this edit. {error}")


def save(agent: Agent, turn: str, path: Path, change: Change) -> None:
    conversation = (agent.parent or agent).conversation.id
    size = len(change.before or b"") + len(change.after or b"")
    row = turn, conversation, os.fsencode(path), change.partial, size, change.before, change.after
    with transaction(database(agent), SCHEMA) as db:
        db.execute("REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        total = 0
        for number, older in enumerate(db.execute(TURNS).fetchall()):
            total += older["size"]
            if number and (number >= MAX_TURNS or total > MAX_BYTES):  # The latest stays whole.
                db.execute("DELETE FROM changes WHERE turn = ?", [older["turn"]])


def turns(agent: Agent) -> dict[str, str]:
    """Each turn with its conversation, the latest first."""
    with transaction(database(agent), SCHEMA) as db:
        return {row["turn"]: row["conversation"] for row in db.execute(TURNS)}


def changes_in(agent: Agent, turn: str) -> dict[Path, Change]:
    with transaction(database(agent), SCHEMA) as db:
        rows = db.execute("SELECT * FROM changes WHERE turn = ? ORDER BY rowid", [turn])
        return {
            Path(os.fsdecode(row["path"])): Change(row["before"], row["after"], row["partial"])
            for row in rows
        }


def forget(agent: Agent, turn: str, path: Path) -> None:
    with transaction(database(agent), SCHEMA) as db:
        db.execute("DELETE FROM changes WHERE turn = ? AND path = ?", [turn, os.fsencode(path)])
