"""Worked examples for the local model's prompt. A small model follows these better than rules.

The conversations are in English, because the model would take up an example's language.
"""

from typing import Any, NamedTuple

from common.local.prompt import MAY_FIT
from common.local.shapes import Shape, Shapes, shapes_in
from common.local.workspace import FAILED, files_here, in_view
from common.runtime.wires.in_text import reasoning
from common.types import Block, Message

ROLE = "You are an agent. Use your tools to look before you answer, and to do what the user wants."
END = "[The examples are over.]\n{}\n[The real conversation starts here, in another folder.]"
VOICE = "def shout(words):\n    return words.{}() + '!'\n\n\ndef pause():\n    return '...'"
POST_TOOL = MAY_FIT.format("Read a guide with get_guide first.\n- labels: How we label a parcel.")
DATE_TOOL = MAY_FIT.format("date_book(day): Book a room.")  # This one does not fit.


class Step(NamedTuple):
    reason: str
    kind: str  # a field of Shapes, or the name of a tool that exists only in its example
    values: list[str]
    result: str
    note: str = ""


class Example(NamedTuple):
    files: str
    request: str
    steps: list[Step]
    reason: str
    answer: str


def here(names: str, *shown: str, git: bool = False) -> str:
    return "\n".join([files_here(names.split(", "), git), *shown])


def run(reason: str, command: str, output: str = "", changed: str = "") -> Step:
    result = f"exit=0\nSTDOUT:\n{output}" if output else "exit=0"
    return Step(reason, "shell", [command], result, changed and f"[Changed so far: {changed}.]")


def write(reason: str, path: str, text: str, earlier: str = "") -> Step:
    result = f"Wrote {len(text.splitlines())} lines to {path}."
    note = f"[Changed so far: {earlier}{path} edited.]"
    return Step(reason, "write", [path, f"{text}\n"], result, note)


