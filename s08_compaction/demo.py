"""The s08 demo: more to read than the window can hold."""

import re

from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s07_skills.code import build as build_s07
from s08_compaction.idea import ASK

WINDOW = 16_000  # tokens
WEEKS = range(1, 8)
PROMPT = "Read each week's log, and write the total of all the refunds to refunds.txt."
READS = [call("read_file", path=f"logs/week{week}.log") for week in WEEKS]


def refunds(seen: Seen) -> dict[str, str]:
    """The scripted model knows only what is in the request that it is answering."""
    return dict(re.findall(r"week (\d) refund: (\d+)", str(seen.request["messages"])))


def summary(seen: Seen) -> Step:
    return "Found so far: " + ", ".join(f"week {w} refund: {c}" for w, c in refunds(seen).items())


def write_total(seen: Seen) -> Step:
    total = sum(map(int, refunds(seen).values()))
    return call("write_file", path="refunds.txt", content=f"{total}\n")


def search_the_file(seen: Seen) -> Step:
    path = re.findall(r"characters are in (.*)\]", seen.result)[0]
    return call("bash", command=f"grep -h 'week 4 refund' '{path}'")


def play(demo: Demo) -> None:
    demo.needs("bash")
    for week in WEEKS:
        sales = "sale: 1 x bread and 2 x milk, $5.06\n" * 230
        demo.write(f"logs/week{week}.log", f"week {week} refund: {week * 100}\n{sales}")
    demo.api.window = WINDOW

    demo.say(f"The problem: the window holds {WINDOW:,} tokens, and the history only grows.")
    agent = demo.start(build=build_s07)
    demo.api.always(lambda seen: READS[agent.conversation.steps])
    demo.turn(PROMPT, ends="overflow")
    demo.turn("Never mind. Just say hello.", ends="overflow")
    demo.check("even a greeting no longer fits", len(demo.api.rejections) == 2)
    demo.api.rejections.clear()

    demo.say("The cure: when the window is nearly full, a summary replaces the history.")
    agent = demo.start("--context-window", str(WINDOW), "--permission-mode", "acceptEdits")
    demo.api.always(summary, when=ASK[:30])
    demo.turn(PROMPT, *READS, write_total, "Done.")
    demo.check("no refund was lost on the way", demo.read("refunds.txt") == "2800\n")
    opening = str(agent.messages[0])
    demo.check("the request is kept word for word", "[Summary" in opening and PROMPT in opening)
    saved = agent.conversation.path.read_text(encoding="utf-8")
    demo.check("the whole transcript is still on disk", saved.count("x bread") >= 230 * len(WEEKS))

    demo.say("A result that is too big by itself goes to a file, before it enters the history.")
    demo.start("--context-window", str(WINDOW))
    everything = call("bash", command="grep -rh . logs")
    outcome = demo.turn(
        "What was week 4's refund?",
        everything,
        search_the_file,
        lambda seen: seen.result.splitlines()[-1],
    )
    demo.check("the agent found it in the saved file", outcome.answer == "week 4 refund: 400")
