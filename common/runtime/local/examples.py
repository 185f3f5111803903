"""Worked examples for the local model's prompt. A small model follows these better than rules."""

from typing import Any, NamedTuple

from common.types import Block, Message

END = "[The examples are over. The real conversation starts here, in another folder.]"
TEST = "python3 -m unittest"
FAILED = "exit=1\nSTDERR:\nFAIL: test_shout (test_voice.Voice)\nAssertionError: 'hi!' != 'HI!'"
VOICE = "def shout(words):\n    return words.{}() + '!'\n\n\ndef pause():\n    return '...'\n"


class Step(NamedTuple):
    tool: str
    args: dict[str, str]
    result: str
    said: str = ""  # before the call


def run(command: str, output: str = "") -> Step:
    return Step("bash", {"command": command}, f"exit=0\nSTDOUT:\n{output}" if output else "exit=0")


def read(path: str, text: str) -> Step:
    return Step("read_file", {"path": path}, text.strip())


def write(path: str, text: str, said: str = "") -> Step:
    result = f"Wrote {len(text.splitlines())} lines to {path}."
    return Step("write_file", {"path": path, "content": text}, result, said)


# Each example has a request, the steps and the answer.
EXAMPLES: list[tuple[str, list[Step], str]] = [
    (
        "Which file mentions the harbour?",
        [run("grep -r harbour .", "./docs/trip.md:Meet at the harbour.")],
        "docs/trip.md does.",
    ),
    (
        "What colour does theme.ini set?",
        [read("theme.ini", "font = serif\ncolour = teal")],
        "It sets the colour teal.",
    ),
    (
        "Show me the pictures.",
        [Step("glob", {"pattern": "**/*.png"}, "a.png\nart/b.png")],
        "a.png and art/b.png.",
    ),
    (
        "Write stars.py, which prints three stars.",
        [write("stars.py", "print('*' * 3)\n")],
        "I wrote stars.py.",
    ),
    (
        "Put a flute in band.txt.",
        [
            read("band.txt", "Our band\ndrum\nharp"),
            write("band.txt", "Our band\ndrum\nharp\nflute\n", "I keep every line, and add flute."),
        ],
        "I added flute to band.txt.",
    ),
    (
        "A test fails. Please repair the code.",
        [
            Step("bash", {"command": TEST}, FAILED),
            read("voice.py", VOICE.format("lower")),
            write("voice.py", VOICE.format("upper"), "shout calls lower(), but must call upper()."),
            run(TEST, "OK"),
        ],
        "I fixed shout in voice.py, and the test passes now.",
    ),
]


def with_bash_alone(step: Step) -> Step:
    if step.tool == "read_file":
        return run(f"cat {step.args['path']}", step.result)
    if step.tool == "write_file":
        command = f"cat > {step.args['path']} <<'EOF'\n{step.args['content']}EOF"
        return run(command)._replace(said=step.said)
    return step


def examples_for(tools: list[dict[str, Any]]) -> list[Message]:
    """The examples as messages. They never use a tool that this agent does not have."""
    names = {tool["name"] for tool in tools}
    messages: list[Message] = []

    def add(role: Any, block: Block) -> None:
        messages.append({"role": role, "content": [block]})

    for request, steps, answer in EXAMPLES:
        steps = [step if step.tool in names else with_bash_alone(step) for step in steps]
        if all(step.tool in names for step in steps):
            add("user", {"type": "text", "text": request})
            for step in steps:
                add("assistant", {"type": "text", "text": step.said})
                add("assistant", {"type": "tool_use", "name": step.tool, "input": step.args})
                add("user", {"type": "tool_result", "content": step.result})
            add("assistant", {"type": "text", "text": answer})
    if messages:
        add("user", {"type": "text", "text": END})
    return messages
