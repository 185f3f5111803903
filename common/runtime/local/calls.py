"""A tool call as the local model writes it, and back again."""

import json
import re

from common.runtime.wires.in_text import calls_in, tool_use
from common.types import Block

OPEN, CLOSE = "<tool_call>", "</tool_call>"
CODE_BLOCK = re.compile(r"\s*(bash|write_file (?P<path>.+))\n```.*\n(?P<text>(?s:.*))```[^`]*")
LANGUAGES = {"py": "python", "json": "json", "csv": "csv", "js": "javascript", "md": "markdown"}


def write_call(call: Block, code_blocks: bool) -> str:
    match call["name"], call["input"]:
        case "bash", {"command": str(command), **more} if code_blocks and not more:
            text = f"bash\n```bash\n{command}\n```"
        case "write_file", {"path": str(path), "content": str(content)} if code_blocks:
            language = LANGUAGES.get(path.rpartition(".")[2], "")
            lines = "".join(f"{line}\n" for line in content.splitlines())
            text = f"write_file {path}\n```{language}\n{lines}```"
        case name, arguments:
            text = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return f"{OPEN}\n{text}\n{CLOSE}"


def read_call(reply: str, names: list[str]) -> list[Block]:
    """The reply as blocks, if it ends with a call. A call in a quotation is only text."""
    said, _, call = reply.partition(OPEN)
    if not names or not call or said.count("`") % 2:
        return []
    if found := CODE_BLOCK.fullmatch(call):
        if found["path"]:
            calls = [
                tool_use("write_file", {"path": found["path"].strip(), "content": found["text"]})
            ]
        else:
            calls = [tool_use("bash", {"command": found["text"].strip()})]
    else:
        calls = calls_in(OPEN + call, names)
    return [{"type": "text", "text": said.strip()}, *calls] if calls else []


def words_in(reply: str) -> str:
    """What may be shown of a reply that is still coming: all before its call, or a possible one."""
    said = reply.partition(OPEN)[0]
    before, bracket, after = said.rpartition("<")
    return before if bracket and OPEN.startswith(bracket + after) else said
