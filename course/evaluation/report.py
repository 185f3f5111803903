"""A line for each run, and the table of scores."""

import math
from collections.abc import Sequence
from statistics import mean

from common.installed import ONELOOP
from common.ports import Display
from common.text import clip_line, count
from course.evaluation.runs import Run

Z = 1.96  # for a 95% interval


def progress_line(run: Run) -> str:
    verdict = "pass" if run.passed else "FAIL" if run.counted else "not counted"
    line = f"{verdict}  {run.task}  {run.agent}  {run.seconds:.0f} s  {run.conversation or ''}"
    return f"{line.rstrip()}  {clip_line(run.problem or run.check, 200)}".rstrip()


def interval(runs: Sequence[Run]) -> tuple[float, float]:
    """Wilson's interval for the share of runs that pass.

    Repeats of one task tend to agree, so they are not new evidence about other tasks. That is why
    the sample's size is the number of tasks. With only one task, the interval is about that task.
    """
    tasks = len({run.task for run in runs})
    size, share = tasks if tasks > 1 else len(runs), mean(run.passed for run in runs)
    middle = share + Z**2 / (2 * size)
    spread = Z * math.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2))
    scale = 1 + Z**2 / size
    return max(0, (middle - spread) / scale), min(1, (middle + spread) / scale)


def row(agent: str, runs: Sequence[Run]) -> list[str]:
    if not runs:
        return [agent, "0/0", *"-----"]

    def average(field: str, form: str) -> str:
        values = [value for run in runs if (value := getattr(run, field)) is not None]
        return form.format(mean(values)) if values else "-"

    passes, (low, high) = sum(run.passed for run in runs), interval(runs)
    score = [f"{passes}/{len(runs)} {passes / len(runs):.0%}", f"{low:.0%} to {high:.0%}"]
    used = {"steps": "{:.1f}", "tokens": "{:,.0f}", "cost": "${:.4f}", "seconds": "{:.0f}"}
    return [agent, *score, *(average(field, form) for field, form in used.items())]


def show_table(runs: Sequence[Run], display: Display) -> None:
    rows = [["agent", "passed", "95% interval", "steps", "tokens", "cost", "seconds"]]
    for agent in dict.fromkeys(run.agent for run in runs):
        rows.append(row(agent, [run for run in runs if run.agent == agent and run.counted]))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    display.say()
    for name, *cells in rows:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        display.say("  ".join([name.ljust(widths[0]), *padded]))
    display.say()
    display.note("Steps, tokens, cost and seconds are means for one run.")
    display.note("The interval is the range in which the score on other such tasks probably lies.")
    if spoiled := [run for run in runs if not run.counted]:
        display.warn(
            f"Not counted, because the agent is not to blame: {count(len(spoiled), 'run')}"
        )
        for line in dict.fromkeys(f"  {run.task}: {run.problem}" for run in spoiled):
            display.warn(line)
    if any(run.conversation for run in runs):
        display.note(f"`{ONELOOP} trace ID` shows a run's conversation. Its line above has the id.")
