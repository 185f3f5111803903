"""A child's turn whose answer must be JSON of a given shape."""

from collections.abc import Callable
from typing import TypeVar

from common.agent import Agent
from common.types import Halt

T = TypeVar("T")


def typed_turn(child: Agent, prompt: str, origin: str, parse: Callable[[str], T]) -> T:
    """An answer that does not fit is sent back once. Halt if there is still none."""
    for _ in range(2):
        outcome = child.run(prompt, origin)
        if outcome.status != "finished":
            raise Halt(outcome.status, outcome.problem)
        try:
            return parse(outcome.answer)
        except ValueError as error:
            problem = f"{error}."
            prompt = f"Answer again, with the JSON value alone, because {problem}"
    raise Halt("failed", f"The model was asked twice, and {problem}")
