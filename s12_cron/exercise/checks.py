"""The checks for exercise s12."""

from collections.abc import Iterable
from typing import Any


def runs(work: Any, seconds: Iterable[int], recurring: bool = True) -> list[int]:
    """The seconds at which a schedule for every minute fires, in an agent that is always idle."""
    schedules, fired = {"a": work.Schedule("Check.", 60, 60, recurring)}, []
    queue: list[str] = []
    for now in seconds:
        work.tick(schedules, queue, now)
        if work.next_prompt(schedules, queue, now) == "Check.":
            fired.append(now)
    return fired


def check_each_slot_once(work: Any) -> None:
    """Sixty ticks in a minute make one run, and a one-off runs once."""
    assert (got := runs(work, range(150))) == [60, 120], f"Expected runs at 60 and 120: {got}"
    assert (got := runs(work, range(150), False)) == [60], f"A one-off ran at {got}."


def check_a_long_sleep(work: Any) -> None:
    """The slots that were missed merge into one run."""
    got = runs(work, range(6_010, 6_070))
    assert got == [6_010, 6_060], f"Expected one late run at 6010, then one at 6060: {got[:5]}"


def check_a_busy_agent(work: Any) -> None:
    """While the agent is busy, one notice waits, and the slot is not used up."""
    schedules = {"a": work.Schedule("Check.", 60, 60)}
    queue: list[str] = []
    for now in range(200):
        work.tick(schedules, queue, now)
    assert queue == ["a"], f"Expected one notice, and found {len(queue)}."
    assert schedules["a"].due == 60, "If the program closed now, the run would be lost."


def check_stale_notices(work: Any) -> None:
    """A schedule that was deleted, or run by another program, does not fire."""
    schedules = {name: work.Schedule(name, 60, 60) for name in ("deleted", "shared", "mine")}
    mine: list[str] = []
    work.tick(schedules, mine, 60)
    del schedules["deleted"]
    work.next_prompt(schedules, ["shared"], 60)
    got = work.next_prompt(schedules, mine, 61)
    assert got == "mine", f"Only 'mine' is still due, but you returned {got!r}."
