"""An agent's life, in order: build, parse the flags, open, and close."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from common.agent import Agent
from common.ports import Display
from common.runtime.client.model import Model
from common.runtime.formats.known import read_known
from common.runtime.local import attach as local
from common.runtime.local.wire import LocalWire
from common.runtime.saved.conversation import Conversation
from common.runtime.saved.finding import find_saved
from common.runtime.start import stepping
from common.runtime.start.with_files import build_with_files

Build = Callable[[Agent], None]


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
    return agent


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
    agent.workspace = agent.folders.project = workspace
    agent.folders.home, agent.folders.store = home, store_for(workspace, home)
    agent.folders.user_home = user_home or Path.home()
    if isinstance(model.wire, LocalWire):
        local.attach(agent, model.wire)
    if agent.options.step:
        stepping.attach(agent)
    about = {"chapter": chapter, "workspace": str(workspace), "scripted": demos is not None}
    agent.conversation = Conversation(
        demos or agent.folders.store / "conversations", about, display.warn
    )
    if agent.options.latest or agent.options.resume is not None:
        agent.conversation.load(
            find_saved(home, agent.folders.store, chapter, agent.options.resume)
        )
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


def store_for(project: Path, home: Path) -> Path:
    """The folder for a project's state. The hash tells apart projects with one name."""
    name = re.sub(r"[^\w-]", "_", project.name)[:40]
    return home / "projects" / f"{name}-{hashlib.sha256(bytes(project)).hexdigest()[:10]}"
