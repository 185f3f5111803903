"""From the chunks of a /chat/completions stream to a response in the Messages API's shapes."""

import json
import secrets
from dataclasses import dataclass
from typing import Any

from common.formats.schema import NOT_JSON, read_arguments
from common.formats.usage import estimate
from common.ports import Display, Response
from common.runtime.wires.chat_request import VALID_ID, Json, chat_name
from common.runtime.wires.quirks import REASONING_FIELDS, STOP_REASONS
from common.types import Block


@dataclass
class PartialCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    signature: Json | None = None

    @property
    def is_whole(self) -> bool:
        return bool(self.arguments) and NOT_JSON not in read_arguments(self.arguments)


class ChatReply:
    def __init__(self, request: Json, screen: Display) -> None:
        self.request, self.screen = request, screen
        self.text: list[str] = []
        self.calls: list[PartialCall] = []
        self.reasoning: dict[str, str] = {}  # by the name that it came under
        self.details: list[Json] = []  # OpenRouter's reasoning
        self.usage: Json = {}
        self.finish_reason, self.done = "", False

    def add(self, chunk: Json | None) -> None:
        if chunk is None:
            self.done = True
            return
        choice = (chunk.get("choices") or [{}])[0]
        self.usage = chunk.get("usage") or choice.get("usage") or self.usage
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        self.add_reasoning(delta)
        if text := delta.get("content") or delta.get("refusal"):
            if not self.text:
                self.screen.end_stream()  # of the reasoning
            self.text.append(text)
            self.screen.stream(text)
        for piece in delta.get("tool_calls") or []:
            self.add_to_a_call(piece)

    def add_reasoning(self, delta: Json) -> None:
        sent = [name for name in REASONING_FIELDS if isinstance(delta.get(name), str)]
        if sent:  # Some servers send the same text under two names.
            name = next((name for name in sent if delta[name]), sent[0])
            self.reasoning[name] = self.reasoning.get(name, "") + delta[name]
            self.screen.stream(delta[name], thinking=True)
        for detail in delta.get("reasoning_details") or []:
            last = self.details[-1] if self.details else {}
            both_text = last.get("type") == detail.get("type") == "reasoning.text"
            if both_text and last.get("index") == detail.get("index"):
                text = (last.get("text") or "") + (detail.get("text") or "")
                last |= {name: value for name, value in detail.items() if value} | {"text": text}
            else:
                self.details.append(detail)

    def add_to_a_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        id, name = piece.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        call = self.call_to_extend(piece.get("index"), id, name, arguments)
        if call is None:
            self.calls.append(call := PartialCall(piece.get("index")))
        call.id, call.name = call.id or id, call.name or name
        call.arguments += arguments
        call.signature = piece.get("extra_content") or call.signature

    def call_to_extend(
        self, index: int | None, id: str, name: str, arguments: str
    ) -> PartialCall | None:
        """Servers may leave out or repeat the index and the id. None means a new call."""
        if self.calls and not (last := self.calls[-1]).id and not last.name:
            return last  # Its signature came first.
        fitting = [c for c in self.calls if index in (None, c.index) and id in ("", c.id)]
        if not fitting or (name and index is None and not id):
            return None
        # A name may be repeated in each piece, but nothing can be added to whole arguments.
        again = name and (name != fitting[-1].name or (arguments and fitting[-1].is_whole))
        return None if again and fitting[-1].name else fitting[-1]

    def response(self, host: str) -> Response:
        # Some servers send no finish_reason. Any chunk may carry usage, so that proves nothing.
        if self.finish_reason == "error" or not (self.done or self.finish_reason):
            raise EOFError("the stream ended early")
        text, calls = "".join(self.text), self.call_blocks()
        said = [{"type": "text", "text": text}] if text else []
        content = [*self.kept_for(host), *said, *calls]
        # Some say "stop" although there are calls.
        reason = STOP_REASONS.get(self.finish_reason, "tool_use" if calls else "end_turn")
        usage = counted(self.usage) if self.usage else estimate(self.request, content)
        details = {"category": self.finish_reason} if reason == "refusal" else None
        return {"content": content, "stop_reason": reason, "stop_details": details, "usage": usage}

    def call_blocks(self) -> list[Block]:
        ours = {chat_name(tool["name"]): tool["name"] for tool in self.request.get("tools", [])}
        history = self.request["messages"]
        taken = {block.get("id") for message in history for block in message["content"]}
        blocks = []
        # A call with the id, name and arguments of an earlier one is that call, sent again.
        keys = [(call.id or id(call), call.name, call.arguments) for call in self.calls]
        self.calls = [call for at, call in enumerate(self.calls) if keys[at] not in keys[:at]]
        for call in self.calls:
            if call.id in taken or not VALID_ID.fullmatch(call.id):
                call.id = f"call_{secrets.token_hex(8)}"
            taken.add(call.id)
            name, given = ours.get(call.name, chat_name(call.name)), read_arguments(call.arguments)
            blocks.append({"type": "tool_use", "id": call.id, "name": name, "input": given})
        return blocks

    def kept_for(self, host: str) -> list[Block]:
        """What this server needs back. It rides along in the history, and no other is sent it."""
        fields: dict[str, Any] = {"reasoning_details": self.details} if self.details else {}
        if self.reasoning:
            name = next((n for n, text in self.reasoning.items() if text), min(self.reasoning))
            fields[name] = self.reasoning[name]
        signatures = {call.id: call.signature for call in self.calls if call.signature}
        block = {"type": "reasoning", "server": host, "fields": fields, "signatures": signatures}
        return [block] if fields or signatures else []


def counted(usage: Json) -> dict[str, int]:
    """Here the prompt's count includes the cached tokens. In the Messages API it does not."""
    prompt, details = usage.get("prompt_tokens") or 0, usage.get("prompt_tokens_details") or {}
    read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    with_reasoning = (usage.get("total_tokens") or 0) - prompt
    return {
        "input_tokens": max(prompt - read - written, 0),
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
        "output_tokens": max(usage.get("completion_tokens") or 0, with_reasoning),
    }
