"""The s13 demo: three teammates build four parts of the shop, one of which needs the others."""

import json
import re
from collections.abc import Callable
from threading import Barrier, Event

from common.runtime.saved.files import write_text
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s04_hooks.demo import tests_pass
from s12_cron.code import build as build_s12
from s13_agent_teams.details.git import git

NAMES = ("red", "green", "blue")
PARTS = {
    "coupons": "def coupon(cents):\n    return cents - 10\n",
    "points": "def points(cents):\n    return cents // 100\n",
    "wrapping": "def wrapped(cents):\n    return cents + 200\n",
}
CHECKOUT = """import unittest
import app, coupons, points, wrapping

class CheckoutTest(unittest.TestCase):
    def test_a_gift(self):
        cents = wrapping.wrapped(coupons.coupon(app.total({"milk": 1})))
        self.assertEqual((cents, points.points(cents)), (311, 3))
"""
FILES = PARTS | {"test_checkout": CHECKOUT}
RULES = ["Bash(git add *)", "Bash(git commit *)", "Bash(python3 -m unittest)"]
RULES += ["teammate_spawn", "teammate_merge"]


def play(demo: Demo) -> None:
    demo.needs("git", "bash")
    git(demo.workspace, "config", "user.name", "One Loop")
    git(demo.workspace, "config", "user.email", "demo@example.invalid")
    settings = json.dumps({"permissions": {"allow": RULES, "defaultMode": "acceptEdits"}})
    write_text(demo.scratch / "home/.claude/settings.json", settings)
    one_at_a_time(demo)
    demo.api.always(teammates_reply(quiet := Event()), when="[mail] From lead: Take tasks")
    try:
        a_team(demo, quiet)
        a_plan(demo, quiet)
    finally:
        quiet.set()


def one_at_a_time(demo: Demo) -> None:
    demo.say("The problem: subagents that write share one folder, so they must take turns.")
    demo.start(build=build_s12)
    for part in ("coupons", "points"):
        write = call("write_file", path="draft.py", content=PARTS[part])
        look = [call("read_file", path="draft.py")] if part == "points" else []
        demo.api.script(*look, write, "Written.", when=f"Draft {part}.")
    both: Step = [call("delegate", prompt=f"Draft {part}.") for part in ("coupons", "points")]
    demo.turn("Draft two features.", both, "Done.")
    demo.check("even so, the second undid the first", "coupon" not in demo.read("draft.py"))
    (demo.workspace / "draft.py").unlink()


def teammates_reply(quiet: Event) -> Callable[[Seen], Step]:
    """Any teammate may claim any task, so one script answers them all."""
    all_three = Barrier(len(PARTS), timeout=600)

    def reply(seen: Seen) -> Step:
        quiet.wait()  # Only so that the lead's lines and theirs do not mix on the screen.
        if not (task := re.search(r"Your task is (\w+)", seen.text)):
            return seen.result if seen.results else "Ready."
        if (id := task[1]) in PARTS:
            all_three.wait()
        return [
            call("write_file", path=f"{id}.py", content=FILES[id]),
            call("bash", command=f"python3 -m unittest && git add . && git commit -q -m {id}"),
            call("task_update", id=id, status="completed"),
        ]

    return reply


def a_team(demo: Demo, quiet: Event) -> None:
    demo.say("The cure: the lead writes down the tasks, starts a team, and ends its turn.")
    demo.write("notes.txt", mine := "The user's own change, not committed.\n")
    agent = demo.start()
    tasks = [
        call(
            "task_create",
            id=id,
            subject=f"Write {id}.py",
            blocked_by=[] if id in PARTS else [*PARTS],
        )
        for id in FILES
    ]
    spawns = [call("teammate_spawn", name=name, prompt="Take tasks.") for name in NAMES]
    demo.turn("Build gift checkout with a team.", [*tasks, *spawns], "They are at work.")

    demo.say("The three work at once. Their mail then wakes the lead, which merges and tests.")
    quiet.set()
    merges = [call("teammate_merge", name=name) for name in NAMES]
    demo.idle([*merges, call("bash", command="python3 -m unittest")], "Merged.")
    demo.turn("/tasks")

    demo.say("Each teammate is asked to stop, and confirms.")
    demo.api.always("Noted.")  # How many turns their answers take depends on when they come.
    demo.turn("Stop the team.", [call("teammate_shutdown", name=name) for name in NAMES])
    demo.idle()

    demo.say("What is left on disk.")
    demo.check("all four parts are merged", all(demo.read(f"{id}.py") for id in FILES))
    demo.check("the tests pass", tests_pass(demo))
    demo.check("the user's uncommitted change is as it was", demo.read("notes.txt") == mine)
    demo.check("no worktree is left", not any((agent.folders.store / "worktrees").iterdir()))


def a_plan(demo: Demo, quiet: Event) -> None:
    def when_quiet(step: Step) -> Step:
        return lambda seen: step if quiet.wait() else ""

    def review(seen: Seen) -> Step:
        quiet.clear()
        return call("plan_review", name="gold", approve=True)

    demo.say("With require_plan, the gate refuses a teammate's changes until the lead approves.")
    agent = demo.start()
    write = call("write_file", path="sale.txt", content="Half price.\n")
    submit = call("plan_submit", plan="Write sale.txt.")
    steps = when_quiet(write), submit, "Waiting.", when_quiet(write), "Written."
    demo.api.script(*steps, when="Start a sale.")
    quiet.clear()
    spawn = call("teammate_spawn", name="gold", prompt="Start a sale.", require_plan=True)
    demo.turn("Have a teammate plan a sale.", spawn, "Started.")
    quiet.set()
    demo.idle(review, "Approved.")
    sale = agent.folders.store / "worktrees/gold/sale.txt"
    demo.check("before the verdict, it could not write", not sale.exists())
    quiet.set()
    demo.idle("It is written.")
    demo.running.close()
    demo.check("its uncommitted work is kept when the program closes", sale.exists())
