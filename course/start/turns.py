"""One turn at the command line: watching for Ctrl-C, and reporting how the turn ended."""

from collections.abc import Callable

from common.agent import Agent
from common.types import Outcome
from course.exercises.mine import Mine, in_use

EXIT_CODES = {"finished": 0, "misconfigured": 2, "out_of_steps": 3, "limit": 3, "cancelled": 130}


def take_turn(agent: Agent, work: Callable[[], Outcome | None]) -> Outcome:
    """Do one turn's work under the display's watch, then report how it ended and what it used."""

    def connected() -> Outcome | None:
        with agent.display.waiting("loading"):
            agent.model.connect()  # First, so that two threads never import the SDK at once.
        try:
            return work()
        except Exception as error:
            if not (mine := in_use()):
                raise
            return broken(agent, mine, error)

    before = agent.model.usage
    with agent.at_work():
        outcome = agent.display.watch(connected, agent.cancel) or Outcome("finished")
    if outcome.problem:
        agent.display.say(outcome.problem, "red" if exit_code(outcome) < 3 else "yellow")
    if (used := agent.model.usage - before).calls:
        agent.display.note(f"[{used}]")
    return outcome


def broken(agent: Agent, mine: Mine, error: Exception) -> Outcome:
    """A learner's code has crashed the turn. They lose that turn, and not the conversation."""
    agent.conversation.answer_open_calls()
    cause = mine.explain(error)
    cause = "" if cause in mine.mistakes else f"{cause}\n"  # A mistake has been shown already.
    return Outcome("failed", problem=f"{cause}Your code broke this turn. The conversation is kept.")


def exit_code(outcome: Outcome) -> int:
    return EXIT_CODES.get(outcome.status, 1)
