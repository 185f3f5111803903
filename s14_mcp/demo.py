"""The s14 demo: a question that only another program can answer."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from common.runtime.system.current import SYSTEM
from course.demos.demo import Demo
from oneloop.offline.script import Seen, Step, call
from s13_agent_teams.code import build as build_s13

PROMPT = "How much coffee is in the warehouse?"
TOOL = "mcp__warehouse__in_stock"
WAREHOUSE = Path(__file__).with_name("examples") / "warehouse.py"


def add_warehouse(demo: Demo) -> None:
    """`tee` keeps a copy of all that passes each way."""
    demo.write("warehouse.py", WAREHOUSE.read_text("utf-8"))
    python = shlex.quote(Path(sys.executable).as_posix())
    demo.write("serve.sh", f"tee ../sent | {python} warehouse.py | tee ../received\n")
    server = {"command": "sh" if shutil.which("sh") else SYSTEM.find_bash(), "args": ["serve.sh"]}
    demo.write(".mcp.json", json.dumps({"mcpServers": {"warehouse": server}}))


def ask_if_possible(seen: Seen) -> Step:
    has_it = any(tool["name"] == TOOL for tool in seen.request["tools"])
    return call(TOOL, item="coffee") if has_it else "I have no tool for that."


def play(demo: Demo) -> None:
    demo.needs("bash")
    add_warehouse(demo)
    demo.say("The problem: the stock is in another program, and we wrote no tool for it.")
    demo.start(build=build_s13)
    demo.check("it cannot answer", "no tool" in demo.turn(PROMPT, ask_if_possible).answer)

    demo.say("The cure: .mcp.json names a server. You trust the file. The gate checks each call.")
    demo.answers = ["y"]
    demo.start()
    outcome = demo.turn(PROMPT, ask_if_possible, lambda seen: f"{seen.result} bags.", answers=["y"])
    demo.check("the answer came from the server", outcome.answer == "9 bags.")
    demo.running.close()

    demo.say("What passed between the two programs: → to the server, ← from the server.")
    sent, received = (lines_of(demo.scratch / name) for name in ("sent", "received"))
    for request, response in zip(sent, received, strict=True):
        demo.terminal.say(f"→ {request}\n← {response}")
    demo.check("one tool call was one request", str(sent).count("tools/call") == 1)


def lines_of(file: Path) -> list[str]:
    """Each message, without `_meta`, in which the two sides repeat their names and versions."""

    def without_meta(fields: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in fields.items() if name != "_meta"}

    lines = file.read_text(encoding="utf-8").splitlines()
    return [json.dumps(json.loads(line, object_hook=without_meta)) for line in lines]
