"""The words that a script of model replies is written in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from common.text import text_of
from common.types import Block


@dataclass(frozen=True)
class Reply:
    """A reply in full. A plain string, block or list of them stands for an ordinary one."""

    blocks: Sequence[str | Block]
    stop_reason: str = ""  # by default, the one that fits the blocks
    breaks: Literal["", "early", "cut", "overloaded"] = ""  # how the stream fails in its last block
    stop_details: dict[str, str] | None = None


@dataclass(frozen=True)
class Failure:
    """An HTTP error in place of a reply."""

    status: int
    type: str = "api_error"
    message: str = "Internal server error"
    headers: dict[str, str] = field(default_factory=dict)


OVERLOADED = Failure(529, "overloaded_error", "Overloaded")


@dataclass(frozen=True)
class Seen:
    """The request being answered, so that a scripted answer can take its facts from it."""

    request: dict[str, Any]

    @property
    def blocks(self) -> list[Block]:
        """All that was sent since the model last spoke."""
        blocks: list[Block] = []
        for message in reversed(self.request["messages"]):
            if message["role"] == "assistant":
                break
            blocks = blocks_of(message) + blocks
        return blocks

    @property
    def results(self) -> list[str]:
        return [text_of(b.get("content", "")) for b in self.blocks if b["type"] == "tool_result"]

    @property
    def result(self) -> str:
        return self.results[-1]

    @property
    def text(self) -> str:
        return text_of(self.blocks)


Step: TypeAlias = "str | Block | list[Any] | Reply | Failure | Callable[[Seen], Step]"


def call(name: str, /, **args: Any) -> Block:
    """A tool_use block. The offline API gives it its id."""
    return {"type": "tool_use", "name": name, "input": args}


def blocks_of(message: dict[str, Any]) -> list[Block]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
