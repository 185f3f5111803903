"""What models cost and how much they hold: the ones that we know, and the user's own."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from common.runtime.formats.stored import read_json
from common.types import SetupError

MODELS = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}
# Dollars for a million tokens in, and out, from Anthropic's list of December 2026.
PRICES = {
    "claude-fable-5-2": (8.0, 40.0),
    "claude-fable-5-1": (10.0, 50.0),
    "claude-opus-5-6": (4.0, 20.0),
    "claude-opus-5-5": (4.0, 20.0),
    "claude-opus-5": (5.0, 25.0),
    "claude-sonnet-5-6": (2.0, 10.0),
    "claude-sonnet-5-5": (2.0, 10.0),
    "claude-sonnet-5": (2.0, 10.0),
    "claude-haiku-5-5": (0.1, 0.5),
    "claude-haiku-4-5": (1.0, 5.0),
}
CACHE_WRITE, CACHE_READ = 1.25, 0.1  # the usual shares of the input price
CHEAPER_READS = {"claude-opus-5-5": 0.05, "claude-fable-5-1": 0.025}
DEARER = {"claude-haiku-5-5": (100_000, 5)}  # past this many tokens in, so many times the price
WINDOWS = dict.fromkeys(PRICES, 1_000_000) | {"claude-haiku-4-5": 200_000}  # tokens
# Tokens for one reply, by the start of the model's name. Thinking counts against them too.
REPLY_LIMITS = {"claude-": 32_000, "deepseek-": 64_000, "": 8_000}
FILE = "models.json"  # in ONELOOP_HOME
EXAMPLE = '{"my-model": {"input": 0.5, "output": 2, "window": 128000}}'


@dataclass
class Known:
    """What the user has said of some models, in front of our own tables."""

    prices: dict[str, tuple[float, float]] = field(default_factory=dict)
    windows: dict[str, int] = field(default_factory=dict)

    def price(self, model_id: str, tokens_in: int = 0) -> tuple[float, float] | None:
        ours = PRICES.get(model_id) or PRICES.get(undated(model_id))
        past, times = DEARER.get(undated(model_id), (math.inf, 1))
        if ours and tokens_in > past:
            ours = ours[0] * times, ours[1] * times
        return self.prices.get(model_id, ours)

    def window(self, model_id: str) -> int | None:
        return self.windows.get(model_id) or WINDOWS.get(model_id) or WINDOWS.get(undated(model_id))


def undated(model_id: str) -> str:
    return re.sub(r"-\d{8}$", "", model_id)


def read_known(home: Path) -> Known:
    known = Known()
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
