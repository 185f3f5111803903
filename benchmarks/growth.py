"""Time and memory per step, at the usual size and at ten times that."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.runner import S17_TURN, Run, run
from benchmarks.scripts import reading, repeating
from benchmarks.server import Server
from common.runtime.saved.database import transaction
from common.types import Block
from oneloop.offline.script import call
from s10_task_graph.idea import SCHEMA

STEPS = 20


def steps(server: Server, number: int) -> Run:
    return run(server, S17_TURN, reading(number))


def tasks(server: Server, number: int) -> Run:
    def fill(workspace: Path, store: Path) -> None:
        with transaction(store / "tasks.sqlite", SCHEMA) as db:
            for n in range(number):
                db.execute("INSERT INTO tasks (id, subject, description) VALUES (?, 'x', '')", [n])
                if n % 2:
                    db.execute("INSERT INTO needs VALUES (?, ?)", [n, n - 1])

    script = repeating(STEPS, lambda n: call("task_claim", id=str(n)) if n % 2 == 0 else LIST, "x")
    return run(server, S17_TURN, script, fill)


def notes(server: Server, number: int) -> Run:
    def fill(workspace: Path, store: Path) -> None:
        write_files(store / "memory", number, "note-{}.md".format)

    script = repeating(STEPS, lambda n: call("recall", query=f"word{n} shop"), "Your note")
    return run(server, S17_TURN, script, fill)


def files(server: Server, number: int) -> Run:
    def fill(workspace: Path, store: Path) -> None:
        write_files(workspace, number, lambda n: f"part{n // 50}/file{n}.txt")

    def search(n: int) -> Block:
        if n % 2:
            return call("grep", pattern=f"TAX_|step{n}")
        return call("glob", pattern=f"**/app.p[y{n}]")

    return run(server, S17_TURN, repeating(STEPS, search, "app.py"), fill)


def replacements(server: Server, number: int) -> Run:
    def fill(workspace: Path, store: Path) -> None:
        (workspace / "list.txt").write_text("one more line that holds the word0.\n" * number)

    def swap(n: int) -> Block:
        words = {"old_text": f"word{n}.", "new_text": f"word{n + 1}."}
        return call("edit_file", path="list.txt", replace_all=True, **words)

    argv = [*S17_TURN, "--permission-mode", "acceptEdits"]
    return run(server, argv, repeating(STEPS, swap, f"Changed {number:,} places"), fill)


def skills(server: Server, number: int) -> Run:
    def fill(workspace: Path, store: Path) -> None:
        for n in range(number):
            (folder := workspace.parent / f".claude/skills/skill-{n}").mkdir(parents=True)
            (folder / "SKILL.md").write_text(f"---\ndescription: For job {n}.\n---\nDo job {n}.")

    return run(
        server,
        S17_TURN,
        repeating(STEPS, lambda n: call("bash", command="ls" + " " * n), "app"),
        fill,
    )


def write_files(folder: Path, number: int, name: Callable[[int], str]) -> None:
    for n in range(number):
        (folder / name(n)).parent.mkdir(parents=True, exist_ok=True)
        (folder / name(n)).write_text(f"The shop has word{n} and word{n % 100}.\n")


LIST = call("task_list")
USUAL = {steps: 100, tasks: 1_000, notes: 1_000, files: 1_000, replacements: 8_000, skills: 310}
