"""Which of an agent's tools runs a command, reads a file or writes one, and with what arguments.

A learner's tool may be `bash(cmd)` or `write_file(file_path, text)`, so a name is not enough.
"""

import re
from typing import Any, NamedTuple

from common.types import Block


class Shape(NamedTuple):
    name: str
    arguments: list[str]  # A path comes first.

    def call(self, *values: str) -> Block:
        given = dict(zip(self.arguments, values, strict=True))
        return {"type": "tool_use", "name": self.name, "input": given}

    def values_in(self, call: Block) -> list[str]:
        """Empty unless the call is to this tool, with just these arguments."""
        if call["name"] != self.name or set(call["input"]) != set(self.arguments):
            return []
        return [str(call["input"][name]) for name in self.arguments]


class Shapes(NamedTuple):
    shell: Shape | None = None
    read: Shape | None = None
    write: Shape | None = None
    edit: Shape | None = None


def shapes_in(tools: list[dict[str, Any]]) -> Shapes:
    return Shapes(
        find(tools, "bash|shell|run_command", paths=0, texts=1),
        find(tools, "read|read_file", paths=1, texts=0),
        find(tools, "write|write_file", paths=1, texts=1),
        find(tools, "edit|edit_file", paths=1, texts=2),
    )


def find(tools: list[dict[str, Any]], names: str, paths: int, texts: int) -> Shape | None:
    """The tool of such a name that requires this many paths and other strings, and no more."""
    for tool in tools:
        known = tool["input_schema"].get("properties", {})
        required = [name for name in known if name in tool["input_schema"].get("required", [])]
        first = [name for name in required if re.search("(path|file|name)$", name)]
        rest = [name for name in required if name not in first]
        if re.fullmatch(names, tool["name"].lower()) and (len(first), len(rest)) == (paths, texts):
            strings = (known[name] for name in required if isinstance(known[name], dict))
            if sum(s.get("type") == "string" and "enum" not in s for s in strings) == len(required):
                return Shape(tool["name"], first + rest)
    return None


def without(tools: list[dict[str, Any]], *shapes: Shape | None) -> list[dict[str, Any]]:
    """The tools, or the calls, that have none of these shapes."""
    return [tool for tool in tools if tool["name"] not in [shape.name for shape in shapes if shape]]
