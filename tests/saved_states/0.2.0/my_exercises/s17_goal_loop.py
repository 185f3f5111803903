"""A solution to exercise s17."""

from collections.abc import Callable


def pursue(
    goal: str,
    run_turn: Callable[[str], str],
    verify: Callable[[], str | None],
    snapshot: Callable[[], object],
    max_rounds: int,
) -> str:
    prompt, idle = goal, 0
    for _ in range(max_rounds):
        before = snapshot()
        run_turn(prompt)
        idle = idle + 1 if snapshot() == before else 0
        evidence = verify()
        if evidence is None:
            return "met"
        if idle == 2:
            return "stalled"
        prompt = f"Not met yet: {evidence}"
    return "out of rounds"
