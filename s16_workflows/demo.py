"""The s16 demo: a review that is killed half-way, and goes on where it stopped."""

import json
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from common.runtime.system.commands import lacking
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s15_harness.code import build as build_s15

PROMPT = "Review my change for bugs, security and tests, and verify each finding."
DIFF = call("bash", command="git diff HEAD --")
STUCK = "The model is in the middle of verify-1."
TABLE = "SELECT workflow_uuid, status FROM workflow_status ORDER BY workflow_uuid"


def see_the_change(seen: Seen) -> Step:
    if lacking("git") or lacking("bash"):
        return call("read_file", path="app.py")
    return DIFF


def find_the_bug(seen: Seen) -> str:
    changed = re.findall(r"if .* > BULK_COUNT:", seen.result)[0]
    return json.dumps([{"file": "app.py", "line": 14, "problem": f"`{changed}` leaves out ten"}])


def first_try(demo: Demo) -> None:
    def stuck(seen: Seen) -> Step:
        demo.terminal.say(STUCK)
        time.sleep(60)
        return "Too late."

    demo.start()
    demo.api.script(see_the_change, find_the_bug, when="[Step bugs]")
    demo.api.script(see_the_change, "[]", when="[Step security]")
    demo.api.script(see_the_change, "[]", when="[Step tests]")
    demo.api.script(stuck, when="[Step verify-1]")
    demo.turn(PROMPT, call("workflow_run", name="review"), "It has started.", answers=["y"])
    demo.idle()


def play(demo: Demo) -> None:
    demo.write("app.py", demo.read("app.py").replace(">= BULK_COUNT", "> BULK_COUNT"))
    demo.say("The problem: the steps are only words in a prompt, so the model can skip them.")
    agent = demo.start(build=build_s15)
    demo.turn(
        PROMPT, see_the_change, "It is a one-line change, so I skipped the rest. It looks fine."
    )
    demo.check("it stopped after one call", agent.conversation.steps == 2)

    demo.say("The cure: the steps are code. They run in another process, which we will kill.")
    with demo.new_process(first_try) as process:
        printed = demo.relay(process, until=STUCK)
        process.kill()
    demo.check("it was killed in its last step", STUCK in printed)

    demo.say("What the engine had written down, in its table workflow_status:")
    rows = show_table(agent.folders.store / "workflows.sqlite", demo)
    demo.check("three steps had finished", list(rows.values()).count("SUCCESS") == 3)

    demo.say("On resume, the function starts from the top. Only the unfinished step calls a model.")
    agent = demo.start()
    demo.api.script(
        call("grep", pattern="BULK_COUNT =", path="app.py"),
        lambda seen: json.dumps({"real": "= 10" in seen.result, "evidence": seen.result}),
        when="[Step verify-1]",
    )
    demo.turn(f"/workflows resume {min(rows)}")
    outcome = demo.idle(lambda seen: seen.text.partition("\n")[2])
    demo.check("the report has the finding from before", "Confirmed\n- app.py:14" in outcome.answer)
    demo.check("the model was called for verify-1, and to answer", agent.model.usage.calls == 3)


def show_table(database: Path, demo: Demo) -> dict[str, str]:
    with closing(sqlite3.connect(database)) as db:
        rows = dict(db.execute(TABLE))
    for id, status in rows.items():
        demo.terminal.say(f"{status:<9}{id}")
    return rows
