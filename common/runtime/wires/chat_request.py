"""From a request in the Messages API's shapes to one for /chat/completions."""

import hashlib
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from common.formats.schema import NOT_JSON, without_references
from common.runtime.wires.plain_schema import plain
from common.runtime.wires.quirks import NO_SIGNATURE, Quirks
from common.text import text_of
from common.types import Block, Message

Json = dict[str, Any]
VALID_ID = re.compile(r"[\w-]{1,40}", re.ASCII)  # what every provider accepts


def chat_request(body: Json, quirks: Quirks, host: str) -> Json:
    """Nothing spare goes in, because some servers refuse any field that they do not know."""
    messages = list(chat_messages(body["messages"], quirks, host))
    if body["model"].startswith("anthropic/"):
        mark_for_caching(messages[-1])
    system = [{"role": "system", "content": body["system"]}] if body["system"] else []
    request: Json = {
        "model": body["model"],
        "messages": system + messages,
        quirks.limit_field: min(body["max_tokens"], quirks.output_limit or body["max_tokens"]),
        "stream": True,
    }
    if quirks.counts_usage:
        request["stream_options"] = {"include_usage": True}
    if body.get("tools"):
        request["tools"] = [chat_tool(tool, quirks) for tool in body["tools"]]
        request |= {"reasoning_effort": "none"} if quirks.no_reasoning else {}
    return request


def chat_tool(tool: Json, quirks: Quirks) -> Json:
    schema = tool["input_schema"]
    function = {"name": chat_name(tool["name"]), "description": tool["description"]}
    if quirks.plain_schemas:
        schema = plain(without_references(schema))
        if "properties" not in schema:  # Gemini wants no schema for a tool with no arguments.
            return {"type": "function", "function": function}
    return {"type": "function", "function": function | {"parameters": schema}}


def chat_messages(messages: list[Message], quirks: Quirks, host: str) -> Iterator[Json]:
    spoken = (m for m in messages if m["role"] == "user" or says_something(m))
    for role, group in groupby(spoken, key=lambda message: message["role"]):
        blocks = [block for message in group for block in message["content"]]
        if role == "assistant":
            yield from_assistant(blocks, quirks, host)
        else:
            yield from from_user(blocks, quirks)


def says_something(message: Message) -> bool:
    return any(block["type"] in ("text", "tool_use") for block in message["content"])


def from_assistant(blocks: list[Block], quirks: Quirks, host: str) -> Json:
    kept = next((b for b in blocks if b["type"] == "reasoning" and b["server"] == host), {})
    message: Json = {"role": "assistant", "content": text_of(blocks) or None}
    message |= {"reasoning_content": ""} if quirks.wants_reasoning else {}
    message |= {} if quirks.refuses_reasoning else kept.get("fields", {})
    signatures = kept.get("signatures", {})
    calls = [chat_call(b, signatures.get(b["id"])) for b in blocks if b["type"] == "tool_use"]
    if calls and quirks.signs_calls:
        calls[0].setdefault("extra_content", NO_SIGNATURE)  # Only the first of a reply has one.
    return message | ({"tool_calls": calls} if calls else {})


def chat_call(block: Block, signature: Json | None) -> Json:
    given = block["input"]
    # Some servers would choke on their own broken arguments.
    arguments = "{}" if NOT_JSON in given else json.dumps(given, ensure_ascii=False)
    function = {"name": chat_name(block["name"]), "arguments": arguments}
    call = {"id": chat_id(block["id"]), "type": "function", "function": function}
    return call | ({"extra_content": signature} if signature else {})


def from_user(blocks: list[Block], quirks: Quirks) -> Iterator[Json]:
    """Results come first, each as text alone. Their images follow, in the user's name."""
    rest: list[Block] = []
    for block in blocks:
        if block["type"] != "tool_result":
            rest.append(block)
            continue
        text = content = block["content"]
        if not isinstance(content, str):
            images = [part for part in content if is_shown(part, quirks)]
            text = "\n".join("[An image follows.]" if p in images else words(p) for p in content)
            rest += images
        if block.get("is_error") and not text.startswith("ERROR"):
            text = f"ERROR: {text}"
        yield {"role": "tool", "tool_call_id": chat_id(block["tool_use_id"]), "content": text}
    if any(is_shown(block, quirks) for block in rest):
        yield {"role": "user", "content": [chat_part(block, quirks) for block in rest]}
    elif rest:
        yield {"role": "user", "content": "\n\n".join(map(words, rest))}


def is_shown(block: Block, quirks: Quirks) -> bool:
    return block["type"] == "image" and not quirks.text_only


def words(block: Block) -> str:
    left_out = f"[Left out, because this model cannot read it: {block['type']}]"
    return str(block["text"]) if block["type"] == "text" else left_out


def chat_part(block: Block, quirks: Quirks) -> Json:
    if not is_shown(block, quirks):
        return {"type": "text", "text": words(block)}
    source = block["source"]
    url = source.get("url") or f"data:{source['media_type']};base64,{source['data']}"
    return {"type": "image_url", "image_url": {"url": url}}


def mark_for_caching(message: Json) -> None:
    """Through OpenRouter, Claude caches only up to a text part that says so."""
    if isinstance(message["content"], str):
        part = {"type": "text", "text": message["content"], "cache_control": {"type": "ephemeral"}}
        message["content"] = [part]


def chat_name(name: str) -> str:
    """A model may have made up any name, and Gemini wants a letter or _ first."""
    valid = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    return (valid if re.match(r"[a-zA-Z_]", valid) else f"_{valid}")[:64]


def chat_id(id: str) -> str:
    return id if VALID_ID.fullmatch(id) else f"call_{hashlib.sha256(id.encode()).hexdigest()[:24]}"
