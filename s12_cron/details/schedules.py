"""The schedules in their SQLite file, with cron's syntax and time zones."""

from contextlib import AbstractContextManager
from datetime import datetime
from sqlite3 import Connection, Row
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from common.agent import Agent
from common.runtime.saved.database import transaction
from common.runtime.system.current import SYSTEM
from common.text import clip_line

# AUTOINCREMENT never gives an id out twice, so an old notice cannot claim a new schedule.
SCHEMA = [
    """CREATE TABLE schedules (id INTEGER PRIMARY KEY AUTOINCREMENT,
       schedule TEXT, zone TEXT, prompt TEXT, recurring INTEGER, due REAL)"""
]
MAX_SCHEDULES = 50
LAST_MOMENT = 3e10  # in the year 2920; Python's dates have an end
EXAMPLE = "Give five fields (minute hour day month weekday), as in 0 9 * * 1-5."
ONLY_WHILE_OPEN = f"""Schedules fire only while this program is open, in this workspace.
To run while it is closed, have {SYSTEM.scheduler} start it with `--workspace DIR -p PROMPT`."""


class Checked(dict[tuple[object, ...], str]):
    """What is wrong with each row, so that we parse a row once, and not every second."""


class Schedules:
    def __init__(self, agent: Agent) -> None:
        self.path = agent.folders.store / "schedules.sqlite"
        self._checked, self._warn = agent.shared(Checked), agent.display.warn

    def open(self) -> AbstractContextManager[Connection]:
        return transaction(self.path, SCHEMA)

    def rows_that_can_fire(self) -> list[Row]:
        return [row for row in self.rows() if self.can_fire(row)]

    def can_fire(self, row: Row) -> bool:
        """A damaged row is named once. It is kept, and it never fires."""
        if (key := tuple(row)) not in self._checked:
            self._checked[key] = self.damage(row)
            if self._checked[key]:
                self._warn(self._checked[key])
        return not self._checked[key]

    def create(self, schedule: str, zone: str, prompt: str, recurring: bool, now: float) -> str:
        from tzlocal import get_localzone_name

        zone = zone or get_localzone_name() or "UTC"
        if not (due := next_slot(schedule, zone, now)):
            raise ValueError(f"{schedule!r} never comes.")
        with self.open() as db:
            if db.execute("SELECT count(*) FROM schedules").fetchone()[0] >= MAX_SCHEDULES:
                raise ValueError(f"there are {MAX_SCHEDULES} schedules already. Delete one.")
            values = schedule, zone, prompt, recurring, due
            id = db.execute("INSERT INTO schedules VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
            return describe(db.execute("SELECT * FROM schedules WHERE id = ?", [id]).fetchone())

    def delete(self, id: int) -> str:
        with self.open() as db:
            if not db.execute("DELETE FROM schedules WHERE id = ?", [id]).rowcount:
                raise LookupError(f"there is no schedule {id}. See cron_list.")
        return f"Deleted schedule {id}."

    def listing(self) -> str:
        lines = [self.damage(row) or describe(row) for row in self.rows()]
        return "\n".join(lines) or "There are no schedules."

    def rows(self) -> list[Row]:
        if not self.path.exists():
            return []
        with self.open() as db:
            fields = "id, schedule, zone, prompt, recurring, due"
            return db.execute(f"SELECT {fields} FROM schedules").fetchall()

    def damage(self, row: Row) -> str:
        """Why it cannot fire, if it cannot. Even a sound row may name a zone that has gone."""
        try:
            if not all(isinstance(row[field], str) for field in ("schedule", "zone", "prompt")):
                raise ValueError("a field is missing.")
            if not isinstance(row["due"], float) or not 0 <= row["due"] < LAST_MOMENT:
                raise ValueError(f"{row['due']!r} is not a time.")
            next_slot(row["schedule"], row["zone"], row["due"])
        except ValueError as error:
            return (
                f"Schedule {row['id']} in {self.path} is skipped: {error} Delete it and create it "
                f"again. Its prompt is: {row['prompt']}"
            )
        return ""


def next_slot(schedule: str, zone: str, now: float) -> float | None:
    from cronsim import CronSim, CronSimError

    if len(schedule.split()) != 5:  # cronsim would take a sixth for seconds.
        raise ValueError(f"{schedule!r} is not a schedule. {EXAMPLE}")
    try:
        slots = CronSim(schedule, datetime.fromtimestamp(now, ZoneInfo(zone)))
    except CronSimError as error:
        raise ValueError(f"{schedule!r} is not a schedule ({error}). {EXAMPLE}") from None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{zone!r} is not a time zone. Name one like Europe/Paris.") from None
    # In the hour that autumn repeats, a later time on the clock can be an earlier moment.
    return next((slot.timestamp() for slot in slots if slot.timestamp() > now), None)


def describe(row: Row) -> str:
    due = datetime.fromtimestamp(row["due"], ZoneInfo(row["zone"]))
    when = f"{row['schedule']}, next" if row["recurring"] else "once,"
    prompt = clip_line(row["prompt"], 200)
    return f"Schedule {row['id']} ({when} at {due:%Y-%m-%d %H:%M} {row['zone']}): {prompt}"
