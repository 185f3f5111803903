"""What the real API rejects, as its documentation describes it. The messages are ours."""

import hashlib
import json
import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from common.formats.images import image_type
from common.types import Block
from oneloop.offline.script import blocks_of


class Rejected(Exception):
    """The request gets a 400."""


class Prefix:
    """A running hash and size of a request, in cache order: tools, system, messages."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._hash, self._characters = hashlib.sha256(), 0
        self.add([request.get("tools"), request.get("system")])

    def add(self, value: Any) -> None:
        text = json.dumps(value, sort_keys=True, ensure_ascii=False)
        self._hash.update(text.encode("utf-8", "surrogatepass"))
        self._characters += len(text)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()[:32]

    @property
    def tokens(self) -> int:
        return self._characters // 4  # An estimate: there is no tokenizer here.

    def sign(self, thinking: str) -> str:
        """A signature ties thinking to all that came before it, so history cannot be edited."""
        return hashlib.sha256(f"{self.digest}{thinking}".encode()).hexdigest()[:32]


def check_request(request: dict[str, Any]) -> None:
    try:
        check_parameters(request)
        check_history(request["messages"])
    except KeyError as error:
        raise Rejected(f"a message, a block or a tool lacks the field {error}") from None
    except (TypeError, AttributeError, ValueError):
        shape = '{"role": ..., "content": text or a list of blocks}'
        raise Rejected(f"a field has the wrong type. A message is {shape}") from None


def check_parameters(request: dict[str, Any]) -> None:
    for name in ("model", "max_tokens", "messages"):
        if not request.get(name):
            raise Rejected(f"{name}: this field is required")
    if not isinstance(request["max_tokens"], int) or request["max_tokens"] < 1:
        raise Rejected("max_tokens: must be a whole number from 1 up")
    for name in {"temperature", "top_p", "top_k"} & set(request):
        raise Rejected(f"{name}: this parameter is not supported")
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        raise Rejected("tool_choice: this model cannot be forced to call a tool")
    if request.get("thinking", {}).get("type") in ("enabled", "disabled"):
        raise Rejected("thinking: this model only thinks adaptively")
    system = request.get("system") or []
    if not isinstance(system, str) and not all(isinstance(b, dict) and "text" in b for b in system):
        raise Rejected('system: must be text, or a list of {"type": "text", "text": ...} blocks')
    names = [tool["name"] for tool in request.get("tools", [])]
    for index, tool in enumerate(request.get("tools", [])):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]) or names.count(tool["name"]) > 1:
            raise Rejected(f"tools.{index}.name: must be unique and match [a-zA-Z0-9_-]{{1,64}}")
        if tool.get("input_schema", {}).get("type") != "object":
            raise Rejected(f"tools.{index}.input_schema: must describe an object")
        if {"anyOf", "oneOf", "allOf"} & set(schema := tool["input_schema"]):
            raise Rejected(f"tools.{index}.input_schema: no anyOf, oneOf or allOf at the top")
        if not all(re.fullmatch(r"[\w.-]{1,64}", k, re.A) for k in schema.get("properties", {})):
            raise Rejected(f"tools.{index}.input_schema: a key must match [a-zA-Z0-9_.-]{{1,64}}")
    if re.search("[\ud800-\udfff]", json.dumps(request, ensure_ascii=False)):
        raise Rejected("the request body is not valid UTF-8")


def check_history(messages: list[dict[str, Any]]) -> None:
    if messages[0]["role"] != "user":
        raise Rejected("messages.0: the first message must be the user's")
    waiting: list[str] = []  # ids of the calls in the message before
    used: set[str] = set()
    for index, role, blocks in merged(messages):
        where = f"messages.{index}"
        for block in blocks:
            check_block(where, role, block)
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        for result in results:
            if result not in waiting:
                raise Rejected(
                    f"{where}: the tool_result with id {result} answers no open tool_use "
                    "in the message before it"
                )
            waiting.remove(result)
        check_answered(where, waiting)
        if any(block["type"] != "tool_result" for block in blocks[: len(results)]):
            raise Rejected(f"{where}: tool_result blocks must come before any text")
        for block in blocks:
            if block["type"] == "tool_use":
                if block["id"] in used:
                    raise Rejected(f"{where}: tool_use ids must be unique")
                used.add(block["id"])
                waiting.append(block["id"])
    check_answered(f"messages.{len(messages)}", waiting)


def check_answered(where: str, waiting: list[str]) -> None:
    if waiting:
        ids = ", ".join(waiting)
        raise Rejected(f"{where}: no tool_result was sent for the tool_use with id {ids}")


def check_block(where: str, role: str, block: Block) -> None:
    if block["type"] == "text" and not block["text"].strip():
        raise Rejected(f"{where}: text blocks must not be blank")
    if {"tool_use": "assistant", "tool_result": "user"}.get(block["type"], role) != role:
        raise Rejected(f"{where}: a {block['type']} block cannot be in a message from the {role}")
    if block["type"] == "tool_use" and not isinstance(block["input"], dict):
        raise Rejected(f"{where}: a tool_use's input must be an object")
    source = block["source"] if block["type"] == "image" else {}
    if "data" in source and image_type(b64decode(source["data"])) != source["media_type"]:
        raise Rejected(f"{where}: the image is not of the type {source['media_type']}")
    if block["type"] == "tool_result":
        if not isinstance(block.get("content", ""), str | list):
            raise Rejected(f"{where}: a tool_result's content must be text, or a list of blocks")
        if block.get("is_error") and not block.get("content"):
            raise Rejected(f"{where}: a tool_result that is an error must have content")
        for part in block["content"] if isinstance(block.get("content"), list) else []:
            check_block(where, role, part)


def merged(messages: list[dict[str, Any]]) -> Iterator[tuple[int, str, list[Block]]]:
    """Neighbours with the same role count as one message."""
    for index, message in enumerate(messages):
        if message["role"] not in ("user", "assistant", "system") or not message["content"]:
            raise Rejected(f"messages.{index}: a message needs a known role and some content")
    for role, group in groupby(enumerate(messages), key=lambda pair: pair[1]["role"]):
        pairs = list(group)
        yield pairs[0][0], role, [block for _, message in pairs for block in blocks_of(message)]


def check_signatures(request: dict[str, Any]) -> tuple[Prefix, dict[str, int]]:
    """Return the whole request's prefix, and the size of each shorter one by its digest."""
    prefix = Prefix(request)
    sizes = {}
    for index, message in enumerate(request["messages"]):
        for block in blocks_of(message):
            signed = block["type"] == "thinking"
            if signed and block.get("signature") != prefix.sign(block["thinking"]):
                raise Rejected(
                    f"messages.{index}: this thinking block is bound to a different conversation. "
                    "The system prompt, the tools or an earlier message has changed"
                )
            prefix.add([message["role"], block])
            sizes[prefix.digest] = prefix.tokens
    return prefix, sizes
