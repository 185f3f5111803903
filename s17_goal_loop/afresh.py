"""With --afresh, a failed round is taken back, and the next round starts as the first one did.

A model that sees its own failed edit tends to make it again. But a long job needs what its earlier
rounds did, so this is not the default.
"""

from collections.abc import Callable
from dataclasses import dataclass

from common.agent import Agent
from common.local.wire import LocalWire
from common.types import Outcome, Turn
from s15_harness.rewind import Moment, now, rewind

TEMPERATURE = 0.8


@dataclass
class FirstRound:
    began: tuple[Turn, Moment] | None = None


def start_afresh(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    """This wrapper is just inside `pursue`, whose turns after the first have the origin "goal"."""
    first, goal = agent.shared(FirstRound), agent.state.get("goal")
    if turn.origin == "user":
        first.began = (turn, now(agent)) if goal and agent.options.afresh else None
    if turn.origin != "goal" or not (goal and first.began):
        return inner(turn)
    turn, moment = first.began
    goal["idle"] = 0  # A fresh round may succeed where two others changed nothing.
    return try_afresh(agent, inner, turn, moment, seed=goal["rounds"])


def try_afresh(
    agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn, moment: Moment, seed: int
) -> Outcome:
    goal = agent.state.get("goal")
    rewind(agent, moment)
    if goal:
        agent.state["goal"] = goal  # The count of rounds must not go back.
    vary(agent, {"temperature": TEMPERATURE, "seed": seed})
    try:
        return inner(turn)
    finally:
        vary(agent, {"temperature": 0})


def vary(agent: Agent, sampling: dict[str, float]) -> None:
    """A hosted model varies by itself. The local one would repeat its first try, word for word."""
    if isinstance(agent.model.wire, LocalWire):
        agent.model.wire.sampling = sampling
