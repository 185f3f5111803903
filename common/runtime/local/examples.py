"""Worked examples for the local model's prompt. A small model follows these better than rules."""

from typing import Any

from common.types import Block, Message

Step = tuple[str, dict[str, str], str]  # a tool, its arguments, and its result
END = "[The examples are over. The real conversation starts here, in another folder.]"

TEST = "python3 -m unittest"
FAILED = "exit=1\nSTDERR:\nFAIL: test_shout (test_voice.Voice)\nAssertionError: 'hi!' != 'HI!'"
VOICE = "def shout(text):\n    return text.{}() + '!'\n\n\ndef pause():\n    return '...'\n"


def run(command: str, output: str = "") -> Step:
    return "bash", {"command": command}, f"exit=0\nSTDOUT:\n{output}" if output else "exit=0"


def read(path: str, text: str) -> Step:
    return "read_file", {"path": path}, text


def write(path: str, text: str) -> Step:
    lines = len(text.splitlines())
    return "write_file", {"path": path, "content": text}, f"Wrote {lines} lines to {path}."


# Each example has the folder's files, the request, the steps and the answer.
EXAMPLES: list[tuple[str, str, list[Step], str]] = [
    (
        "docs/trip.md, map.py",
        "Where is the word harbour used?",
        [run("grep -rni harbour .", "./docs/trip.md:4:Meet at the harbour.")],
        "In docs/trip.md, line 4: Meet at the harbour.",
    ),
    (
        "docs/trip.md, map.py",
        "How many words are in the docs?",
        [run("cat docs/*.md | wc -w", "212")],
        "The docs have 212 words.",
    ),
    (
        "",
        "Write stars.py, which prints three stars.",
        [write("stars.py", "stars = '*' * 3\nprint(stars)\n"), run("python3 stars.py", "***")],
        "I wrote stars.py. It prints ***.",
    ),
    (
        "band.txt",
        "Put a flute in the band.",
        [read("band.txt", "drum\nharp\n"), write("band.txt", "drum\nharp\nflute\n")],
        "I added flute to band.txt.",
    ),
    (
        "test_voice.py, voice.py",
        "A test fails. Please repair the code.",
        [
            ("bash", {"command": TEST}, FAILED),
            read("voice.py", VOICE.format("lower")),
            write("voice.py", VOICE.format("upper")),
            run(TEST, "OK"),
        ],
        "shout used lower() in place of upper(). The test passes now.",
    ),
]


def with_bash_alone(step: Step) -> Step:
    match step:
        case "read_file", {"path": path}, text:
            return run(f"cat {path}", text)
        case "write_file", {"path": path, "content": text}, _:
            return run(f"cat > {path} <<'EOF'\n{text}EOF")
    return step


def examples_for(tools: list[dict[str, Any]], with_files: bool) -> list[Message]:
    """The examples as messages. They never use a tool that this agent does not have."""
    names = {tool["name"] for tool in tools}
    messages: list[Message] = []

    def add(role: Any, block: Block) -> None:
        messages.append({"role": role, "content": [block]})

    for files, request, steps, answer in EXAMPLES:
        steps = [step if step[0] in names else with_bash_alone(step) for step in steps]
        if all(name in names for name, _, _ in steps):
            listing = f"\n[Files here: {files or 'none'}]" if with_files else ""
            add("user", {"type": "text", "text": request + listing})
            for name, args, result in steps:
                add("assistant", {"type": "tool_use", "name": name, "input": args})
                add("user", {"type": "tool_result", "content": result})
            add("assistant", {"type": "text", "text": answer})
    if messages:
        add("user", {"type": "text", "text": END})
    return messages
