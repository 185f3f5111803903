"""The lines of a saved conversation. Each is checked here, so that no later code has to."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common.conversation import Record
from common.formats.stored import parse_json
from common.formats.usage import TOKENS
from common.runtime.saved.damage import Unusable
from common.text import clean
from common.types import Message

VERSION = 1
MAX_DEPTH = 220  # A model's arguments may be deeper than any settings. Much more cannot be sent.
MAX_TOKENS = 10**12
SURROGATE = re.compile(rb"\\u[dD]")
SENT = ("system", "tools", "message", "messages")


def read_records(path: Path) -> Iterator[tuple[Record, int]]:
    """Each whole record, with the offset at which it ends."""
    end = 0
    for number, line in enumerate(lines_of(path), 1):
        try:
            record = parse_json(line.decode("utf-8-sig" if number == 1 else "utf-8"), MAX_DEPTH)
        except ValueError as error:
            if number > 1 and not line.endswith(b"\n"):  # A crash cut it short.
                return
            raise damaged(path, number, str(error)) from None
        match record:
            case {"type": "conversation", "version": int(version)} if version > VERSION:
                raise Unusable(f"{path} was saved by a newer One Loop. Upgrade to open it.")
        if not (is_header(record) if number == 1 else is_record(record)):
            raise damaged(path, number, "a field is missing, or is of the wrong kind")
        end += len(line)
        yield clean(record) if SURROGATE.search(line) else record, end
    if not end:
        raise Unusable(f"{path} is empty. Delete it.")


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from file
    except OSError as error:
        raise Unusable(f"Cannot read {path} ({error.strerror}). Check its permissions.") from None


def damaged(path: Path, number: int, why: str) -> Unusable:
    cure = "Mend that line, or delete it and all after it."
    return Unusable(f"{path} is damaged at line {number} ({why}). {cure}")


def is_header(record: Any) -> bool:
    match record:
        case {"type": "conversation", "version": int(), "created": str()}:
            texts = ("chapter", "workspace", "name", "call")
            return all(isinstance(record.get(key, ""), str) for key in texts)
    return False


def is_record(record: Any) -> bool:
    match record:
        case {"type": "message", "message": message}:
            return is_message(message)
        case {"type": "usage", "model": str(), "aside": bool()}:
            counts = map(record.get, TOKENS)
            return all(isinstance(n, int | float) and abs(n) < MAX_TOKENS for n in counts)
        case {"type": "history", "messages": list(messages)}:
            return all(map(is_message, messages))
        case {"type": "setup", "system": str(), "tools": list(tools)}:
            return all(map(is_tool, tools))
        case {"type": "state", "state": dict()} | {"type": "problem", "text": str()}:
            return True
    return False


def is_tool(tool: Any) -> bool:
    match tool:
        case {"name": str(), "description": str(), "input_schema": {"type": "object"}}:
            return True
    return False


def is_message(message: Any) -> bool:
    match message:
        case {"role": "user" | "assistant" | "system", "content": list(blocks)}:
            return all(map(is_block, blocks))
    return False


def is_block(block: Any) -> bool:
    match block:
        case {"type": "text"}:
            return has(block, text=str)
        case {"type": "tool_use"}:
            return has(block, id=str, name=str, input=dict)
        case {"type": "tool_result", "content": list(parts)}:
            return has(block, tool_use_id=str) and all(map(is_block, parts))
        case {"type": "tool_result"}:
            return has(block, tool_use_id=str, content=str)
        case {"type": "thinking"}:
            return has(block, thinking=str)
        case {"type": "reasoning"}:
            return has(block, server=str, fields=dict, signatures=dict)
        case {"type": "image", "source": dict(source)}:
            return has(source, media_type=str, data=str) or bool({"url", "file_id"} & source.keys())
        case {"type": str(kind)}:  # The API has other kinds, which we only pass on.
            return kind != "image"
    return False


def has(block: Record, **kinds: type) -> bool:
    return all(isinstance(block.get(key), kind) for key, kind in kinds.items())


def add_to_sum(total: int, record: Record) -> int:
    """A running checksum of all that the model is sent, which shows a change made by others."""
    sent = [record[key] for key in SENT if key in record]
    return zlib.crc32(json.dumps(sent).encode(), total) if sent else total


def first_misfit(messages: list[Message]) -> tuple[int, str] | None:
    """Where, and why, a history cannot be sent. Its last calls may still lack their results."""
    waiting: Counter[str] = Counter()
    for index, message in enumerate(messages):
        role, blocks = message["role"], message["content"]
        if index == 0 and role != "user":
            return index, "the first message is not the user's"
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            return index, "a message is blank"
        for block in blocks:
            if block["type"] == "tool_result":
                if role != "user" or not waiting[block["tool_use_id"]]:
                    return index, "a result answers no call"
                waiting[block["tool_use_id"]] -= 1
            elif waiting.total():
                return index, "a call before it has no result"
        if waiting.total() and index == len(messages) - 1:
            return index, "a call before it has no result"
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if calls and role != "assistant":
            return index, "a call is not the model's"
        waiting = +waiting + Counter(calls)
    return None


def header(path: Path) -> Record:
    return next(read_records(path))[0]
