"""The s05 demo: a distraction makes the model forget half of the request."""

from common.types import Block
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s04_hooks.code import build as build_s04
from s05_todo.idea import REMINDER, plan

PROMPT = "Add tea at 320 cents, and put it on the order list in notes.txt."
ITEMS = ["Add tea to the prices", "Put tea in notes.txt"]
SIDE_TRACK = [
    call("bash", command="grep -n PRICES app.py"),
    call("edit_file", path="app.py", old_text='"milk": 110', new_text='"milk": 110, "tea": 32'),
    call("read_file", path="app.py", offset=3, limit=1),
    call("edit_file", path="app.py", old_text='"tea": 32', new_text='"tea": 320'),
    call("bash", command="grep -c tea app.py"),
]


def write_plan(*statuses: str) -> Block:
    todos = [{"content": c, "status": s} for c, s in zip(ITEMS, statuses, strict=True)]
    return call("todo_write", todos=todos)


def after_the_side_track(seen: Seen) -> Step:
    """The scripted model forgets the second item, unless it has just been shown it."""
    if not seen.text.startswith(REMINDER):
        return "Done."
    return [
        f"I was sent this after the last result:\n{seen.text}",
        write_plan("completed", "in_progress"),
        call("edit_file", path="notes.txt", old_text="coffee", new_text="coffee and tea"),
    ]


def play(demo: Demo) -> None:
    demo.needs("bash")
    app = demo.read("app.py")
    demo.say("The problem: five steps later, the second half of the request is forgotten.")
    demo.start("--permission-mode", "acceptEdits", build=build_s04)
    demo.turn(PROMPT, *SIDE_TRACK, after_the_side_track)
    demo.check("notes.txt was forgotten", "tea" not in demo.read("notes.txt"))
    demo.write("app.py", app)

    demo.say("The cure: a written plan. After the same five steps, the plan is shown again.")
    agent = demo.start("--permission-mode", "acceptEdits")
    first, last = write_plan("in_progress", "pending"), write_plan("completed", "completed")
    demo.turn(PROMPT, first, *SIDE_TRACK, after_the_side_track, last, "Done.")
    demo.check("tea is in both files", all("tea" in demo.read(f) for f in ("app.py", "notes.txt")))
    demo.check("the plan is complete", [t["status"] for t in plan(agent)] == ["completed"] * 2)
