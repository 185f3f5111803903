"""The checks for exercise s13. One object plays the inbox and the board, and records all.

They judge what the teammate holds, and not how often it calls `release`. The task lets it give a
task back after each turn, and a `release` with nothing held does nothing.
"""

from contextlib import suppress
from typing import Any

from course.exercises.checking import Unmet, about, require

TASKS_FIRST = "Taking tasks before mail"
POLLING = "Asking the model whether there is work"
ONLY_ASKED = "Leaving only when asked"


class Stuck(BaseException):
    """Not an Exception, so that the teammate's own `except` cannot swallow it."""


class OutOfCheese(Exception):
    pass


class World:
    def __init__(self, work: Any, mail: list[str], tasks: list[str]) -> None:
        self.work, self.mail, self.tasks = work, mail, tasks
        self.log: list[str] = []  # the reports
        self.turns: list[str] = []
        self.given: list[str] = []  # the mail and tasks that it has taken
        self.later: list[str] = []  # tasks that become ready, one in each sleep. Then STOP comes.
        self.meanwhile: list[str] = []  # mail that comes during the first turn
        self.held = ""  # No turn here finishes a task, so only `release` ends the hold.
        self.held_at_report = ""
        self.goodbye_at: int | None = None  # the place in the log, once it is time to leave
        self.looks = 0  # since its last turn or sleep
        self.fault: Unmet | None = None

    def forbid(self, wrong: object, expected: str, happened: str, mistake: str = "") -> None:
        if wrong:
            self.fault = self.fault or Unmet(expected, happened, mistake=mistake)
        if self.fault:
            raise Stuck

    def look(self) -> None:
        leaving = self.goodbye_at is not None
        self.forbid(leaving, "after STOP or an exception, it returns.", "it looked for more work.")
        self.looks += 1
        expected = "with nothing to do, it sleeps in inbox.wait()."
        self.forbid(self.looks > 12, expected, "it looked again and again, and did not call that.")

    def take(self) -> str | None:
        self.look()
        if not self.mail:
            return None
        self.given.append(mail := self.mail.pop(0))
        if mail == self.work.STOP:
            self.goodbye_at = len(self.log)
        return mail

    def wait(self) -> None:
        self.look()
        if not self.mail and not self.tasks:  # Or there is something to do, and no sleep.
            self.looks = 0
            if self.later:
                self.tasks.append(self.later.pop(0))
            else:
                self.mail.append(self.work.STOP)

    def claim(self) -> str | None:
        unread = self.tasks and (self.mail or self.work.STOP in self.given)
        happened = "it claimed one while there was mail to deal with."
        self.forbid(unread, "mail comes before any task.", happened, TASKS_FIRST)
        self.look()
        if not self.tasks:
            return None
        self.held = self.tasks.pop(0)
        self.given.append(self.held)
        return self.held

    def release(self) -> None:
        self.forbid(
            self.held and self.held not in self.turns,
            "it holds a task while it works on it, so that nobody else takes that task too.",
            f"it gave {self.held!r} back before its turn.",
        )
        self.held = ""

    def run_turn(self, text: str) -> str:
        self.forbid(text == self.work.STOP, "STOP gets no turn.", "you gave it to run_turn.")
        expected = "run_turn gets only the text of mail or a task, once each."
        mistake = "" if any(given in str(text) for given in self.given) else POLLING
        self.forbid(text not in self.given, expected, f"you gave it {text!r}.", mistake)
        self.forbid(text in self.turns, expected, f"you gave it {text!r} again.")
        self.turns.append(text)
        self.mail += self.meanwhile
        self.meanwhile, self.looks = [], 0
        if text == "poison":
            self.goodbye_at = len(self.log)
            raise OutOfCheese("out of cheese")
        return f"did {text}"

    def report(self, text: str) -> None:
        self.log.append(str(text))
        self.held_at_report = self.held

    def live(self) -> list[str]:
        try:
            with suppress(Stuck):
                self.work.live(self, self, self.run_turn, self.report)
        except OutOfCheese:
            raise Unmet(
                "when run_turn raises, it releases its task, reports, and returns.",
                "the exception came out of `live`.",
                "Nobody waits for this thread, so nobody would see it.",
                ONLY_ASKED,
            ) from None
        if self.fault:
            raise self.fault
        happened = f"it returned before either. Its reports: {said(self.log)}."
        require(self.goodbye_at is not None, "it lives until STOP or an exception.", happened)
        return self.log

    def goodbye(self, case: str, mistake: str = "") -> str:
        """Its last report, if it has left in good order."""
        why = "Nobody else can take a task that is never released."
        expected = f"after {case}, it holds no task."
        require(not self.held, expected, f"it still holds {self.held!r}.", why, mistake)
        last = self.log[self.goodbye_at :]
        expected, happened = f"one more report after {case}.", f"you reported {said(last)}."
        require(len(last) == 1, expected, happened, mistake="" if last else mistake)
        require(
            not self.held_at_report,
            f"after {case}, it releases its task before it reports.",
            f"it reported while it still held {self.held_at_report!r}.",
            "The lead may give the task to someone else as soon as it hears.",
        )
        return last[0]


def said(texts: list[str]) -> str:
    return ", then ".join(map(repr, texts)) or "nothing"


@about("live")
def check_the_handshake(work: Any) -> None:
    """Asked to stop, it claims nothing more, and confirms."""
    world = World(work, [work.STOP], ["a task"])
    world.live()
    world.goodbye("STOP")


@about("live")
def check_sleeping(work: Any) -> None:
    """With nothing to do, it sleeps and calls no model. Then it looks again."""
    world = World(work, [], [])
    world.later = ["a late task"]
    world.live()
    expected = "a turn for the task that became ready while it slept."
    require(world.turns, expected, "it claimed that task, but never gave it to run_turn.")


@about("live")
def check_the_order(work: Any) -> None:
    """Mail comes first, then tasks, and each answer is reported."""
    world = World(work, ["mail 1", "mail 2"], ["task 1", "task 2"])
    reports, wanted = world.live(), ["mail 1", "mail 2", "task 1", "task 2"]
    require(world.turns == wanted, f"turns for {said(wanted)}.", f"you ran {said(world.turns)}.")
    for answer in (f"did {text}" for text in wanted):
        expected = f"a report that holds run_turn's answer, {answer!r}."
        require(answer in "\n".join(reports), expected, f"you reported {said(reports)}.")


@about("live")
def check_stopping_with_a_task(work: Any) -> None:
    """STOP comes during a task's turn. That task goes back, and the next is not claimed."""
    world = World(work, [], ["task 1", "task 2"])
    world.meanwhile = [work.STOP]
    world.live()
    world.goodbye("STOP")


@about("live")
def check_a_crash(work: Any) -> None:
    """After a crash, the task goes back and the lead hears why."""
    for world in World(work, [], ["poison", "another"]), World(work, ["poison"], ["another"]):
        world.live()
        last = world.goodbye("an exception", ONLY_ASKED)
        expected = "the report holds the exception's message, 'out of cheese'."
        require("out of cheese" in last, expected, f"you reported {last!r}.")
