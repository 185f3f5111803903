"""The model's "done" is only a proposal, and the agent goes on until it is verified.

The loop ends when the model stops calling tools, whether or not the work is done. So here is a
second loop, around the turn: work, verify, go again. The user sets it going with
`/goal TEXT`, or `/goal TEXT --check COMMAND`.

A Stop hook is the same for every turn of a project. A goal is for one piece of work. It is dropped
once it has an ending: met, impossible, or given up. If a turn is only cut short, it stays set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict

from common.agent import Agent
from common.text import clip
from common.types import Halt, Outcome, Status, Turn
from common.waiting import wait_for_notices

PATIENCE = 2  # rounds in a row that may change nothing
Inner = Callable[[Turn], Outcome]


class Goal(TypedDict):
    text: str
    check: str  # a command; empty if a judge decides
    rounds: int
    idle: int  # rounds in a row that changed nothing


@dataclass
class Verdict:
    verdict: Literal["met", "not_met", "impossible"]
    reason: str


@dataclass(frozen=True)
class Details:
    """What this page is given."""

    # Runs the command, which the user wrote, so it skips the gate. Exit code 0 is "met".
    # Otherwise, its output is the reason.
    run_check: Callable[[Agent, str], Verdict]
    # A read-only child with a fresh history looks at the workspace for itself. It is shown the
    # agent's answer, as a claim to be checked.
    ask_judge: Callable[[Agent, Goal, str], Verdict]
    # A fingerprint of the workspace's files. Two are equal if nothing has changed.
    snapshot: Callable[[Agent], object]
    # The number of rounds, and any test that has changed: a check that was rewritten proves little.
    report: Callable[[Agent, Goal], str]
    drop_goal: Callable[[Agent], None]


def pursue(details: Details, agent: Agent, inner: Inner, turn: Turn) -> Outcome:
    goal: Goal | None = agent.state.get("goal")  # In `state`, so it is saved and resumed.
    if goal is None or turn.origin != "user":
        return inner(turn)
    try:
        while True:
            before = details.snapshot(agent)
            answer = work(agent, inner, turn)
            goal["rounds"] += 1
            goal["idle"] = goal["idle"] + 1 if details.snapshot(agent) == before else 0

            found = verify(details, agent, goal, answer)  # Even the last round may succeed.
            if found.verdict == "met":
                return end(details, agent, "finished", f"The goal is met: {found.reason}", answer)
            if found.verdict == "impossible":
                return end(details, agent, "failed", f"The goal cannot be met: {found.reason}")
            if why := reason_to_stop(agent, goal):
                return end(details, agent, "limit", f"The goal is not met, {why}\n{found.reason}")
            # The same conversation goes on. With no evidence, the model could only guess again.
            turn = Turn(f"[goal] Not met yet, so go on. The evidence: {found.reason}", "goal")
    except Halt as halt:  # Ctrl-C, a budget, the step cap or a failure. The work can go on later.
        kept = "The goal is not verified, and stays set. /goal clear drops it."
        return Outcome(halt.reason, problem=f"{halt} {kept}\n{details.report(agent, goal)}")


def work(agent: Agent, inner: Inner, turn: Turn) -> str:
    """One round, and its answer. It is not over while a job or a teammate is still at work."""
    outcome = wait_for_notices(agent, inner(turn), inner)
    if outcome.status != "finished":
        raise Halt(outcome.status, outcome.problem)
    return outcome.answer


def verify(details: Details, agent: Agent, goal: Goal, answer: str) -> Verdict:
    """Never the one who did the work. A command is best, since nobody can persuade it."""
    agent.display.note(f"Round {goal['rounds']}: verifying")
    if goal["check"]:
        found = details.run_check(agent, goal["check"])
    else:
        found = details.ask_judge(agent, goal, answer)
    if found.verdict == "not_met":
        agent.display.warn(clip(f"Not met: {found.reason}".splitlines()[0], 400))
    return found


def reason_to_stop(agent: Agent, goal: Goal) -> str:
    """Invariant 3 once more: this loop needs exits that do not depend on the model."""
    if goal["idle"] >= PATIENCE:
        return f"and {PATIENCE} rounds in a row changed no file."
    if goal["rounds"] >= agent.options.max_rounds:
        return f"and round {goal['rounds']} was the last. --max-rounds allows more."
    return ""


def end(details: Details, agent: Agent, status: Status, why: str, answer: str = "") -> Outcome:
    """Giving up is never reported as success."""
    text = f"{why}\n{details.report(agent, agent.state['goal'])}"
    details.drop_goal(agent)
    if status != "finished":
        return Outcome(status, problem=text)
    if not agent.display.progress_only:
        agent.display.say(text, "green")
    return Outcome(status, f"{answer}\n\n{text}")
