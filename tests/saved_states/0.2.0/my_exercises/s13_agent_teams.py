"""A solution to exercise s13."""

from collections.abc import Callable
from typing import Any

STOP = "Please stop."


def live(
    inbox: Any, board: Any, run_turn: Callable[[str], str], report: Callable[[str], None]
) -> None:
    why = "I have stopped, as you asked."
    try:
        while (work := inbox.take() or board.claim()) != STOP:
            if work:
                report(run_turn(work))
            else:
                inbox.wait()
    except Exception as error:
        why = f"I have crashed: {error}"
    board.release()
    report(why)
