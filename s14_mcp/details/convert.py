"""From MCP's names and results to those that the Messages API accepts."""

import hashlib
import json
import re
from base64 import b64decode
from contextlib import suppress
from typing import Any

from common.formats import images
from common.text import text_of
from common.types import Block

MAX_NAME = 64  # the API's limit
MAX_IMAGES = 5_000_000  # characters of base64 in one result


def tool_name(server: str, tool: str) -> str:
    """It depends on these two names alone, so a rule means the same tool in every run."""
    prefix = f"mcp__{valid_part(server, 32)}__"
    return prefix + valid_part(tool, MAX_NAME - len(prefix))


def valid_part(name: str, room: int) -> str:
    """A name that has to change gets a hash, so that `a.b` and `a_b` stay apart."""
    valid = re.sub(r"[^a-zA-Z0-9-]+", "_", name).strip("_")  # `__` only ever separates the parts.
    if valid == name and 0 < len(name) <= room:
        return name
    return f"{valid[: room - 7]}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"


def other_names(server: str, tool: str) -> tuple[str, ...]:
    """How a rule or a hook may spell it: as Claude Code does, or as the server does."""
    raw = f"mcp__{server}__{tool}"
    names = dict.fromkeys([re.sub(r"[^a-zA-Z0-9_-]", "_", raw), raw])
    return tuple(name for name in names if name != tool_name(server, tool))


def to_blocks(result: dict[str, Any]) -> list[Block]:
    blocks: list[Block] = []
    room = MAX_IMAGES
    for part in result["content"]:
        if part["type"] == "image" and len(part["data"]) < room and (image := as_image(part)):
            blocks.append(image)
            room -= len(part["data"])
        elif (text := as_text(part)).strip():  # The API rejects an empty text.
            blocks.append({"type": "text", "text": text})

    structured = result.get("structuredContent")
    if structured is not None and not is_repeated(structured, result["content"]):
        blocks.append({"type": "text", "text": json.dumps(structured, ensure_ascii=False)})
    if result.get("isError"):
        raise RuntimeError(text_of(blocks) or "the server gave no reason.")
    return blocks


def as_image(part: dict[str, Any]) -> Block | None:
    with suppress(ValueError):
        return images.as_image(b64decode(part["data"]))
    return None


def as_text(part: dict[str, Any]) -> str:
    part = part.get("resource", part)
    if "text" in part:
        return str(part["text"])
    if part.get("type") == "resource_link":
        return f"[A link to {part['uri']}]"
    return f"[Left out, for its size or its type: {part.get('mimeType', 'binary data')}]"


def is_repeated(structured: Any, content: list[Block]) -> bool:
    """Most servers send a result twice, and the model should pay for it once."""
    texts = [part["text"] for part in content if "text" in part]
    lists = content, texts, list(map(decoded, texts))
    return repeats(structured, "\n".join(texts)) or (
        bool(content) and unwrapped(structured) in lists
    )


def repeats(structured: Any, text: str) -> bool:
    return any(value in (text, decoded(text)) for value in (structured, unwrapped(structured)))


def unwrapped(structured: Any) -> Any:
    """It has to be an object, so servers put other values under one key, such as `content`."""
    values = list(structured.values()) if isinstance(structured, dict) else []
    return values[0] if len(values) == 1 else structured


def decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
