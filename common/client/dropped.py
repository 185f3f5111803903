"""Noticing a server that drops old messages without a word, when the history outgrows its window.

Our history only grows, so the server's count of its tokens should never fall.
"""

import json
from dataclasses import dataclass
from typing import Any

from common.conversation import THINKING
from common.types import Message

SMALLEST_PEAK = 500  # tokens; no window is that small
MISSING = 0.25  # the share of the tokens that must be missing, because we only estimate them


@dataclass(frozen=True)
class Peak:
    """The request for which the server has counted the most tokens so far."""

    model_id: str
    messages: list[Message]
    tokens: int

    def is_start_of(self, body: dict[str, Any]) -> bool:
        """False after a change of model, and after the history was replaced."""
        messages = body["messages"]
        same = len(messages) >= len(self.messages) and messages[0] is self.messages[0]
        return same and body["model"] == self.model_id

    def true_size(self, body: dict[str, Any], counted: int) -> int | None:
        """About how many tokens this request has, if the server has left many of them out."""
        if not 0 < counted < self.tokens or self.tokens < SMALLEST_PEAK:
            return None
        # A server may rightly leave out the model's old reasoning, so that is not counted now.
        now = [
            message | {"content": [b for b in message["content"] if b["type"] not in THINKING]}
            for message in body["messages"]
        ]
        expected = self.tokens * size(body, now) // size(body, self.messages)
        return expected if counted < expected * (1 - MISSING) else None


def size(body: dict[str, Any], messages: list[Any]) -> int:
    return len(json.dumps([body["system"], body.get("tools"), messages], ensure_ascii=False))
