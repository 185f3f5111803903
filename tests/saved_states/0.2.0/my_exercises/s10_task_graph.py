"""A solution to exercise s10."""

from sqlite3 import Connection

READY = """status = 'pending' AND id NOT IN (
    SELECT task FROM needs JOIN tasks AS other ON other.id = needed
    WHERE other.status != 'completed'
)"""


def ready(db: Connection) -> list[str]:
    return [id for (id,) in db.execute(f"SELECT id FROM tasks WHERE {READY} ORDER BY id")]


def claim(db: Connection, id: str, owner: str) -> bool:
    # One statement both checks and changes, so nothing can come between the two.
    change = f"UPDATE tasks SET status = 'claimed', owner = ? WHERE id = ? AND {READY}"
    return db.execute(change, (owner, id)).rowcount == 1
