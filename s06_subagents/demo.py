"""The s06 demo: the same question, with and without a child to do the reading."""

import re
from threading import Barrier

from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s05_todo.code import build as build_s05

PROMPT = "On which day did the till jam? The logs are in logs/."
TASK = "Read the logs in logs/, and say on which day the till jammed."
DAYS = ("monday", "tuesday", "wednesday")


def write_logs(demo: Demo) -> None:
    for day in DAYS:
        lines = [f"{day} sale {number}: 1 x bread, paid $2.64" for number in range(300)]
        if day == "tuesday":
            lines[217] = f"{day} till jammed"
        demo.write(f"logs/{day}.log", "\n".join(lines))


def answer(seen: Seen) -> Step:
    days = re.findall(r"(\w+) till jammed", "\n".join(seen.results))
    return f"The till jammed on {days[0]}."


def play(demo: Demo) -> None:
    write_logs(demo)
    read_logs: Step = [call("read_file", path=f"logs/{day}.log") for day in DAYS]

    demo.say("The problem: only one fact is needed, but three logs stay in the history for ever.")
    alone = demo.start(build=build_s05).conversation
    demo.turn(PROMPT, read_logs, answer)
    demo.terminal.say(f"Every later request now carries {alone.context_tokens:,} tokens.")

    demo.say("The cure: a child reads the logs in a history of its own.")
    helped = demo.start().conversation
    demo.api.script(read_logs, answer, when=TASK)
    delegation = call("delegate", prompt=TASK, agent_type="explorer")
    outcome = demo.turn(PROMPT, delegation, lambda seen: seen.result)
    spared = alone.context_tokens - helped.context_tokens
    demo.terminal.say(f"Now it is {helped.context_tokens:,}: the parent was spared {spared:,}.")
    demo.check("the answer is the same", "tuesday" in outcome.answer)
    demo.check("no log is in the parent's history", "x bread" not in str(helped.messages))

    demo.say("Read-only children in one reply run at the same time, and cannot write.")
    if demo.skips():
        return
    together = Barrier(2, timeout=10)  # Neither child gets its reply until both have asked.

    def write_anyway(seen: Seen) -> Step:
        together.wait()
        return call("bash", command="touch scribble")

    tasks = [f"Look around, from the {side}." for side in ("left", "right")]
    for task in tasks:
        demo.api.script(write_anyway, lambda seen: seen.result, when=task)
    both: Step = [call("delegate", prompt=task, agent_type="explorer") for task in tasks]
    demo.turn("Look around.", both, lambda seen: f"{len(seen.results)} reports are in.")
    demo.check("both were waiting for the model at once", not together.broken)
    demo.check("neither could write", not (demo.workspace / "scribble").exists())
