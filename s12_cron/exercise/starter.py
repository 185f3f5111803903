"""Exercise s12: fire each slot once.

Time is in whole seconds. A schedule with every=60 has its slots at 60, 120, 180 and so on, and
its `due` is the next one. `schedules` is what is saved, and every open program shares it.
`queue` is one program's inbox: a list of schedules' names.

tick(schedules, queue, now) runs every second. It adds to the queue each schedule that is due,
unless it is there already. It changes no schedule.

next_prompt(schedules, queue, now) runs when the agent is idle. It takes names from the front of
the queue until one is still saved and still due, and returns that one's prompt, or else None.
Before it returns, it moves `due` to the first slot after `now`, or deletes a one-off.

Check your work with: oneloop check s12
"""

from dataclasses import dataclass


@dataclass
class Schedule:
    prompt: str
    every: int
    due: int
    recurring: bool = True


def tick(schedules: dict[str, Schedule], queue: list[str], now: int) -> None:
    raise NotImplementedError


def next_prompt(schedules: dict[str, Schedule], queue: list[str], now: int) -> str | None:
    raise NotImplementedError
