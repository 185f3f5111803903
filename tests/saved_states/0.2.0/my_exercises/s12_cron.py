"""A solution to exercise s12."""

from dataclasses import dataclass


@dataclass
class Schedule:
    prompt: str
    every: int
    due: int
    recurring: bool = True


def tick(schedules: dict[str, Schedule], queue: list[str], now: int) -> None:
    queue += [name for name, found in schedules.items() if found.due <= now and name not in queue]


def next_prompt(schedules: dict[str, Schedule], queue: list[str], now: int) -> str | None:
    while queue:
        name = queue.pop(0)
        found = schedules.get(name)
        if found and found.due <= now:
            found.due = (now // found.every + 1) * found.every
            if not found.recurring:
                del schedules[name]
            return found.prompt
    return None
