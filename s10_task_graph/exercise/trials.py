"""The checks of `oneloop build s10`. Another program is only a board with a run of its own."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from common.runtime.saved.runs import Run
from course.exercises.checking import about, require
from course.exercises.trial import Trial
from oneloop.offline.script import call
from s10_task_graph.idea import Board, find

FAILED = "Treating a failed task as finished"
WORDS = "Don't round up."  # The ' breaks SQL that is put together with an f-string.


class Watched(Board):
    def __init__(self, trial: Trial, owner: str = "lead", run: Run | None = None) -> None:
        super().__init__(trial.scratch / "board", run or Run(), owner)
        trial.running.callback(self.run.end, self.store)
        self.before_open: Callable[[], None] = lambda: None
        self.is_open = False

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        happened = "you opened a second inside the first, and the second would wait for ever."
        require(not self.is_open, "one transaction at a time.", happened)
        self.before_open()
        self.is_open = True
        try:
            with super().open() as db:
                yield db
        finally:
            self.is_open = False

    def add(self, id: str, *needs: str, status: str = "pending", note: str = "") -> None:
        """Add a task without the learner's `create`. The task's subject is its id."""
        with self.open() as db:
            row = id, id, "", status, note, self.owner, self.run.id
            db.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            db.executemany("INSERT INTO needs VALUES (?, ?)", [(id, need) for need in needs])
        if status == "claimed":
            self.run.announce(self.store)

    def saved(self, id: str) -> dict[str, Any]:
        with self.open() as db:
            row = db.execute("SELECT * FROM tasks WHERE id = ?", [id]).fetchone()
            needs = [n for (n,) in db.execute("SELECT needed FROM needs WHERE task = ?", [id])]
        return {**dict(row), "needs": " and ".join(sorted(needs))} if row else {}


def holds(board: Watched, id: str, after: str, why: str = "", **wanted: str) -> None:
    task = board.saved(id)
    require(task, f"{id} is on the board after {after}.", "it is not there.")
    for name, value in wanted.items():
        expected = f"after {after}, {id} has the {name} {value!r}."
        require(task[name] == value, expected, f"it has {task[name]!r}.", why)


def refused(action: Callable[[], object], case: str, *words: str, mistake: str = "") -> None:
    try:
        action()
    except (ValueError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):  # This is a bug, and not a refusal.
            raise
        for word in words:
            require(word in str(error), f"your refusal {case} names {word}.", f"it is '{error}'.")
    else:
        require(False, f"you refuse {case}.", "you raised no ValueError.", mistake=mistake)


def race(trial: Trial, name: str, action: Callable[[Watched], object], mistake: str = "") -> None:
    """If `action` opens the board again and has changed nothing yet, a rival claims `race`."""
    board, rival = Watched(trial), Watched(trial, "rival")
    board.add("race")
    before, opened, stolen = board.saved("race"), False, False

    def strike() -> None:
        nonlocal opened, stolen
        if opened and rival.saved("race") == before:
            with rival.open() as db:
                stolen = bool(rival.take(db, find(db, "race")))
        opened = True

    board.before_open = strike
    with suppress(ValueError):
        action(board)
        expected = f"nobody can come between the checks in `{name}` and its change."
        happened = "a rival claimed the task between two of your transactions, and you went on."
        require(not stolen, expected, happened, "Use one `with self.open()`.", mistake)


@about("Board.open")
def check_a_dead_owner(trial: Trial) -> None:
    """Opening the board releases the tasks that a dead program had claimed, and no other task."""
    board, dead, alive = Watched(trial), Watched(trial, "mai"), Watched(trial, "nam")
    dead.add("price", status="claimed")
    dead.add("logo", status="completed")
    alive.add("poster", status="claimed")
    found = (board.store / "tasks.sqlite").exists()
    require(found, "the board is the file tasks.sqlite in self.store.", "there is no such file.")
    holds(board, "poster", "a claim by a program that is alive", status="claimed")
    dead.run.end(dead.store)
    why = "Release a dead program's tasks before you yield the connection."
    holds(board, "price", "its owner's program dies", why, status="pending")
    require(board.saved("price")["note"], "a note warns the next owner.", "the note is empty.")
    holds(board, "logo", "its owner's program dies", status="completed")
    holds(board, "poster", "a different program dies", status="claimed")


@about("Board.create")
def check_creating(trial: Trial) -> None:
    """A task is saved with its needs. While it is pending, it can be changed."""
    board = Watched(trial)
    board.create("price", "Choose a price", WORDS, [])
    holds(board, "price", "create", subject="Choose a price", description=WORDS, status="pending")
    board.add("poster")
    board.create("sale", "Open the sale", "", ["price", "poster", "price"])
    holds(board, "sale", "create", needs="poster and price")
    board.add("label", "price", note="Half done.")
    board.create("label", "label", "In red.", ["poster"])
    why = "A change replaces the description and the needs, and nothing else."
    holds(board, "label", "a change", why, description="In red.", needs="poster", note="Half done.")
    race(trial, "create", lambda board: board.create("race", "race", "New words.", []))


@about("Board.create")
def check_bad_tasks(trial: Trial) -> None:
    """A taken id, an unknown need and a cycle are refused."""
    board = Watched(trial)
    board.add("price")
    board.add("label", "price")
    board.add("sale", "label")
    refused(lambda: board.create("price", "Other", "", []), "to reuse an id for another subject")
    for status in "claimed", "completed", "failed":
        board.add(status, status=status)
        refused(partial(board.create, status, status, "New.", []), f"to change a {status} task")
    refused(lambda: board.create("ad", "ad", "", ["price", "logo"]), "a need that does not exist")
    require(not board.saved("ad"), "a refused task is not saved.", "it is on the board.")
    case = "to make price need sale, when sale needs label and label needs price"
    cycle = partial(board.create, "price", "price", "", ["sale"])
    refused(cycle, case, "price", "label", "sale", mistake="Allowing a cycle")
    holds(board, "price", "that refusal", needs="")


@about("Board.claim")
def check_who_is_ready(trial: Trial) -> None:
    """Only a pending task whose needs are all completed can be claimed."""
    board, other = Watched(trial), Watched(trial, "mai")
    for id, status in {"price": "completed", "logo": "failed", "text": "claimed"}.items():
        other.add(id, status=status)
        refused(partial(board.claim, id), f"to claim a {status} task", status, "mai")
    refused(lambda: board.claim("tea"), "to claim an unknown task")
    board.add("photo")
    board.add("poster", "price", "text", "photo")
    refused(lambda: board.claim("poster"), "to claim a blocked task", "text", "photo")
    board.add("sign", "logo")
    refused(lambda: board.claim("sign"), "to claim a task that needs a failed task", mistake=FAILED)
    board.add("label", "price")
    task = board.claim("label")
    is_row = isinstance(task, sqlite3.Row | dict) and task["id"] == "label"
    require(is_row, "claim returns the task's row.", f"it returned {task!r}.")
    holds(board, "label", "a claim", status="claimed", owner="lead", run=board.run.id)


@about("Board.claim")
def check_one_winner(trial: Trial) -> None:
    """Two programs never win the same task."""
    board = Watched(trial)
    board.add("price")
    board.claim("price")
    why = "Claim with self.take. Otherwise other programs think that your program has died."
    holds(Watched(trial), "price", "another program opens the board", why, status="claimed")
    mistake = "Checking in one transaction and claiming in the next"
    race(trial, "claim", lambda board: board.claim("race"), mistake)


@about("Board.update")
def check_who_may_update(trial: Trial) -> None:
    """Only its owner can change a claimed task, and only a claimed task can be completed."""
    board = Watched(trial)
    board.add("price", status="claimed")
    mai, twin = Watched(trial, "mai", board.run), Watched(trial)
    for status in "completed", "failed", "pending":
        case = f"to make lead's claimed task {status}, when asked by"
        refused(partial(mai.update, "price", status), f"{case} mai, in the same program")
        name = "Comparing only the owner's name"
        refused(
            partial(twin.update, "price", status), f"{case} another program's lead", mistake=name
        )
    board.update("price", "pending", WORDS)
    holds(board, "price", "its owner releases it", status="pending", note=WORDS)
    refused(lambda: board.update("price", "completed"), "to complete a pending task")
    mai.update("price", "failed", "No tea.")
    holds(board, "price", "mai fails it", status="failed", note="No tea.", owner="mai")
    refused(lambda: mai.update("price", "completed"), "to complete a failed task")
    twin.update("price", "pending")
    holds(board, "price", "it is reopened", status="pending")
    board.add("logo", status="completed")
    refused(lambda: board.update("logo", "pending"), "to reopen a completed task")
    refused(lambda: board.update("tea", "failed"), "to fail an unknown task")
    race(trial, "update", lambda board: board.update("race", "failed"))


@about("Board.update")
def check_what_is_next(trial: Trial) -> None:
    """An update returns the tasks that it has made ready, and no others."""
    board = Watched(trial)
    for id in "price", "logo":
        board.add(id, status="claimed")
    for id, *needs in ["photo"], ["label", "price"], ["ad", "price"], ["sign", "logo"]:
        board.add(id, *needs)
    board.add("poster", "price", "photo")
    board.add("list", "price", status="failed")
    why = "Return only the pending tasks that need the updated task, and no unfinished task."
    for id, status, wanted in ("price", "completed", ["ad", "label"]), ("logo", "failed", []):
        got = board.update(id, status)
        are_ids = isinstance(got, list) and all(isinstance(item, str) for item in got)
        require(are_ids, "a list of ids, which may be empty.", f"you returned {got!r}.")
        expected = f"once {id} is {status}, it has made {' and '.join(wanted) or 'nothing'} ready."
        happened = f"you returned {' and '.join(got) or 'nothing'}."
        require(sorted(got) == wanted, expected, happened, why, FAILED if got == ["sign"] else "")


@about("Board.create", "Board.claim", "Board.update")
def check_the_tools(trial: Trial) -> None:
    """In the agent, one reply plans two tasks, completes the first and claims the second."""
    trial.start()
    *_, done, claimed = trial.use(
        call("task_create", id="price", subject="Choose a price"),
        call("task_create", id="label", subject="Write the label", blocked_by=["price"]),
        call("task_claim", id="price"),
        call("task_update", id="price", status="completed", note=WORDS),
        call("task_claim", id="label"),
    )
    require("ready: label" in done.text, "the model hears that label is ready.", f"it got {done}.")
    require(WORDS in claimed.text, "its claim shows the note from price.", f"it got {claimed}.")
