"""A reply as the local model writes it, and back again.

By itself the model writes a call as JSON between two tags. With all the aids it writes this:

    Question: Which branch is this?
    Next: Ask git.
    Action: bash
    ```bash
    git branch
    ```

An answer is then one action among the others. Otherwise the model often says that it has done a
job, in place of doing it.
"""

import json
import re

from common.formats.schema import read_arguments
from common.local.shapes import Shapes
from common.runtime.wires.in_text import calls_in, reasoning, tool_use
from common.types import Block

LABELS = "Question: ", "Change: ", "Chat: ", "So far: ", "Next: "
QUESTION, CHANGE, CHAT, SO_FAR, NEXT = LABELS
REASON = re.compile(rf"(({'|'.join(LABELS)}).*\n*)*")
ACTION, ANSWER = "Action: ", "Action: answer\n"
OPEN, CLOSE = "<tool_call>", "</tool_call>"
IN_JSON = re.compile(r"(?P<name>[\w-]+) (?P<arguments>\{(?s:.*)\})\s*")
IN_CODE = re.compile(r"(?P<name>[\w-]+)( (?P<path>.+))?\n```.*\n(?P<text>(?s:.*))```[^`]*")
LANGUAGES = {"py": "python", "md": "markdown"}


def as_json(call: Block) -> str:
    text = json.dumps({"name": call["name"], "arguments": call["input"]}, ensure_ascii=False)
    return f"{OPEN}\n{text}\n{CLOSE}"


def as_action(call: Block, shapes: Shapes) -> str:
    if shapes.shell and (values := shapes.shell.values_in(call)):
        return f"{ACTION}{call['name']}\n```bash\n{values[0]}\n```"
    if shapes.write and (values := shapes.write.values_in(call)):
        language = LANGUAGES.get(values[0].rpartition(".")[2], "")
        lines = "".join(f"{line}\n" for line in values[1].splitlines())
        return f"{ACTION}{call['name']} {values[0]}\n```{language}\n{lines}```"
    return f"{ACTION}{call['name']} {json.dumps(call['input'], ensure_ascii=False)}"


def split_thought(reply: str) -> tuple[str, str]:
    rest = REASON.sub("", reply, count=1)
    return reply.removesuffix(rest).strip(), rest


def read_blocks(reply: str, shapes: Shapes) -> list[Block]:
    """A thought stays as text before a call. Before an answer, it is no part of that answer."""
    thought, rest = split_thought(reply)
    said, _, tagged = rest.partition(OPEN)
    if rest.startswith(ACTION):
        said, calls = "", read_action(rest.removeprefix(ACTION), shapes)
    else:  # A call in a quotation is only text.
        calls = calls_in(OPEN + tagged, []) if tagged and said.count("`") % 2 == 0 else []
    if calls:
        return [{"type": "text", "text": thought or said.strip()}, *calls]
    answer = {"type": "text", "text": rest.removeprefix(ANSWER) or thought}
    return [reasoning(thought), answer] if thought and rest else [answer]


def read_action(action: str, shapes: Shapes) -> list[Block]:
    if found := IN_JSON.fullmatch(action):
        return [tool_use(found["name"], read_arguments(found["arguments"]))]
    if found := IN_CODE.fullmatch(action):
        path, text = found["path"], found["text"]
        shape, values = (
            (shapes.write, [path.strip(), text]) if path else (shapes.shell, [text.strip()])
        )
        if shape and shape.name == found["name"]:
            return [tool_use(shape.name, shape.call(*values)["input"])]
    return []


def words_in(reply: str) -> str:
    """What may be shown of a reply that is still coming. A thought or a possible call must wait."""
    _, rest = split_thought(reply)
    if rest.startswith(ANSWER):
        return rest.removeprefix(ANSWER)
    if any(start.startswith(rest[: len(start)]) for start in (*LABELS, ACTION)):
        return ""
    said = rest.partition(OPEN)[0]
    before, bracket, after = said.rpartition("<")
    return before if bracket and OPEN.startswith(bracket + after) else said
