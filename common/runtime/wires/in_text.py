"""Small models, and servers that do not know them, leave reasoning and tool calls in plain text.

A reply that is nothing but calls is taken as those calls. A call inside an explanation stays text.
"""

import json
import re
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from threading import Event

from common.formats.schema import NOT_JSON, read_arguments
from common.ports import Display, Request, Response
from common.text import text_of
from common.threads import all_done, in_thread
from common.types import Block, Halt

THINK, END_THINK = "<think>", "</think>"
WRAPPING = re.compile(r"(\s|```\w*|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)*")
# How a reply that is only calls can start, less its white space and the fence's language.
OPENINGS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "{", "[{")
CALL_KEYS = {"name", "arguments", "parameters", "input", "id", "type"}


def read_reply(request: Request, exchange: Callable[[Display, Event], Response]) -> Response:
    """Run `exchange(screen, abandoned)`, and sort the text that it streams and returns."""
    # A socket cannot watch for Ctrl-C, so another thread reads it while this one watches.
    names = [tool["name"] for tool in request.body.get("tools", [])]
    screen, abandoned = Sorter(request.screen, has_tools=bool(names)), Event()
    result = in_thread(exchange, screen, abandoned)
    try:
        all_done([result], request.cancel.is_set)
    finally:
        abandoned.set()
    if request.cancel.is_set():
        raise Halt("cancelled", "Interrupted.")

    response = result.result()
    blocks = without_think_tags(response["content"])
    if names and response["stop_reason"] in ("end_turn", "tool_use"):
        has_calls = any(block["type"] == "tool_use" for block in blocks)
        if not has_calls and (calls := calls_in(text_of(blocks), names)):
            others = [block for block in blocks if block["type"] != "text"]
            return response | {"content": others + calls, "stop_reason": "tool_use"}
    request.screen.stream(screen.held, thinking=screen.thinking)
    return response | {"content": blocks}


def without_think_tags(blocks: list[Block]) -> list[Block]:
    first = next((block for block in blocks if block["type"] == "text"), None)
    if not first or not first["text"].lstrip().startswith(THINK):
        return blocks
    thought, _, answer = first["text"].lstrip().removeprefix(THINK).partition(END_THINK)
    at = blocks.index(first)
    split = [reasoning(thought.strip()), first | {"text": answer.lstrip()}]
    return blocks[:at] + split + blocks[at + 1 :]


def reasoning(thought: str) -> Block:
    """The block names no server, so it is saved and shown but never sent back to one."""
    return {"type": "reasoning", "server": "", "fields": {"reasoning": thought}, "signatures": {}}


def calls_in(text: str, names: Collection[str]) -> list[Block]:
    """The calls that this text consists of. Empty if it holds anything else."""
    tagged = text.lstrip().startswith("<tool_call>")
    values, rest = [], unwrapped(text)
    while rest.startswith(("{", "[")):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(rest)
        except (ValueError, RecursionError):
            return broken_call(text, names) if tagged else []
        values += value if isinstance(value, list) else [value]
        rest = unwrapped(rest[end:])
    calls = [as_call(value) for value in values]
    if rest or not all(call and (tagged or call["name"] in names) for call in calls):
        return []
    return calls


def unwrapped(text: str) -> str:
    return WRAPPING.sub("", text, count=1)


def as_call(value: object) -> Block:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]  # OpenAI's shape
    if not isinstance(value, dict) or set(value) - CALL_KEYS or "name" not in value:
        return {}
    given = value.get("arguments") or value.get("parameters") or value.get("input") or {}
    arguments = read_arguments(given if isinstance(given, str) else json.dumps(given))
    return tool_use(str(value["name"]), arguments)


def broken_call(text: str, names: Collection[str]) -> list[Block]:
    """The dispatcher will tell the model that its JSON is not valid, so it can try again."""
    with suppress(StopIteration):
        return [tool_use(next(name for name in names if f'"{name}"' in text), {NOT_JSON: text})]
    return []


def tool_use(name: str, arguments: dict[str, object]) -> Block:
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64] or "_"  # No API takes any other.
    id = f"call_{secrets.token_hex(8)}"
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


class Sorter(Display):
    """Passes a stream on, with <think> shown as reasoning. Text that may be a call is held back."""

    def __init__(self, screen: Display, has_tools: bool) -> None:
        super().__init__()
        self.screen, self.has_tools = screen, has_tools
        self.held = ""
        self.thinking = self.answering = False

    def stream(self, piece: str, thinking: bool = False) -> None:
        if thinking or self.answering:
            self.screen.stream(piece, thinking)
            return
        self.held += piece
        if not self.thinking and self.held.lstrip().startswith(THINK):
            self.thinking, self.held = True, self.held.lstrip().removeprefix(THINK)
        if self.thinking:
            thought, ended, rest = self.held.partition(END_THINK)
            if not ended:  # The last few characters may be the start of the closing tag.
                thought, rest = thought[: -len(END_THINK)], thought[-len(END_THINK) :]
            self.screen.stream(thought, thinking=True)
            self.thinking, self.held = not ended, rest
            if ended:
                self.screen.end_stream()
        if not self.thinking and not self.may_be_more_than_text():
            self.screen.stream(self.held.lstrip("\n"))
            self.answering, self.held = True, ""

    def may_be_more_than_text(self) -> bool:
        start = re.sub(r"^`{1,3}\w*|\s", "", self.held.lstrip()[:100])
        openings = (THINK, *OPENINGS) if self.has_tools else (THINK,)
        return any(start.startswith(one) or one.startswith(start) for one in openings)

    def end_stream(self) -> None:
        self.screen.end_stream()
