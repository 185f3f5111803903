"""A response as the server-sent events that the API would stream."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

from common.types import Block


def events(response: dict[str, Any], breaks: str, pace: float) -> Iterator[bytes]:
    yield opening(response)
    for index, block in enumerate(response["content"]):
        start, deltas = split(block)
        last = index == len(response["content"]) - 1
        if last and (breaks or (response["stop_reason"] == "max_tokens" and "input" in block)):
            deltas = deltas[: (len(deltas) + 1) // 2]
        yield event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            if pace:
                time.sleep(pace)
            yield event("content_block_delta", index=index, delta=delta)
        if not (last and breaks):
            yield event("content_block_stop", index=index)

    if breaks == "cut":
        raise ConnectionResetError("the connection was cut")
    if breaks == "overloaded":
        yield event("error", error={"type": "overloaded_error", "message": "Overloaded"})
    if not breaks:
        yield closing(response, {"output_tokens": response["usage"]["output_tokens"]})


def opening(response: dict[str, Any]) -> bytes:
    empty = {"content": [], "stop_reason": None, "usage": response["usage"] | {"output_tokens": 0}}
    return event("message_start", message=response | empty)


def closing(response: dict[str, Any], usage: dict[str, int]) -> bytes:
    delta = {name: response[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
    return event("message_delta", delta=delta, usage=usage) + event("message_stop")


def split(block: Block) -> tuple[Block, list[Block]]:
    """A block as it starts, and the deltas that fill it in."""
    match block["type"]:
        case "text":
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
            return block | {"text": ""}, deltas
        case "tool_use":
            text = json.dumps(block["input"])
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(text)]
            return block | {"input": {}}, deltas
        case "thinking":
            deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
            return block | {"thinking": "", "signature": ""}, deltas
    return block, []


def pieces(text: str) -> list[str]:
    return re.findall(f"(?s).{{1,{max(12, len(text) // 40)}}}", text)


def event(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
