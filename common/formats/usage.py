"""Counting tokens, and their cost where the price is known."""

from __future__ import annotations

import json
from dataclasses import astuple, dataclass
from typing import Any

from common.formats.known import Known
from common.text import count
from common.types import Block

TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0  # as in the API, this leaves out what was written to or read from cache
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0
    calls: int = 0
    unpriced_calls: int = 0
    dollars: float = 0.0

    @staticmethod
    def of(model_id: str, counted: dict[str, Any], known: Known | None = None) -> Usage:
        """The usage of one model call, from the API's counts."""
        fresh, written, read, output = (counted.get(name) or 0 for name in TOKENS)
        dollars = (known or Known()).dollars(model_id, fresh, written, read, output)
        return Usage(fresh, written, read, output, 1, int(dollars is None), dollars or 0.0)

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Usage) -> Usage:
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def tokens_in(self) -> int:
        return self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens

    @property
    def cost(self) -> float | None:
        return None if self.unpriced_calls else round(self.dollars, 6)

    def tokens(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in TOKENS}

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", about ${self.cost:.4f}"
        return (
            f"{count(self.calls, 'model call')}, {self.tokens_in:,} tokens in "
            f"({self.cache_read_input_tokens:,} from cache), {self.output_tokens:,} out{cost}"
        )


def estimate(request: dict[str, Any], reply: list[Block]) -> dict[str, int]:
    """Where nobody counts, four characters stand for a token. The window needs some figure."""
    sent = [request.get(part) for part in ("system", "tools", "messages")]
    sizes = (len(json.dumps(part, ensure_ascii=False)) // 4 for part in (sent, reply))
    return dict(zip(("input_tokens", "output_tokens"), sizes, strict=True))
