"""The s02 demo: a model calls several tools at once. Can the calls undo each other's work?"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from common.agent import Agent
from common.tools import Call, dispatch
from common.types import Block, Output
from course.demos.demo import Demo
from oneloop.offline.script import Seen, call
from s01_agent_loop.code import build as build_s01


def all_at_once(agent: Agent, calls: list[Block]) -> list[Output]:
    """The tempting way to go faster."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(partial(dispatch, agent), calls))


def slow_append(line: str) -> Block:
    """Read, wait, write back: what any edit does, slowed down so that a race always shows."""
    command = f'old=$(cat notes.txt); sleep 0.5; printf "%s\\n" "$old" "{line}" > notes.txt'
    return call("bash", command=command)


def exit_codes(seen: Seen) -> str:
    return f"Done: {', '.join(seen.results)}."


def play(demo: Demo) -> None:
    if demo.lacks("bash"):
        agent = demo.start()
    else:
        show_the_problems(demo)
        agent = show_writes_alone(demo)

    demo.say("Reads change nothing, so they can safely run together.")
    if not demo.skips():
        show_reads_together(demo, agent)

    demo.say("The cure for the wrong edit: edit_file requires exactly one match.")
    edited = demo.turn(
        "Raise the tax to 12% and the bulk discount to 25%.",
        call("edit_file", path="app.py", old_text="= 10", new_text="= 12"),
        [
            call("edit_file", path="app.py", old_text="PERCENT = 10", new_text="PERCENT = 12"),
            call("edit_file", path="app.py", old_text="PERCENT = 20", new_text="PERCENT = 25"),
            call("read_file", path="app.py", offset=4, limit=3),
        ],
        lambda seen: "Now " + ", ".join(re.findall(r"\w+ = \d+", seen.result)) + ".",
    )
    wanted = ["TAX_PERCENT = 12", "BULK_COUNT = 10", "BULK_DISCOUNT_PERCENT = 25"]
    demo.check("both edits landed, and nothing else", "\n".join(wanted) in demo.read("app.py"))
    demo.check("the read in the same reply saw them", ", ".join(wanted) in edited.answer)


def show_the_problems(demo: Demo) -> None:
    demo.say("The first problem: with only bash, the model cannot see what an edit changed.")
    original = demo.read("app.py")
    agent = demo.start(build=build_s01)
    sed = call("bash", command="sed -i.bak 's/= 10/= 12/' app.py && rm app.py.bak")
    demo.turn("Raise the tax to 12%.", sed, exit_codes)
    demo.check("sed changed BULK_COUNT too, silently", "BULK_COUNT = 12" in demo.read("app.py"))
    demo.write("app.py", original)

    demo.say("The second problem: one reply can hold several calls. Here they all run at once.")
    if demo.skips():
        return
    agent.run_calls = all_at_once
    both = slow_append("Buy tea."), slow_append("Buy jam.")
    demo.turn("Add tea and jam to the notes.", [*both], exit_codes)
    notes = demo.read("notes.txt")
    demo.check("one of the two lines was lost", ("tea" in notes) != ("jam" in notes))


def show_writes_alone(demo: Demo) -> Agent:
    demo.say("The cure for the race: calls that change things run alone, in order.")
    agent = demo.start()
    both = slow_append("Buy rice."), slow_append("Buy salt.")
    demo.turn("Add rice and salt to the notes.", [*both], exit_codes)
    demo.check("both lines landed", demo.read("notes.txt").endswith("Buy rice.\nBuy salt.\n"))
    return agent


def show_reads_together(demo: Demo, agent: Agent) -> None:
    all_three = Barrier(3, timeout=30)

    def meet(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
        all_three.wait()  # Only opens if three calls are under way at the same moment.
        return inner(call)

    agent.around_tool.append(meet)
    demo.turn(
        "What is in this project?",
        [
            call("glob", pattern="**/*.py"),
            call("read_file", path="README.md", limit=3),
            call("read_file", path="app.py", offset=3, limit=3),
        ],
        lambda seen: f"A shop, in {' and '.join(seen.results[0].split())}.",
    )
    agent.around_tool.remove(meet)
    demo.check("all three reads were under way at once", not all_three.broken)
