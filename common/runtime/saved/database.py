"""SQLite, for what several processes share."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from common.runtime.saved.damage import Unusable

WAIT = 60  # seconds to wait for another process's transaction
CURE = "Check the disk. If the file is damaged, move it away to start afresh."
COLUMNS = """SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c
             WHERE m.type IN ('table', 'view')"""
# What a mistake in a statement can bring. So can damage, so the file is looked at as well.
SLIPS = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH)


@contextmanager
def transaction(
    path: Path, schema: Sequence[str], upgrades: Sequence[Sequence[str]] = ()
) -> Iterator[sqlite3.Connection]:
    """The block has the database to itself. All of its changes are kept, or none of them.

    `schema` makes version 1 of the file, and each of the `upgrades` makes the next version.
    """
    make_folder(path)
    versions = [schema, *upgrades]
    try:
        with closing(sqlite3.connect(path, timeout=WAIT, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN IMMEDIATE")  # Locks now, so that what we read is true when we write.
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(versions):
                raise Unusable(f"{path} was saved by a newer One Loop. Upgrade to open it.")
            for number, statements in enumerate(versions[version:], version + 1):
                for statement in [*statements, f"PRAGMA user_version = {number}"]:
                    db.execute(statement)
            yield db
            db.commit()
    except (sqlite3.DatabaseError, UnicodeDecodeError, IndexError) as error:
        if code_of(error) == sqlite3.SQLITE_BUSY:
            raise Unusable(f"Another program keeps {path} locked. Close that one.") from error
        if code_of(error) in SLIPS or not isinstance(error, sqlite3.OperationalError):
            check_file(path, [statement for each in versions for statement in each])
            if code_of(error) in (*SLIPS, None):
                raise  # The file is sound, so the mistake is in the caller's code.
        raise Unusable(f"Cannot use {path} ({error}). {CURE}") from error


def check_file(path: Path, schema: Sequence[str] = ()) -> None:
    """Raise Unusable if the file is damaged, or if its tables are not those of the schema."""
    with closing(sqlite3.connect(":memory:")) as model:
        for statement in schema:
            model.execute(statement)
        wanted = set(model.execute(COLUMNS))
    if not os.path.lexists(path):
        return
    try:
        with closing(sqlite3.connect(path, timeout=WAIT)) as db:
            found = set(db.execute(COLUMNS))
            is_new = not found and not db.execute("PRAGMA user_version").fetchone()[0]
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise ValueError("it fails SQLite's integrity check")
            if not is_new and not wanted <= found:
                raise ValueError("a table or a column is missing")
    except (sqlite3.DatabaseError, ValueError) as error:
        raise Unusable(f"Cannot use {path} ({error}). {CURE}") from error


def make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unusable(f"Cannot use {path} ({error}). {CURE}") from error


def code_of(error: Exception) -> int | None:
    """SQLite's own number for the kind of error, which is the low byte."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return code and code & 0xFF
