"""Lets the loopback server play the same scripts over /chat/completions."""

import json
from collections.abc import Iterator
from typing import Any

from common.text import text_of
from common.types import Block
from oneloop.offline.stream import pieces

Json = dict[str, Any]


def as_messages(request: Json) -> Json:
    """As much of a request as the scripts look at."""
    messages = [
        {"role": "user", "content": [{"type": "tool_result", "content": message["content"]}]}
        if message["role"] == "tool"
        else message
        for message in request["messages"]
    ]
    return request | {"messages": messages, "tools": [t["function"] for t in request["tools"]]}


def completion(response: Json) -> Json:
    blocks = response["content"]
    calls = [as_call(block, json.dumps(block["input"])) for block in blocks if "input" in block]
    message = {"role": "assistant", "content": text_of(blocks), "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"id": "bench", "choices": [choice], "usage": usage(response)}


def chunks(response: Json) -> Iterator[bytes]:
    """In as many pieces as on the other wire."""
    deltas: list[Json] = [{"content": piece} for piece in pieces(text_of(response["content"]))]
    for index, block in enumerate(b for b in response["content"] if "input" in b):
        deltas.append({"tool_calls": [as_call(block, "") | {"index": index}]})
        for piece in pieces(json.dumps(block["input"])):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    sent: list[Json] = [{"choices": [{"delta": delta}]} for delta in deltas]
    sent += [{"choices": [{"delta": {}, "finish_reason": "stop"}]}, {"usage": usage(response)}]
    for data in *map(json.dumps, sent), "[DONE]":
        yield f"data: {data}\n\n".encode()


def as_call(block: Block, arguments: str) -> Json:
    function = {"name": block["name"], "arguments": arguments}
    return {"id": block["id"], "type": "function", "function": function}


def usage(response: Json) -> Json:
    return {"prompt_tokens": response["usage"]["input_tokens"], "completion_tokens": 20}
