"""The s15 demo: one request, which passes through every mechanism so far."""

import json
import re

from common.types import Block
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s04_hooks.demo import edit, tests_pass
from s08_compaction.idea import ASK
from s14_mcp.code import build as build_s14
from s14_mcp.demo import add_warehouse

PROMPT = "Ten apples get no bulk discount. Fix it."
RULE = "Test with `python3 -B -m unittest`, as a job."
HOLD = ".venv/hold"  # /undo looks at nothing in that folder, so it does not bring this file back.
STEPS = "Find the cause", "Fix it", "Run the tests"
HOOK = {"type": "command", "command": "echo changed >> edits.log"}
SETTINGS = {
    "permissions": {"allow": ["mcp__warehouse", "Bash(python3 -B -m unittest)"]},
    "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [HOOK]}]},
}


def plan(done: int) -> Block:
    states = ["completed"] * done + ["in_progress"] + ["pending"] * len(STEPS)
    todos = [{"content": s, "status": state} for s, state in zip(STEPS, states, strict=False)]
    return call("todo_write", todos=todos)


def fix(seen: Seen) -> Step:
    line = re.findall(r"count > \w+", seen.results[0])[0]
    said = f"The warehouse says that it starts at {seen.results[1]}, so `>` is wrong."
    return [said, edit("app.py", line, line.replace(">", ">=")), plan(2)]


def run_tests(seen: Seen) -> Step:
    return call("job_start", command=re.findall("Test with `(.*?)`", seen.request["system"])[0])


def play(demo: Demo) -> None:
    demo.needs("bash")
    broken = demo.read("app.py").replace(">= BULK_COUNT", "> BULK_COUNT")
    demo.write("app.py", broken)
    demo.write("AGENTS.md", RULE)
    demo.say("The problem: the model does not know the project's rules, and you cannot undo.")
    demo.start("--permission-mode", "acceptEdits", build=build_s14)
    demo.turn(PROMPT, edit("app.py", "BULK_COUNT = 10", "BULK_COUNT = 9"), "Nine is the new ten.")
    demo.check("it was never shown AGENTS.md", RULE not in demo.api.requests[-1]["system"])
    demo.turn("/undo", ends="misconfigured")
    demo.write("app.py", broken)

    demo.say("The cure: the agent loads the project's rules, hooks, servers and instructions.")
    add_warehouse(demo)
    demo.write(".claude/settings.json", json.dumps(SETTINGS))
    demo.answers = ["y"] * 3
    agent = demo.start()

    demo.say("One request: a plan, a subagent, MCP, the gate, a hook and a note.")
    search = call("grep", pattern="BULK_COUNT:")
    demo.api.script(search, lambda seen: seen.result, when="Where is the discount")
    demo.turn(
        PROMPT,
        plan(0),
        [
            call("delegate", prompt="Where is the discount decided?", agent_type="explorer"),
            call("mcp__warehouse__bulk_count"),
        ],
        fix,
        call("remember", name="discount", text="The warehouse server knows the discount's rules."),
        "Fixed, and not tested yet.",
        answers=["y"],
    )
    demo.check("the hook ran", demo.read("edits.log"))
    demo.check("the note is saved", any(agent.folders.store.rglob("discount.md")))

    demo.say("Compaction makes room. Then a skill, and a job for the tests.")
    demo.api.script("The bug in app.py is fixed. The tests have not been run.", when=ASK[:30])
    demo.turn("/compact")
    demo.check("the history is one message", len(agent.messages) == 1)
    demo.write(HOLD, "")
    demo.write("test_hold.py", f"import os, time\nwhile os.path.exists({HOLD!r}): time.sleep(0.02)")
    demo.turn("Go on.", call("load_skill", name="commit"), run_tests, "The tests are running.")
    (demo.workspace / HOLD).unlink()  # The job waits for this, so the demo decides when it ends.
    outcome = demo.idle(lambda seen: plan(3) if "exit=0" in seen.text else "They fail.", "Done.")
    demo.check("the tests pass", outcome.answer == "Done." and tests_pass(demo))

    demo.say("And if you do not like the fix:")
    demo.turn("/undo")
    demo.check("app.py is as it was, byte for byte", demo.read("app.py") == broken)
