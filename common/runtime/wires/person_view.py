"""What a person who plays the model is shown: each part of a request, the first time it is sent."""

from collections.abc import Iterator
from typing import Any

from common.ports import Request
from common.text import count, describe
from common.types import Block, Message

MAX_LINES = 30  # of one result
MAX_LINE = 500  # characters


class View:
    def __init__(self, whole: bool = False) -> None:
        self.whole = whole
        self.seen: set[str] = set()  # sections of a system prompt, and tools

    def show(self, request: Request) -> None:
        whose = f"{request.sender}'s model" if request.sender else "the model"
        lines = [*self.setup(request.body), *self.history(request.body["messages"])]
        request.display.say(f"┌ What {whose} is sent", "magenta")
        for line in lines:
            for part in line.splitlines():
                request.display.say(f"│ {part}", "" if line.startswith(" ") else "magenta")

    def setup(self, body: dict[str, Any]) -> Iterator[str]:
        sections = body["system"].split("\n\n")
        if new := self.first_time(sections):
            yield "system (less what you have seen)" if len(new) < len(sections) else "system"
            yield indented("\n\n".join(new))
        tools = body.get("tools", [])
        if self.first_time(["tools: " + ", ".join(tool["name"] for tool in tools)]) and tools:
            new = self.first_time([describe_tool(tool) for tool in tools])
            yield (
                "tools"
                if len(new) == len(tools)
                else f"tools: {', '.join(t['name'] for t in tools)}"
            )
            yield from map(indented, new)

    def first_time(self, texts: list[str]) -> list[str]:
        new = [text for text in texts if text not in self.seen]
        self.seen.update(new)
        return new

    def history(self, messages: list[Message]) -> Iterator[str]:
        first = 0 if self.whole else after_last_reply(messages)
        if first:
            yield f"… {count(first, 'earlier message')}, sent again unchanged"
        for message in messages[first:]:
            for block in message["content"]:
                if block["type"] == "tool_result":
                    error = " (error)" if "is_error" in block else ""
                    yield f"tool_result for {block['tool_use_id']}{error}"
                    yield indented(self.cut(said(block)))
                else:
                    yield message["role"]
                    yield indented(said(block))

    def cut(self, text: str) -> str:
        lines = text.splitlines()
        shown = [line[:MAX_LINE] for line in lines]
        if len(lines) > MAX_LINES:
            shown[MAX_LINES - 5 : -5] = ["…"]
        if self.whole or shown == lines:
            return text
        return "\n".join([*shown, "(The model gets all of this. /all shows it.)"])


def after_last_reply(messages: list[Message]) -> int:
    return max((n for n, m in enumerate(messages, 1) if m["role"] == "assistant"), default=0)


def unseen(messages: list[Message]) -> list[Block]:
    return [b for message in messages[after_last_reply(messages) :] for b in message["content"]]


def said(block: Block) -> str:
    match block:
        case {"type": "tool_result", "content": str(text)} | {"type": "text", "text": str(text)}:
            return text
        case {"type": "tool_result"}:
            return "\n".join(map(said, block["content"]))
        case {"type": "tool_use"}:
            return f"tool_use {block['id']} {describe(block)}"
    return f"[{block['type']}]"


def describe_tool(tool: dict[str, Any]) -> str:
    schema = tool["input_schema"]
    required = schema.get("required", [])
    names = [name if name in required else f"{name}?" for name in schema.get("properties", {})]
    return f"{tool['name']}({', '.join(names)})\n{indented(tool['description'])}"


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())
