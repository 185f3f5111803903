"""The s17 demo: the model says "done" too early, and is sent back."""

import json
import re

from course.demos.demo import Demo
from oneloop.offline.script import call
from s04_hooks.demo import edit, tests_pass
from s16_workflows.code import build as build_s16

GOAL = "the tests pass"
CHECK = "python3 -B -m unittest"
FIX_ONE = edit("app.py", "count > BULK_COUNT", "count >= BULK_COUNT")
FIX_TWO = edit("app.py", "cents % 10:02", "cents % 100:02")
MODE = "--permission-mode", "acceptEdits"


def play(demo: Demo) -> None:
    demo.needs("bash")
    broken = demo.read("app.py").replace(">= BULK", "> BULK").replace("% 100:02", "% 10:02")
    demo.write("app.py", broken)
    demo.say("The problem: there are two bugs. The model fixes one, and nothing checks its claim.")
    demo.start(*MODE, build=build_s16)
    outcome = demo.turn(f"Make sure that {GOAL}.", FIX_ONE, "Fixed. The tests pass now.")
    demo.check("it finished, and they do not pass", outcome.answer and not tests_pass(demo))

    demo.say("The cure: the same replies, but we verify each answer and send back the evidence.")
    demo.write("app.py", broken)
    demo.start(*MODE)
    outcome = demo.turn(
        f"/goal {GOAL} --check {CHECK}",
        FIX_ONE,
        "Fixed. The tests pass now.",
        lambda seen: [
            f"I was wrong: {re.findall('FAIL: ([a-z_]+)', seen.text)[0]} fails.",
            FIX_TWO,
        ],
        "Fixed the cents too.",
    )
    demo.check(
        "the tests pass, after two rounds", tests_pass(demo) and "2 rounds" in outcome.answer
    )

    demo.say("No command can check this goal, so a judge reads the files. A claim is not enough.")
    look = call("read_file", path="README.md")
    demo.api.script(
        look, lambda s: judge(s.result), look, lambda s: judge(s.result), when="[Judge]"
    )
    demo.turn(
        "/goal the README explains the bulk discount",
        "It does.",
        edit("README.md", "Run it", "Ten or more of one item get a discount of 20%.\n\nRun it"),
        "Now it does.",
    )
    demo.check("the README has it", "discount" in demo.read("README.md"))

    demo.say("A goal that the agent cannot reach ends as not met, with exit code 3.")
    outcome = demo.turn("/goal false is true --check false", "Done.", "Really.", ends="limit")
    demo.check("it was not reported as a success", "not met" in outcome.problem)


def judge(readme: str) -> str:
    if "discount" in readme:
        return json.dumps({"verdict": "met", "reason": "README.md gives the discount."})
    return json.dumps({"verdict": "not_met", "reason": "README.md never mentions a discount."})
