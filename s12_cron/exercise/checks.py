"""The checks for exercise s12."""

from collections.abc import Iterable
from typing import Any

from course.exercises.checking import about, require

IN_TICK = "Using the slot up in `tick`"
ONE_SLOT = "Moving `due` on by one slot"
NO_CHECK = "Not checking again in `claim`"
LEFT_QUEUED = "Leaving the id in `queued`"


def runs(work: Any, seconds: Iterable[int], recurring: bool = True) -> list[int]:
    """The seconds at which a schedule for every minute fires, in an agent that is always idle."""
    schedules, fired = {"a": work.Schedule("Check.", 60, 60, recurring)}, []
    queue: list[str] = []
    for now in seconds:
        work.tick(schedules, queue, now)
        if work.next_prompt(schedules, queue, now) == "Check.":
            fired.append(now)
    return fired


def holding(queue: list[str]) -> str:
    return f"the queue holds {', '.join(map(repr, queue[:5])) or 'nothing'}."


def ran(seconds: list[int]) -> str:
    more = f", and {len(seconds) - 4} more times" if len(seconds) > 4 else ""
    return f"it ran at {', '.join(map(str, seconds[:4]))}{more}." if seconds else "it never ran."


def due_at_60(work: Any, *names: str) -> dict[str, Any]:
    return {name: work.Schedule(f"Check {name}.", 60, 60) for name in names}


@about("tick")
def check_a_busy_agent(work: Any) -> None:
    """While the agent is busy, one notice waits, and the slot is not used up."""
    queue: list[str] = []
    work.tick(due_at_60(work, "a"), queue, 59)
    require(not queue, "no name at 59, for a schedule that is due at 60.", holding(queue))
    for first, why in (
        (60, "Add each name to the very list that you were given."),
        (75, "The program may be closed at the slot, so a slot in the past is due too."),
    ):
        schedules, queue = due_at_60(work, "a", "b"), []
        for now in range(first, 200):
            work.tick(schedules, queue, now)
            require(
                schedules == due_at_60(work, "a", "b"),
                "`tick` changes no schedule.",
                f"the tick at {now} changed one.",
                "If the program closed while the name waits, the run would be lost.",
                IN_TICK,
            )
            require(
                len(queue) == 2 and "a" in queue and "b" in queue,
                f"at {now}, the queue holds 'a' and 'b' once each. Both were due at 60.",
                holding(queue),
                why if now == first else "A name that is waiting stays, and is not added again.",
            )


@about("next_prompt")
def check_one_prompt(work: Any) -> None:
    """One call takes one name from the front, and uses up that schedule's slot."""
    schedules, queue = due_at_60(work, "a", "b"), ["b", "a"]
    got = work.next_prompt(schedules, queue, 60)
    expected = "'Check b.' at 60, since 'b' is first in the queue, and is due at 60."
    require(got == "Check b.", expected, f"you returned {got!r}.")
    mistake = LEFT_QUEUED if "b" in queue else ""
    require(queue == ["a"], "'b' leaves the queue, and 'a' waits.", holding(queue), mistake=mistake)
    for name, wanted in ("b", 120), ("a", 60):
        state = f"due at {schedules[name].due}" if name in schedules else "deleted"
        expected = f"after 'b' has run, {name!r} is due at {wanted}."
        require(state == f"due at {wanted}", expected, f"it is {state}.")
    got = work.next_prompt(schedules, [], 60)
    require(got is None, "None for an empty queue.", f"you returned {got!r}.")


@about("next_prompt")
def check_each_slot_once(work: Any) -> None:
    """Sixty ticks in a minute make one run, and a one-off runs once."""
    got = runs(work, range(150))
    require(got == [60, 120], "in 150 seconds, every=60 runs at 60 and 120.", ran(got))
    got = runs(work, range(150), False)
    require(got == [60], "a one-off runs at 60, and never again.", ran(got))
    schedules = {"a": work.Schedule("Check.", 60, 60, False)}
    work.next_prompt(schedules, ["a"], 60)
    require(not schedules, "a one-off is deleted as it runs.", "it is still in `schedules`.")


@about("next_prompt")
def check_a_long_sleep(work: Any) -> None:
    """The slots that were missed merge into one run."""
    for every, now, wanted in (60, 6_010, 6_060), (60, 6_000, 6_060), (45, 200, 225):
        schedules = {"a": work.Schedule("Check.", every, every)}
        got = work.next_prompt(schedules, ["a"], now)
        expected = f"'Check.' at {now}, for a schedule that has been due since {every}."
        require(got == "Check.", expected, f"you returned {got!r}.")
        require(
            (due := schedules["a"].due) == wanted,
            f"after a late run at {now}, a schedule with every={every} is due at {wanted}.",
            f"it is due at {due}.",
            f"Its slots are the multiples of {every}. Move to the first one after `now`.",
            ONE_SLOT if due == 2 * every else "",
        )


@about("next_prompt")
def check_stale_notices(work: Any) -> None:
    """A schedule that was deleted, or run by another program, does not fire."""
    for stale, case in ("shared", "another program has run"), ("deleted", "has been deleted"):
        schedules, queue = due_at_60(work, "shared", "mine"), [stale, "mine"]
        schedules["shared"].due = 120
        got = work.next_prompt(schedules, queue, 61)
        require(
            got == "Check mine.",
            f"'Check mine.': the queue holds a schedule that {case}, and then 'mine'.",
            f"you returned {got!r}.",
            "Look each name up again. If it is gone or not due, go on to the next name.",
            NO_CHECK if got == "Check shared." else "",
        )
        require(not queue, "both names leave the queue.", holding(queue), mistake=LEFT_QUEUED)
        got = work.next_prompt(schedules, [stale], 61)
        require(got is None, f"None if the only schedule is one that {case}.", f"you gave {got!r}.")
