"""The checks for exercise s13. One object plays the inbox and the board, and records all."""

from typing import Any


class Stuck(BaseException):
    """Not an Exception, so that the teammate's own `except` cannot swallow it."""


class OutOfCheese(Exception):
    pass


class World:
    def __init__(self, work: Any, mail: list[str], tasks: list[str]) -> None:
        self.work, self.mail, self.tasks = work, mail, tasks
        self.log: list[str] = []
        self.looks = 0

    def take(self) -> str | None:
        self.looks += 1
        if self.looks > 50:
            raise Stuck
        return self.mail.pop(0) if self.mail else None

    def wait(self) -> None:
        self.log.append("wait")
        self.mail.append(self.work.STOP)

    def claim(self) -> str | None:
        return self.tasks.pop(0) if self.tasks else None

    def release(self) -> None:
        self.log.append("release")

    def run_turn(self, text: str) -> str:
        if text == "poison":
            raise OutOfCheese("out of cheese")
        return f"did {text}"

    def live(self) -> list[str]:
        try:
            self.work.live(self, self, self.run_turn, self.log.append)
        except Stuck:
            raise AssertionError(
                "It goes round for ever. Sleep when idle, and obey STOP."
            ) from None
        except OutOfCheese:
            raise AssertionError("The thread died with its task held, and nobody told.") from None
        return self.log


def check_the_handshake(work: Any) -> None:
    """Asked to stop, it claims nothing more, releases, and confirms."""
    world = World(work, [work.STOP], ["a task"])
    log = world.live()
    assert world.tasks == ["a task"], "It claimed a task while there was mail to read."
    assert len(log) == 2 and log[0] == "release", f"Expected a release, then one report: {log}"


def check_sleeping(work: Any) -> None:
    """With nothing to do, it sleeps and calls no model."""
    log = World(work, [], []).live()
    assert log[:2] == ["wait", "release"], f"Expected it to wait, and then be stopped: {log}"


def check_the_order(work: Any) -> None:
    """Mail comes first, then tasks, and each answer is reported."""
    log = World(work, ["mail"], ["task 1", "task 2"]).live()
    wanted = ["did mail", "did task 1", "did task 2", "wait"]
    assert log[:4] == wanted, f"Expected {wanted}, and got {log}."


def check_a_crash(work: Any) -> None:
    """After a crash, the task goes back and the lead hears why."""
    log = World(work, [], ["poison", "another"]).live()
    assert log[:1] == ["release"], f"Nobody else can take a task that is never released: {log}"
    assert len(log) == 2 and "out of cheese" in log[1], f"Report the error, and stop: {log}"
