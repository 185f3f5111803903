"""A model can make the same call, and get the same result, until the step cap or the money ends."""

import json
import re

from common.tools import with_text
from common.types import Block, Halt, Message, Output

TELL_AT, STOP_AT = 2, 5  # steps in a row that only repeat an earlier step of the turn
TELL = (
    "[You have made this call before, with the same result. Repeating it will not help. "
    "Try something else, or tell the user what is in the way.]"
)


class Repeats:
    """Watches one turn. A cycle of several calls counts too, because none of its steps is new."""

    def __init__(self) -> None:
        self.seen: set[int] = set()
        self.in_a_row = 0
        self.first: Message | None = None

    def note(self, calls: list[Block], outputs: list[Output], waiting: bool) -> list[Output]:
        """Returns the outputs, with a warning for the model if it is going round in circles."""
        asked = json.dumps([(call["name"], call["input"]) for call in calls], sort_keys=True)
        step = hash((asked, repr(outputs)))
        # A model that sleeps, or that has work in the background, is polling and is not stuck.
        polling = waiting or re.search(r'"command": ".*(\b|\\n)sleep [\d.]', asked)
        self.in_a_row = self.in_a_row + 1 if step in self.seen and not polling else 0
        self.seen.add(step)
        if self.in_a_row >= TELL_AT:
            return [*outputs[:-1], with_text(outputs[-1], TELL)]
        return outputs

    def stop_if_stuck(self, messages: list[Message]) -> None:
        if messages and messages[0] is not self.first:
            # The history was replaced by a summary, so the model may need the old results again.
            self.first, self.seen = messages[0], set()
        if self.in_a_row >= STOP_AT:
            cause = f"The model repeated itself {STOP_AT} times, with the same results."
            raise Halt("out_of_steps", f"{cause} Give it a hint, or ask in other words.")
