"""Our copy of each file, as we last saw it. Only what has changed is copied again."""

import json
import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from sqlite3 import Connection

from common.agent import Agent
from common.services.changes import Snapshot, Stamp, differences, snapshot, stamp_of
from s15_harness.details.contents import Content, about, read

MAX_COPIED = 500_000_000  # bytes for a project. The smallest files are copied first.
Difference = tuple[Path, Content | None, Content | None]  # the path, before, and after


@dataclass(frozen=True)
class Scope:
    """The files that a call may change."""

    files: list[str]  # These are copied even if the project ignores them.
    whole: bool = False  # The call may change any file in the workspace.
    moves_from: float = 0  # If the call runs `mv`: when it began.
    until: float = math.inf  # A change after this time is not the call's.


class Copies:
    """The stamps of the table `copies`. They stay in memory, because reading them takes time."""

    def __init__(self) -> None:
        self.stamps: Snapshot = {}
        self.used = self.edition = -1
        self.inodes: set[int] = set()  # of the files that we have copies of, once we need to know

    def load(self, db: Connection) -> None:
        """Another program may have changed the table, and so each change gives it a new edition."""
        edition = db.execute("PRAGMA application_id").fetchone()[0]
        if edition != self.edition:
            rows = db.execute("SELECT name, stamp, size FROM copies").fetchall()
            self.stamps = {os.fsdecode(name): from_json(stamp) for name, stamp, _ in rows}
            self.used, self.edition = sum(row["size"] for row in rows), edition

    def update(self, db: Connection, agent: Agent, scope: Scope) -> Iterator[Difference]:
        """Bring the copies up to date, and yield what has changed."""
        self.load(db)
        self.inodes = set()
        now = snapshot(agent) if scope.whole else {}
        names = {*(differences(self.stamps, now) if scope.whole else ()), *scope.files}
        new_stamps: dict[str, Stamp | None] = {}
        for name in sorted(names, key=lambda name: now[name].size if name in now else 0):
            path, old = agent.workspace / name, self.stamps.get(name)
            found = None if name in now else about(path)
            new = stamp_of(found, ignored=scope.whole) if found else now.get(name)
            if new == old:
                continue
            if not new_stamps:  # If the transaction fails, the two editions differ.
                self.edition = int.from_bytes(os.urandom(3)) + 1
                db.execute(f"PRAGMA application_id = {self.edition}")
            before = self.remove(db, name) if old else None
            wanted = name in scope.files or bool(before and before.data is not None)
            after = self.add(db, name, path, new, wanted) if new else None
            new_stamps[name] = to_keep(new, after) if new and after else None
            if new and not old and name not in scope.files and self.is_old(name, new, scope):
                before = Content(None, new.mode)  # It is the user's, so /undo must not remove it.
            if is_news(old, new, before, after) and not (new and new.times[0] > scope.until * 1e9):
                yield path, before, after
        for name, stamp in new_stamps.items():
            self.stamps.update({name: stamp}) if stamp else self.stamps.pop(name)

    def remove(self, db: Connection, name: str) -> Content:
        key = [os.fsencode(name)]
        row = db.execute("SELECT size, data FROM copies WHERE name = ?", key).fetchone()
        db.execute("DELETE FROM copies WHERE name = ?", key)
        self.used -= row["size"]
        return Content(row["data"], self.stamps[name].mode)

    def add(self, db: Connection, name: str, path: Path, stamp: Stamp, wanted: bool) -> Content:
        fits = not stamp.ignored and self.used + stamp.size <= MAX_COPIED
        content = (
            read(path, stamp.mode, stamp.size) if wanted or fits else Content(None, stamp.mode)
        )
        self.used += (size := len(content.data or b""))
        row = os.fsencode(name), json.dumps(to_keep(stamp, content)), size, content.data
        db.execute("INSERT INTO copies VALUES (?, ?, ?, ?)", row)
        return content

    def is_old(self, name: str, stamp: Stamp, scope: Scope) -> bool:
        """Whether a file that is new to us was in an ignored folder, or was moved here from one."""
        folders = (self.stamps.get(str(folder)) for folder in PurePosixPath(name).parents)
        if any(folder and folder.ignored for folder in folders):
            return True
        if stamp.is_folder or stamp.times[0] >= (scope.moves_from - 0.02) * 1e9:
            return False
        self.inodes = self.inodes or {s.inode for s in self.stamps.values() if not s.ignored}
        return stamp.inode not in self.inodes


def is_news(
    old: Stamp | None, new: Stamp | None, before: Content | None, after: Content | None
) -> bool:
    if not old and new and new.ignored and after and after.data is None:
        return False  # It is a new cache or a new log.
    if old and new and before and before.data is None:  # With no copy, we go by the stamps.
        return old._replace(ignored=new.ignored) != new
    return before != after or bool(after and after.data is None)


def to_keep(stamp: Stamp, content: Content) -> Stamp:
    """A second write in the same tick of the disk's clock would not show, so we will look again."""
    changed = max(stamp.times)
    tick = 2e9 if changed % 1_000_000 == 0 else 2e7  # Some disks count only whole seconds.
    is_fresh = content.data is not None and time.time_ns() - changed < tick
    return stamp._replace(times=(0, 0)) if is_fresh else stamp


def from_json(text: str) -> Stamp:
    mode, size, times, inode, ignored = json.loads(text)
    return Stamp(mode, size, tuple(times), inode, ignored)
