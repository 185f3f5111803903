"""An agent's life, in order: build, parse the flags, start, take turns, close."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from common.agent import Agent
from common.runtime import stepping
from common.types import Outcome

Build = Callable[[Agent], None]
EXIT_CODES = {"finished": 0, "misconfigured": 2, "out_of_steps": 3, "limit": 3, "cancelled": 130}


def chapter_of(build: Build) -> str:
    return Path(inspect.getfile(build)).resolve().parent.name


def prepare(build: Build, argv: Sequence[str]) -> Agent:
    agent = Agent()
    build(agent)
    agent.options = agent.flags.parse_args(argv)
    agent.max_steps = agent.options.max_steps
    if agent.options.step:
        stepping.attach(agent)
    return agent


def chosen_flags(agent: Agent) -> list[str]:
    """The flags that were given, of those that replace the prompt."""
    given = vars(agent.options)
    return [flag for flag in agent.one_offs if given[flag[2:].replace("-", "_")] is not None]


def is_one_off(agent: Agent) -> bool:
    """Whether the program does one piece of work and exits."""
    return agent.options.prompt is not None or bool(chosen_flags(agent))


@contextmanager
def started(agent: Agent) -> Iterator[Agent]:
    """Run the start callbacks, and on every way out the close callbacks, the latest first."""
    with ExitStack() as stack:
        stack.callback(lambda: agent.conversation.close())
        stack.callback(lambda: agent.conversation.save())
        for start in agent.on_start:
            start(agent)
        for close in agent.on_close:
            stack.callback(close, agent)
        yield agent


def take_turn(agent: Agent, work: Callable[[], Outcome | None]) -> Outcome:
    """Do one turn's work under the keyboard's watch, then report how it ended and what it used."""

    def connected() -> Outcome | None:
        with agent.terminal.waiting("loading"):
            agent.model.connect()  # First, so that two threads never import the SDK at once.
        return work()

    before = agent.model.usage
    outcome = agent.terminal.keyboard.run(connected, agent.cancel) or Outcome("finished")
    if outcome.problem:
        agent.terminal.say(outcome.problem, "red" if exit_code(outcome) < 3 else "yellow")
    if (used := agent.model.usage - before).calls:
        agent.terminal.note(f"[{used}]")
    return outcome


def exit_code(outcome: Outcome) -> int:
    return EXIT_CODES.get(outcome.status, 1)
