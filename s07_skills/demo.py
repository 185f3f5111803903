"""The s07 demo: twenty pages of know-how, of which a request needs one."""

import re

from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s06_subagents.code import build as build_s06

LABELS = """---
name: shelf-labels
description: >
  Print the labels for the shop's shelves.
  Use when: prices have changed.
---
Run `python3 FOLDER/labels.py > labels.txt`, where FOLDER is this skill's folder.
"""
SCRIPT = """import runpy
for item, cents in runpy.run_path("app.py")["PRICES"].items():
    print(f"** {item.upper()} {cents}c **")
"""
FILLER = "---\ndescription: How the shop does chore {}.\n---\n" + "Then do the next thing.\n" * 150


def follow_the_skill(seen: Seen) -> Step:
    command = re.findall(r"`(.*)`", seen.result)[0]
    folder = re.findall(r"own files in (.*)\]", seen.result)[0]
    return call("bash", command=command.replace("FOLDER", f"'{folder}'"))


def play(demo: Demo) -> None:
    demo.needs("bash")
    pages = {f"chore-{number}": FILLER.format(number) for number in range(1, 20)}
    pages["shelf-labels"] = LABELS
    for name, text in pages.items():
        demo.write(f".claude/skills/{name}/SKILL.md", text)
    demo.write(".claude/skills/shelf-labels/labels.py", SCRIPT)

    demo.say("The problem: with 20 pages in the system prompt, even a greeting costs many tokens.")
    pasted = demo.start(build=build_s06)
    pasted.instructions += pages.values()
    demo.turn("Hello.", "Hello.")
    demo.terminal.say(
        f"That request and its reply took {pasted.conversation.context_tokens:,} tokens."
    )

    demo.say("The cure: the system prompt has one line for each page, and a tool fetches a page.")
    agent = demo.start()
    demo.turn("Hello.", "Hello.")
    demo.terminal.say(
        f"That request and its reply took {agent.conversation.context_tokens:,} tokens."
    )
    demo.turn(
        "Print new shelf labels.",
        call("load_skill", name="shelf-labels"),
        follow_the_skill,
        "They are in labels.txt.",
        answers=["y"],
    )
    demo.check("the skill's own script made the labels", "** MILK 110c" in demo.read("labels.txt"))
    sent = str(demo.api.requests[-1])
    demo.check(
        "the other 19 were listed, and never sent", "chore 19" in sent and "next thing" not in sent
    )
