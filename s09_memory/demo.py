"""The s09 demo: a fact is taught in this process, and used in another."""

import json
import re

from common.start.turns import take_turn
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s08_compaction.code import build as build_s08
from s09_memory.details.notes import Notes
from s09_memory.details.reflect import reflect

FACT = "We order coffee from Đà Lạt Roasters."
HABIT = "Orders go out on Mondays."
QUESTION = "Who supplies our coffee?"


def answer(seen: Seen) -> Step:
    """The scripted model knows only what came with the question."""
    suppliers = re.findall(r"order coffee from (.*)\.", seen.text)
    return f"{suppliers[0]}." if suppliers else "I do not know."


def pick_facts(seen: Seen) -> Step:
    habit = re.findall(r"Orders go out on \w+\.", seen.text)[0]
    return json.dumps({"notes": [{"name": "order-day", "text": habit}]})


def ask_again(demo: Demo) -> None:
    demo.start()
    demo.turn(QUESTION, answer)


def play(demo: Demo) -> None:
    demo.say("The problem: what you say in one conversation is gone in the next.")
    demo.start(build=build_s08)
    demo.turn(FACT, "Noted.")
    demo.start(build=build_s08)
    demo.check("it has forgotten", "Roasters" not in demo.turn(QUESTION, answer).answer)

    demo.say("The cure: the model saves a note. When you leave, a side call finds another fact.")
    agent = demo.start()
    demo.turn(f"{FACT} {HABIT}", call("remember", name="coffee-supplier", text=FACT), "Noted.")
    demo.api.script(pick_facts)
    take_turn(agent, lambda: reflect(agent))
    notes = Notes(agent)
    on_disk = [notes.read("coffee-supplier"), notes.read("order-day")]
    demo.check("both facts are Markdown files", on_disk == [FACT, HABIT])

    demo.say("Another process starts. The matching note is added to the prompt.")
    with demo.new_process(ask_again) as other:
        printed = demo.relay(other)
    demo.check("the other process knew the supplier", "Đà Lạt Roasters." in printed)
    demo.check("the other note was not recalled", "order-day" not in printed)
