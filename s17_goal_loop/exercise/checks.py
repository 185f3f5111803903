"""The checks for exercise s17. The model says "Done." every time."""

from typing import Any


def play(work: Any, edits: str, met_in: int = 0) -> tuple[str, list[str]]:
    """Each character of `edits` is a round, and an x changes a file."""
    prompts: list[str] = []
    writes = []

    def run_turn(prompt: str) -> str:
        assert len(prompts) < len(edits), "Invariant 3: it went past max_rounds."
        if edits[len(prompts)] == "x":
            writes.append("an edit")
        prompts.append(prompt)
        return "Done."

    def verify() -> str | None:
        writes.append("a log")
        return None if len(prompts) == met_in else f"failure {len(prompts)}"

    return work.pursue("the goal", run_turn, verify, lambda: len(writes), len(edits)), prompts


def check_sent_back(work: Any) -> None:
    """A claim that fails goes back with the latest evidence."""
    ended, prompts = play(work, "xxxxx", met_in=3)
    assert (ended, len(prompts)) == ("met", 3), f"Expected met in round 3: {ended}, {prompts}"
    assert "the goal" in prompts[0], "The first prompt is the goal."
    assert "failure 2" in prompts[2], "Without the evidence, the model will only say it again."


def check_the_cap(work: Any) -> None:
    """The cap is not a success, and the last round is verified too."""
    assert play(work, "xxx")[0] == "out of rounds", "A limit must never be reported as met."
    assert play(work, "xxx", met_in=3)[0] == "met", "Verify the last round before you give up."


def check_a_stall(work: Any) -> None:
    """Two rounds in a row that change nothing end it."""
    ended, prompts = play(work, "x-x--xxx")
    assert ended == "stalled", "It did not notice. Does verify's log count as a change?"
    assert len(prompts) == 5, "Only rounds in a row count: a change starts the count again."


def check_met_comes_first(work: Any) -> None:
    """A goal that is met is met, even if nothing changed."""
    assert play(work, "--x", met_in=2)[0] == "met", "Look at the verdict before the count."
