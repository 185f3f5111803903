"""Turning a conversation into tokens, by the chat template that the model's file carries."""

import re
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from common.local.engine import Llama

PLACEHOLDER = "@@text@@"
# A date in the template would make every saved prompt useless at midnight.
DATE = re.compile(r"^(Today Date|Current date): .*\n", re.MULTILINE)


class Entry(NamedTuple):
    role: str
    text: str


def to_tokens(engine: "Llama", turns: list[Entry]) -> list[int]:
    """The template only sees placeholders, so no file or command can forge the start of a turn."""
    # Many templates demand that the roles alternate, so neighbours with one role are joined.
    groups = groupby(turns, key=lambda turn: turn.role)
    joined = [Entry(role, "\n".join(turn.text for turn in group)) for role, group in groups]
    messages = [{"role": turn.role, "content": PLACEHOLDER} for turn in joined]
    options = {"enable_thinking": False}  # On a laptop, thinking takes minutes for each step.
    frame = engine.post("/apply-template", messages=messages, chat_template_kwargs=options)
    opening, *closings = DATE.sub("", frame["prompt"]).split(PLACEHOLDER)

    tokens = list(engine.tokens(opening, special=True, first=True))
    for turn, closing in zip(joined, closings, strict=True):
        tokens += engine.tokens(turn.text, special=False) + engine.tokens(closing, special=True)
    return tokens