EXAMPLES = [
    Example(
        here("rain.csv", in_view("rain.csv", "town,mm\nYork,12\nBath,30\nYork,47"), git=True),
        "Add up York's rain and write it in your reply. And my last commit?",
        [
            run(
                "Question: What is York's total, and what is the last commit?\n"
                "Next: York's lines have 12 and 47, so I add those.",
                "echo $((12 + 47))",
                "59",
            ),
            run(
                "So far: I have the total.\nNext: Get the last commit.",
                "git log -1",
                "commit 4c1f\n    Wet",
            ),
        ],
        "So far: I have the total and the commit.\nNext: Answer.",
        'York had 59 mm, and your last commit was "Wet".',
    ),
    Example(
        here("band.txt, gigs.txt", in_view("band.txt", "Our band\ndrum\nharp"), DATE_TOOL),
        "we've got a flute now, so the band list is out of date",
        [
            write(
                "Change: Add flute to the band list.\n"
                "Next: band.txt needs a new line `flute` after `harp`, so I write it again.",
                "band.txt",
                "Our band\ndrum\nharp\nflute",
            )
        ],
        "So far: band.txt has flute.\nNext: Answer.",
        "I added flute to band.txt.",
    ),
    Example(
        here("docs/home.md, docs/trip.md"),
        "where did I write about ferries?",
        [
            Step(
                "Question: Which file mentions ferries?\nNext: I cannot see that, so I search.",
                "shell",
                ["grep -rin ferries *"],
                "exit=1",
                FAILED,
            ),
            run(
                "So far: That found nothing.\nNext: Try a shorter word.",
                "grep -rin ferr *",
                "docs/trip.md:4:The ferry is late.",
            ),
        ],
        "So far: The output names the file.\nNext: Answer.",
        "In docs/trip.md, on line 4.",
    ),
    Example(
        here("a.png, draft.txt, show.ini", in_view("show.ini", "title = May\nloop = no")),
        "Draft can go, title should be June, pictures belong in album",
        [
            run(
                "Change: Delete the draft, set the title to June, and move the pictures.\n"
                "Next: The first job is to delete draft.txt.",
                "rm draft.txt",
                changed="draft.txt gone",
            ),
            write(
                "So far: The draft is gone.\n"
                "Next: show.ini still has `title = May`, so I write it with `title = June`.",
                "show.ini",
                "title = June\nloop = no",
                earlier="draft.txt gone, ",
            ),
            run(
                "So far: The draft is gone, and the title is set.\nNext: Move the pictures.",
                "mkdir -p album && mv *.png album/",
                changed="a.png gone, album/a.png created, draft.txt gone, show.ini edited",
            ),
        ],
        "So far: The draft is gone, the title is set, and the pictures are moved.\nNext: Answer.",
        "I deleted the draft, set the title and moved the picture.",
    ),
    Example(
        here("tides.py", in_view("tides.py", "...\nGAP = 4\nPACE = 9\nTOP = 2\n...", lines=140)),
        "Remove the gap and the pace.",
        [
            Step(
                "Change: Remove GAP and PACE.\nNext: I see only a part of tides.py, so I edit it.",
                "edit",
                ["tides.py", "GAP = 4\nPACE = 9\n", ""],
                "Changed 1 place in tides.py.",
                "[Changed so far: tides.py edited.]",
            )
        ],
        "So far: Both lines are gone.\nNext: Answer.",
        "I removed GAP and PACE.",
    ),
    Example(
        here("letter.txt", POST_TOOL),
        "Write label.txt for the parcel to Peru.",
        [
            Step(
                "Change: Write a label.\nNext: I have not read labels yet, so I call get_guide.",
                "get_guide",
                ["labels"],
                "A label has the country, and then the word FRAGILE.",
            ),
            write(
                "So far: I know the rule.\nNext: Write the label.", "label.txt", "Peru\nFRAGILE"
            )._replace(note="[Changed so far: label.txt created.]"),
        ],
        "So far: The label exists.\nNext: Answer.",
        "I wrote label.txt.",
    ),
    Example(
        here("main.c"),
        "morning! which planet is the red one?",
        [],
        "Chat: Which planet is red?\nNext: That is general knowledge, so I need no file.",
        "Good morning! It is Mars.",
    ),
    Example(
        here("theme.ini, view.py", in_view("theme.ini", "font = serif\ncolour = teal")),
        "hm, remind me which colour I picked",
        [],
        "Question: Which colour is set?\nNext: theme.ini has the line `colour = teal`.",
        "You picked teal.",
    ),
    Example(
        here("sky.txt"),
        'Make stars.py, which prints "***"',
        [
            write(
                "Change: Create a Python script.\nNext: stars.py needs code that calls print.",
                "stars.py",
                'print("***")',
            )._replace(note="[Changed so far: stars.py created.]")
        ],
        "So far: The script exists.\nNext: Answer.",
        "I wrote stars.py.",
    ),
    Example(
        here("test_voice.py, voice.py", in_view("voice.py", VOICE.format("lower"))),
        "my shouting comes out all quiet, weird",
        [
            write(
                "Change: Fix the bug in shout.\nNext: In voice.py, `words.lower()` gives small "
                "letters. It must be `words.upper()`, so I write the file again.",
                "voice.py",
                VOICE.format("upper"),
            ),
            run("So far: voice.py is edited.\nNext: Run the tests.", "python3 -m unittest", "OK"),
        ],
        "So far: The tests pass.\nNext: Answer.",
        "shout in voice.py now uses upper().",
    ),
]


def call_for(step: Step, shapes: Shapes) -> tuple[Block, str] | None:
    """The step's call and its result, with the tools that this agent has."""
    if shape := getattr(shapes, step.kind, Shape(step.kind, ["name"])):
        return shape.call(*step.values), step.result
    if shapes.shell and step.kind == "write":
        return shapes.shell.call("cat > {} <<'EOF'\n{}EOF".format(*step.values)), "exit=0"
    return None


def examples_for(tools: list[dict[str, Any]], with_reasons: bool, system: str) -> list[Message]:
    """The examples as messages, with this agent's shell and file tools, and then `system`."""
    shapes = shapes_in(tools)
    messages: list[Message] = []

    def add(role: Any, *parts: Block | str) -> None:
        blocks = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts if p]
        messages.append({"role": role, "content": blocks})

    for files, request, steps, reason, answer in EXAMPLES if any(shapes) else []:
        calls = list(filter(None, (call_for(step, shapes) for step in steps)))
        if len(calls) == len(steps):
            add("user", files, request)
            for step, (call, result) in zip(steps, calls, strict=True):
                add("assistant", step.reason if with_reasons else "", call)
                add("user", {"type": "tool_result", "content": result}, step.note)
            add("assistant", reasoning(reason if with_reasons else ""), answer)
    if messages:
        add("user", END.format(system))
    return messages
