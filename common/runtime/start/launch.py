"""An agent's life, in order: build, parse the flags, open, take turns, close."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from common.agent import Agent
from common.ports import Display
from common.runtime.client.known import read_known
from common.runtime.client.model import Model
from common.runtime.display import stepping
from common.runtime.exercises.mine import Mine, in_use
from common.runtime.local import attach as local
from common.runtime.local.wire import LocalWire
from common.runtime.saved.conversation import Conversation, find_saved
from common.runtime.start.with_files import build_with_files
from common.runtime.start.workspace import store_for
from common.types import Outcome

Build = Callable[[Agent], None]
EXIT_CODES = {"finished": 0, "misconfigured": 2, "out_of_steps": 3, "limit": 3, "cancelled": 130}


def chapter_of(build: Build) -> str:
    return folder_of(build).name


def folder_of(build: Build) -> Path:
    return file_of(build).parent


def file_of(build: Build) -> Path:
    return Path(inspect.getfile(getattr(build, "func", build))).resolve()


def prepare(build: Build, argv: Sequence[str]) -> Agent:
    agent = Agent()
    build(agent)
    return with_flags(agent, argv)


def with_flags(agent: Agent, argv: Sequence[str]) -> Agent:
    usual_steps = agent.max_steps
    build_with_files(agent, argv)  # First, because such a file may add flags.
    if agent.max_steps != usual_steps:
        agent.flags.set_defaults(max_steps=agent.max_steps)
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


def opened(
    agent: Agent,
    chapter: str,
    *,
    model: Model,
    model_id: str,
    display: Display,
    workspace: Path,
    home: Path,
    user_home: Path | None = None,
    demos: Path | None = None,
) -> AbstractContextManager[Agent]:
    """Fill in what `build` cannot know. `with` then starts the agent, and closes it.

    A demo's `home` is thrown away, so it names the folder `demos` for its conversations.
    """
    home.mkdir(parents=True, exist_ok=True, mode=0o700)  # Conversations are private.
    agent.model, agent.model_id, agent.display = model, model_id, display
    model.known = read_known(home)
    agent.workspace = agent.project = workspace
    agent.home, agent.store = home, store_for(workspace, home)
    agent.user_home = user_home or Path.home()
    if isinstance(model.wire, LocalWire):
        local.attach(agent, model.wire)
    about = {"chapter": chapter, "workspace": str(workspace), "scripted": demos is not None}
    agent.conversation = Conversation(demos or agent.store / "conversations", about, display.warn)
    if agent.options.latest or agent.options.resume is not None:
        agent.conversation.load(find_saved(home, agent.store, chapter, agent.options.resume))
    return started(agent)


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
    cause = "" if cause in mine.slips else f"{cause}\n"  # A slip has been shown already.
    return Outcome("failed", problem=f"{cause}Your code broke this turn. The conversation is kept.")


def exit_code(outcome: Outcome) -> int:
    return EXIT_CODES.get(outcome.status, 1)
