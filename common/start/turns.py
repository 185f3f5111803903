"""One turn at the command line: watching for Ctrl-C, and reporting how the turn ended."""

from collections.abc import Callable

from common.agent import Agent
from common.types import Outcome

EXIT_CODES = {"finished": 0, "misconfigured": 2, "out_of_steps": 3, "limit": 3, "cancelled": 130}


class Rescue:
    """If somebody can explain a crash, the user loses that turn, and not the conversation."""

    explain: Callable[[Exception], str] | None = None


def take_turn(agent: Agent, work: Callable[[], Outcome | None]) -> Outcome:
    """Do one turn's work under the display's watch, then report how it ended and what it used."""

    def connected() -> Outcome | None:
        with agent.display.waiting("loading"):
            agent.model.connect()  # First, so that two threads never import the SDK at once.
        try:
            return work()
        except Exception as error:
            if not (explain := agent.shared(Rescue).explain):
                raise
            agent.conversation.answer_open_calls()
            return Outcome("failed", problem=explain(error))

    before = agent.model.usage
    with agent.at_work():
        outcome = agent.display.watch(connected, agent.cancel) or Outcome("finished")
    if outcome.problem:
        agent.display.say(outcome.problem, "red" if exit_code(outcome) < 3 else "yellow")
    if (used := agent.model.usage - before).calls:
        agent.display.note(f"[{used}]")
    return outcome


def exit_code(outcome: Outcome) -> int:
    return EXIT_CODES.get(outcome.status, 1)
