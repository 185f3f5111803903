"""From whatever a tool returns to the content of a tool_result."""

import json
from typing import Any

from common.types import Block

# The blocks that a result may hold, each with the field that tells it from a tool's own data.
BLOCKS = {"text": "text", "image": "source", "document": "source", "search_result": "source"}
EXTRAS = {"type", "cache_control", "citations"}


def as_content(value: Any) -> str | list[Block]:
    if value is None or isinstance(value, str):
        return value or "(no output)"
    if isinstance(value, list) and value and all(map(is_block, value)):
        return value
    from pydantic_core import to_jsonable_python

    # The tool has run, so a date or a path in its result must not make it look as if it failed.
    return json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)


def is_block(value: Any) -> bool:
    if not isinstance(value, dict) or BLOCKS.get(str(value.get("type")), "") not in value:
        return False
    if value["type"] == "text":
        return isinstance(value["text"], str) and value.keys() <= {"text", *EXTRAS}
    return value["type"] == "search_result" or isinstance(value["source"], dict)
