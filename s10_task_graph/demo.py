"""The s10 demo: a second agent claims a task and is killed. The work is not lost."""

import re
import time

from common.types import Block
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s05_todo.idea import plan
from s09_memory.code import build as build_s09

PROMPT = "Plan the launch of tea."
GRAPH = {
    "price": ("Choose a price", []),
    "label": ("Write the label", ["price"]),
    "poster": ("Draw a poster", []),
    "launch": ("Open the sale", ["poster", "label"]),
}


def claim(id: str) -> Block:
    return call("task_claim", id=id)


def claim_and_hang(demo: Demo) -> None:
    demo.start()
    demo.turn("Take the price task.", claim("price"), "Working on it.")
    time.sleep(600)


def claim_what_became_ready(seen: Seen) -> Step:
    return claim(re.findall(r"Now ready: (\w+)", seen.result)[0])


def play(demo: Demo) -> None:
    demo.say("The problem: a plan cannot say what waits for what, and only one agent can read it.")
    demo.start(build=build_s09)
    todos = [{"content": subject, "status": "pending"} for subject, _ in GRAPH.values()]
    demo.turn(PROMPT, call("todo_write", todos=todos), "Planned.")
    demo.check("a second agent has nothing to go on", not plan(demo.start(build=build_s09)))

    demo.say("The cure: one reply puts a whole graph on the project's board.")
    demo.start()
    graph = [call("task_create", id=id, subject=s, blocked_by=n) for id, (s, n) in GRAPH.items()]
    demo.turn(PROMPT, [*graph], "Planned.")
    demo.turn("/tasks")

    demo.say("Another process claims a task, so our agent cannot. Then that process is killed.")
    with demo.new_process(claim_and_hang) as other:
        try:
            demo.relay(other, until="Working on it.")
            demo.start()
            refused = demo.turn("Help out.", [claim("price"), claim("label")], count_refusals)
            demo.check("one task was taken, and the other blocked", refused.answer == "2 refused.")
        finally:
            other.kill()
    demo.terminal.warn("kill -9")
    done = call("task_update", id="price", status="completed", note="Tea costs 320 cents.")
    outcome = demo.turn(
        "Try again.", claim("price"), done, claim_what_became_ready, lambda seen: seen.result[-20:]
    )
    demo.turn("/tasks")
    demo.check("the dead owner's task came back, and unblocked the next", "320" in outcome.answer)


def count_refusals(seen: Seen) -> Step:
    return f"{sum(result.startswith('ERROR') for result in seen.results)} refused."
