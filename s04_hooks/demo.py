"""The s04 demo: the model may ignore a request to be careful. A hook runs every time."""

import ast
import subprocess
import sys
from pathlib import Path

from common.types import Block
from course.demos.demo import Demo
from oneloop.offline.script import call
from s02_tool_use.idea import real_path
from s03_permissions.code import build as build_s03
from s04_hooks.idea import Event, Reaction, on

EXAMPLES = Path(__file__).with_name("examples")
PROMPT = "Make apples cost 60 cents. Leave generated files alone, and keep the tests passing."
PRICE_LIST = "DO NOT EDIT: generated from app.py\napple 50\n"


def check_syntax(event: Event) -> Reaction | None:
    """A hook as a Python function: after an edit, tell the model if the file no longer parses."""
    assert event.call
    file = real_path(event.agent, event.call.effect.target)
    try:
        if file.suffix == ".py":
            ast.parse(file.read_bytes())
    except SyntaxError as error:
        return Reaction(block=f"{file.name} no longer parses, at line {error.lineno}.")
    return None


def edit(path: str, old_text: str, new_text: str) -> Block:
    return call("edit_file", path=path, old_text=old_text, new_text=new_text)


def tests_pass(demo: Demo) -> bool:
    unittest = [sys.executable, "-B", "-m", "unittest"]
    return subprocess.run(unittest, cwd=demo.workspace, capture_output=True).returncode == 0


def play(demo: Demo) -> None:
    demo.needs("bash")
    app = demo.read("app.py")
    demo.write("prices.txt", PRICE_LIST)
    careless = edit("prices.txt", "50", "60"), edit("app.py", '"apple": 50,', '"apple": 60')

    demo.say("The problem: both edits are allowed, and the model forgets what you asked.")
    demo.start("--permission-mode", "acceptEdits", build=build_s03)
    demo.turn(PROMPT, [*careless], "Done.")
    demo.check("the generated file was edited", demo.read("prices.txt") != PRICE_LIST)
    demo.check('it said "Done." with the tests failing', not tests_pass(demo))
    demo.write("app.py", app)
    demo.write("prices.txt", PRICE_LIST)

    demo.say("The cure: three hooks. The model makes the same mistakes, and the hooks catch them.")
    demo.write(".claude/settings.json", (EXAMPLES / "settings.json").read_text("utf-8"))
    demo.write(
        ".claude/hooks/protect_generated.py", (EXAMPLES / "protect_generated.py").read_text("utf-8")
    )
    demo.answers = ["y"]
    agent = demo.start("--permission-mode", "acceptEdits")
    on(agent, "PostToolUse", check_syntax, matcher="Edit|Write")
    demo.turn(
        PROMPT,
        [*careless],
        lambda seen: [
            f"I was told: {seen.result.partition('[hook] ')[2]}",
            edit("app.py", '"apple": 60', '"apple": 60,'),
        ],
        "Done.",
        lambda seen: [
            f"Not done: {seen.text.count('FAIL:')} tests expect the old price.",
            edit("test_app.py", "150", "180"),
            edit("test_app.py", "400", "480"),
        ],
        "Done.",
    )
    demo.check("the generated file is untouched", demo.read("prices.txt") == PRICE_LIST)
    demo.check("apples cost 60 cents", '"apple": 60,' in demo.read("app.py"))
    demo.check("it stopped only once the tests passed", tests_pass(demo))
