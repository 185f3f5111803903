"""Work is written down with its order, and each piece is claimed exactly once.

A plan belongs to one conversation. The board belongs to the project: it is a SQLite file that any
number of agents and programs share. The tools task_create, task_claim and task_update only call
the methods below.

    pending --claim--> claimed --update--> completed, failed, or pending again

A task may need others. It is ready when it is pending and all of those are completed. A pending
task can be failed without a claim, and a failed one can be made pending again.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from sqlite3 import Connection, Row

SCHEMA = [
    """CREATE TABLE tasks (id TEXT PRIMARY KEY, subject TEXT, description TEXT,
       status TEXT DEFAULT 'pending', note TEXT DEFAULT '', owner TEXT, run TEXT)""",
    "CREATE TABLE needs (task TEXT, needed TEXT, PRIMARY KEY (task, needed))",
    "CREATE INDEX by_status ON tasks (status)",
    "CREATE INDEX by_needed ON needs (needed)",
    # Worked out whenever it is asked for. A stored "ready" flag could fall out of step.
    """CREATE VIEW unmet AS SELECT task, needed FROM needs JOIN tasks ON id = needed
       WHERE status != 'completed'""",
]
READY = "status = 'pending' AND NOT EXISTS (SELECT 1 FROM unmet WHERE task = tasks.id)"


class Board(ABC):
    """The board as one agent sees it."""

    owner: str  # that agent's name
    run_id: str  # this run of the program, since another may have an agent of the same name

    @abstractmethod
    def open(self) -> AbstractContextManager[Connection]:
        """A transaction: nobody else can touch the board in it, and an exception undoes it.

        First, any task whose owner's program has died becomes pending again. Each program holds a
        lock on a file, which the operating system frees when it dies, even by kill -9.
        """

    def create(self, id: str, subject: str, description: str, needs: Sequence[str]) -> None:
        """Add a task, or change one that is still pending. Only a change can make a cycle."""
        with self.open() as db:
            old = db.execute("SELECT * FROM tasks WHERE id = ?", [id]).fetchone()
            if old and (old["subject"], old["status"]) != (subject, "pending"):
                raise ValueError(f"{id} is taken by {old['subject']!r} ({old['status']}).")
            if cycle := find_cycle(db, id, needs):  # No task in a cycle could ever be ready.
                raise ValueError(f"that would make a cycle: {' needs '.join(cycle)}.")
            for needed in needs:
                find(db, needed)
            db.execute("INSERT OR IGNORE INTO tasks (id, subject) VALUES (?, ?)", (id, subject))
            db.execute("UPDATE tasks SET description = ? WHERE id = ?", (description, id))
            db.execute("DELETE FROM needs WHERE task = ?", [id])
            db.executemany("INSERT OR IGNORE INTO needs VALUES (?, ?)", [(id, n) for n in needs])

    def claim(self, id: str) -> Row:
        # One transaction, so nobody comes between the check and the change.
        with self.open() as db:
            task = find(db, id)
            if task["status"] != "pending":
                raise ValueError(f"{id} is already {task['status']} by {task['owner']}.")
            if unmet := column(db, "SELECT needed FROM unmet WHERE task = ?", id):
                raise ValueError(f"{id} is blocked by {', '.join(unmet)}.")
            return self.take(db, task)

    def take(self, db: Connection, task: Row) -> Row:
        claim = "UPDATE tasks SET status = 'claimed', owner = ?, run = ? WHERE id = ?"
        db.execute(claim, (self.owner, self.run_id, task["id"]))
        return task

    def update(self, id: str, status: str, note: str = "") -> list[str]:
        """Complete, fail or release a task. Returns the tasks that this has made ready.

        Whoever claims one of those is shown the note.
        """
        with self.open() as db:
            task = find(db, id)
            mine = (task["owner"], task["run"]) == (self.owner, self.run_id)
            if task["status"] == "completed" or (task["status"] == "claimed" and not mine):
                raise ValueError(f"{id} is already {task['status']} by {task['owner']}.")
            if status == "completed" and task["status"] != "claimed":
                raise ValueError(f"{id} is {task['status']}. Claim it before you complete it.")
            change = "UPDATE tasks SET status = ?, note = ?, owner = ? WHERE id = ?"
            db.execute(change, (status, note, self.owner, id))
            # CROSS JOIN makes SQLite start from `needs`, and not from every task on the board.
            waiting = "SELECT id FROM needs CROSS JOIN tasks ON id = task WHERE needed = ?"
            return column(db, f"{waiting} AND {READY}", id)


def find(db: Connection, id: str) -> Row:
    task: Row | None = db.execute("SELECT * FROM tasks WHERE id = ?", [id]).fetchone()
    if task is None:
        raise LookupError(f"there is no task {id}. Create it first, or see task_list.")
    return task


def find_cycle(db: Connection, id: str, needs: Sequence[str]) -> list[str]:
    """A path from `id` through `needs` and back, found by walking what already waits for `id`."""
    towards, queue = {id: id}, [id]  # for each task reached: the one that it needs, nearer to `id`
    for task in queue:
        if task in needs:
            path = [id, task]
            while path[-1] != id:
                path.append(towards[path[-1]])
            return path
        for waiting in column(db, "SELECT task FROM needs WHERE needed = ?", task):
            if waiting not in towards:
                towards[waiting] = task
                queue.append(waiting)
    return []


def column(db: Connection, query: str, *values: str) -> list[str]:
    return [row[0] for row in db.execute(query, values)]
