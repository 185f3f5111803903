"""Tasks are saved with their dependencies, and only one agent can claim each.

A plan from s05 belongs to one conversation. The task board belongs to the project: it is a SQLite
file that any number of agents and programs share. Each of the model's tools only calls a
method of the board, as task_claim and task_update do below.

    pending --claim--> claimed --update--> completed, failed, or pending again

A task may need other tasks. It is ready when it is pending and all the tasks that it needs are
completed. `update` can also mark a pending task as failed, or a failed task as pending.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Annotated, Literal

from annotated_types import MaxLen

from common.agent import Agent
from common.runtime.saved.database import transaction
from common.runtime.saved.runs import Run, is_alive
from common.text import count
from common.tools import Effect, tool

LEAD = "lead"  # the name of the agent that the user talks to
MAX_NAMED = 20  # of the tasks that became ready
SCHEMA = [
    """CREATE TABLE tasks (id TEXT PRIMARY KEY, subject TEXT, description TEXT,
       status TEXT DEFAULT 'pending', note TEXT DEFAULT '', owner TEXT, run TEXT)""",
    "CREATE TABLE needs (task TEXT, needed TEXT, PRIMARY KEY (task, needed))",
    "CREATE INDEX by_status ON tasks (status)",
    "CREATE INDEX by_needed ON needs (needed)",
    # SQLite computes this view each time. A stored "ready" flag could become out of date.
    """CREATE VIEW unmet AS SELECT task, needed FROM needs JOIN tasks ON id = needed
       WHERE status != 'completed'""",
]
READY = "status = 'pending' AND NOT EXISTS (SELECT 1 FROM unmet WHERE task = tasks.id)"
RELEASE = "UPDATE tasks SET status = 'pending', note = ? WHERE status = 'claimed' AND run = ?"


class Board:
    """The board as one agent sees it."""

    def __init__(self, store: Path, run: Run, owner: str) -> None:
        # Two programs may each have an agent with the same name, so we also record the program.
        self.store, self.run, self.owner = store, run, owner

    @contextmanager
    def open(self) -> Iterator[Connection]:
        """A transaction: nobody else can use the board meanwhile. An error undoes its changes."""
        with transaction(self.store / "tasks.sqlite", SCHEMA) as db:
            # A program that holds tasks also holds a lock on a file. The operating system frees
            # that lock when the program dies, so we know when to release its tasks.
            for run in column(db, "SELECT DISTINCT run FROM tasks WHERE status = 'claimed'"):
                if run != self.run.id and not is_alive(self.store, run):
                    db.execute(RELEASE, ("Its last owner stopped, perhaps half-way.", run))
            yield db

    def create(self, id: str, subject: str, description: str, needs: Sequence[str]) -> None:
        """Add a task, or change a task that is still pending."""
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
        # The check and the change are in one transaction, so two agents cannot both get the task.
        with self.open() as db:
            task = find(db, id)
            if task["status"] != "pending":
                raise ValueError(f"{id} is already {task['status']} by {task['owner']}.")
            if unmet := column(db, "SELECT needed FROM unmet WHERE task = ?", id):
                raise ValueError(f"{id} is blocked by {', '.join(unmet)}.")
            return self.take(db, task)

    def claim_next(self, skip: Collection[str] = ()) -> Row | None:
        """Claim the oldest task that is ready, if there is one."""
        with self.open() as db:
            ready = db.execute(f"SELECT * FROM tasks WHERE {READY} ORDER BY rowid")
            task = next((task for task in ready if task["id"] not in skip), None)
            return task and self.take(db, task)

    def take(self, db: Connection, task: Row) -> Row:
        self.run.announce(self.store)  # This takes the lock that shows that we are alive.
        claim = "UPDATE tasks SET status = 'claimed', owner = ?, run = ? WHERE id = ?"
        db.execute(claim, (self.owner, self.run.id, task["id"]))
        return task

    def update(self, id: str, status: str, note: str = "") -> list[str]:
        """Complete, fail or release a task. Returns the tasks that became ready as a result.

        An agent that claims one of those tasks is shown the note.
        """
        with self.open() as db:
            task = find(db, id)
            mine = (task["owner"], task["run"]) == (self.owner, self.run.id)
            if task["status"] == "completed" or (task["status"] == "claimed" and not mine):
                raise ValueError(f"{id} is already {task['status']} by {task['owner']}.")
            if status == "completed" and task["status"] != "claimed":
                raise ValueError(f"{id} is {task['status']}. Claim it before you complete it.")
            change = "UPDATE tasks SET status = ?, note = ?, owner = ? WHERE id = ?"
            db.execute(change, (status, note, self.owner, id))
            # CROSS JOIN makes SQLite start from `needs`, and not from every task on the board.
            waiting = "SELECT id FROM needs CROSS JOIN tasks ON id = task WHERE needed = ?"
            return column(db, f"{waiting} AND {READY}", id)

    def held(self) -> list[str]:
        """The ids of the tasks that this agent has claimed and not yet finished."""
        with self.open() as db:
            mine = "SELECT id FROM tasks WHERE status = 'claimed' AND owner = ? AND run = ?"
            return column(db, mine, self.owner, self.run.id)

    def needed_by(self, id: str) -> list[Row]:
        with self.open() as db:
            query = "SELECT tasks.* FROM needs JOIN tasks ON id = needed WHERE task = ?"
            return db.execute(query, [id]).fetchall()


@tool(lambda args: Effect("bookkeeping"))
def task_claim(agent: Agent, id: str) -> str:
    """Take a ready task before you work on it, and get its description."""
    board = board_of(agent)
    return briefing(board, board.claim(id))


@tool(lambda args: Effect("bookkeeping", "tasks"))
def task_update(
    agent: Agent,
    id: str,
    status: Literal["completed", "failed", "pending"],
    note: Annotated[str, MaxLen(1_000), "For whoever works on it or on what it blocks."] = "",
) -> str:
    """Complete or fail a task. `pending` releases your claim, or reopens a failed task."""
    ready = board_of(agent).update(id, status, note)
    if len(ready) > MAX_NAMED:
        ready[MAX_NAMED:] = [count(len(ready) - MAX_NAMED, "other")]
    return f"{id} is {status}." + (f" Now ready: {', '.join(ready)}." if ready else "")


def board_of(agent: Agent) -> Board:
    return Board(agent.folders.store, agent.shared(Run), agent.name or LEAD)


def briefing(board: Board, task: Row) -> str:
    """What an agent is told when it claims a task, with the notes of the tasks that it needs."""
    lines = [f"Your task is {task['id']}: {task['subject']}", task["description"], task["note"]]
    lines += [f"From {t['id']}: {t['note']}" for t in board.needed_by(task["id"]) if t["note"]]
    return "\n".join(filter(None, lines))


def find(db: Connection, id: str) -> Row:
    task: Row | None = db.execute("SELECT * FROM tasks WHERE id = ?", [id]).fetchone()
    if task is None:
        raise LookupError(f"there is no task {id}. Create it first, or see task_list.")
    return task


def find_cycle(db: Connection, id: str, needs: Sequence[str]) -> list[str]:
    """If one of `needs` already waits for `id`, return the cycle. Otherwise return []."""
    # We visit each task that waits for `id`. `towards` leads from such a task back to `id`.
    towards, queue = {id: id}, [id]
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
