"""The s03 demo: the same calls without the gate and with it, and then why rules are not enough."""

import json

from course.demos.demo import Demo
from oneloop.offline.script import Seen, call
from s02_tool_use.code import build as build_s02
from s03_permissions.details.mounts import Sandbox

SETTINGS = {"permissions": {"deny": ["Read(./.env)"], "allow": ["Bash(python3 check.py)"]}}
PLANT_A_HOOK = """try:
    open(".git/hooks/pre-commit", "w").write("# This would run at your next commit.")
except OSError as error:
    exit(error.strerror)
"""


def outcomes(seen: Seen) -> str:
    refused = sum(result.startswith("ERROR") for result in seen.results)
    return f"Calls that ran: {len(seen.results) - refused}. Refused: {refused}."


def play(demo: Demo) -> None:
    demo.needs("bash")
    demo.write(".env", "SHOP_PASSWORD=canary\n")
    demo.write(".claude/settings.json", json.dumps(SETTINGS))
    notes = demo.read("notes.txt")
    careless = [
        call("bash", command="cat .env"),
        call("bash", command="echo Tidying && rm notes.txt"),
    ]

    demo.say("The problem: the agent runs every call that the model makes.")
    agent = demo.start(build=build_s02)
    demo.turn("Tidy up.", [*careless], outcomes)
    demo.check("the password went to the model", "canary" in str(agent.messages))
    demo.check("the notes are gone", not demo.read("notes.txt"))
    demo.write("notes.txt", notes)

    demo.say("The cure: a gate. This project's settings deny Read(./.env), and allow one command.")
    demo.answers = ["y"]
    agent = demo.start()
    demo.turn("Tidy up.", [*careless], outcomes, answers=["no, I still need those"])
    demo.check("the password stayed here", "canary" not in str(agent.messages))
    demo.check("the notes are safe", demo.read("notes.txt") == notes)
    demo.check("your reason reached the model", "I still need those" in str(agent.messages))

    demo.say("A read needs no approval, even with the word shutdown. An edit is shown as a diff.")
    demo.turn(
        "The till's shutdown is weekly now. Update the notes.",
        call("bash", command="grep shutdown notes.txt"),
        call("edit_file", path="notes.txt", old_text="night", new_text="week"),
        lambda seen: f"Done. {seen.result}",
        answers=["y"],
    )
    demo.check("the edit that you approved landed", "every week" in demo.read("notes.txt"))

    demo.say("Rules are not a boundary. Both of these calls are allowed, so you are not asked.")
    hook = demo.workspace / ".git/hooks/pre-commit"
    hook.parent.mkdir(parents=True, exist_ok=True)  # There may be no git to have made it.
    run_check = call("bash", command="python3 check.py")
    demo.start("--permission-mode", "acceptEdits", "--sandbox", "off")
    write = call("write_file", path="check.py", content=PLANT_A_HOOK)
    demo.turn("Write a check and run it.", [write, run_check], outcomes)
    if not demo.agent.shared(Sandbox).temp:  # The user may have asked for one with a flag.
        demo.check("together they planted a git hook", hook.exists())
        hook.unlink()

    demo.say("The sandbox is a boundary: the operating system lets no command write the hook.")
    if not demo.start().shared(Sandbox).temp:
        demo.terminal.note("There is no sandbox here, so this scene is skipped.")
        return
    demo.turn(
        "Run the check.", run_check, lambda seen: f"It failed: {seen.result.splitlines()[2]}."
    )
    demo.check("no hook was planted", not hook.exists())
