"""What models cost and how much they hold, by the library genai-prices or by the user's word."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common.formats.stored import read_json
from common.types import SetupError

MODELS = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}
CACHE_WRITE, CACHE_READ = 1.25, 0.1  # shares of an input price that the user has given
# Tokens for one reply, by the start of the model's name. Thinking counts against them too.
REPLY_LIMITS = {"claude-": 32_000, "deepseek-": 64_000, "": 8_000}
FILE = "models.json"  # in ONELOOP_HOME
EXAMPLE = '{"my-model": {"input": 0.5, "output": 2, "window": 128000}}'


@dataclass
class Known:
    provider: str = "anthropic"
    prices: dict[str, tuple[float, float]] = field(default_factory=dict)  # the user's own
    windows: dict[str, int] = field(default_factory=dict)

    def dollars(
        self, model_id: str, fresh: int = 0, written: int = 0, read: int = 0, out: int = 0
    ) -> float | None:
        """For one request, whose input is fresh, written to the cache, or read from the cache."""
        if price := self.prices.get(model_id):
            billed_in = fresh + written * CACHE_WRITE + read * CACHE_READ
            return (billed_in * price[0] + out * price[1]) / 1e6
        counts = {"cache_write_tokens": written, "cache_read_tokens": read, "output_tokens": out}
        found = self._look_up(model_id, input_tokens=fresh + written + read, **counts)
        return float(found.total_price) if found else None

    def price(self, model_id: str) -> tuple[float, float] | None:
        """Dollars for a million tokens in, and out, in short requests."""
        tokens_in, out = self.dollars(model_id, fresh=1000), self.dollars(model_id, out=1000)
        return None if tokens_in is None or out is None else (tokens_in * 1000, out * 1000)

    def window(self, model_id: str) -> int | None:
        if model_id in self.windows:
            return self.windows[model_id]
        found = self._look_up(model_id)
        return found.model.context_window if found else None

    def _look_up(self, model_id: str, **counts: int) -> Any:
        with suppress(LookupError, ImportError):  # The site's Python does without the library.
            from genai_prices import Usage, calc_price

            provider = {"gemini": "google"}.get(self.provider, self.provider)
            return calc_price(Usage(**counts), model_id, provider_id=provider)
        return None


def read_known(home: Path, provider: str) -> Known:
    known = Known(provider)
    for name, facts in read_json(home / FILE).items():
        if not is_sound(facts):
            wanted = "`input` and `output` in dollars for a million tokens, a `window`, or both"
            raise SetupError(f"In {home / FILE}, {name} needs {wanted}, as in {EXAMPLE}")
        if "input" in facts:
            known.prices[name] = facts["input"], facts["output"]
        if "window" in facts:
            known.windows[name] = int(facts["window"])
    return known


def is_sound(facts: object) -> bool:
    if not isinstance(facts, dict) or set(facts) - {"window"} not in (set(), {"input", "output"}):
        return False
    numbers = all(type(value) in (int, float) and 0 <= value < 1e9 for value in facts.values())
    return numbers and facts.get("window", math.inf) >= 2_000


def how_to_price(model_id: str) -> str:
    return (
        f"The price of {model_id} is not known. Give it in ~/.oneloop/{FILE}, or use --max-tokens."
    )
