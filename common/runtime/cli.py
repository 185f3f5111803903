"""The command line, the same in every chapter."""

import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from common.agent import Agent
from common.runtime.config import Config, how_to_connect, load_config
from common.runtime.conversation import Conversation, find_saved
from common.runtime.launch import Build, chapter_of, chosen_flags, is_one_off, prepare, started
from common.runtime.model import Model
from common.runtime.prompts import converse, read_prompt, run_once
from common.runtime.terminal import Terminal
from common.runtime.text import count, printable
from common.runtime.workspace import choose_workspace, store_for
from common.types import SetupError


def main(build: Build) -> NoReturn:
    prepare_process()
    sys.exit(run(build, sys.argv[1:]))


def prepare_process() -> None:
    for stream, encoding in (sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8"):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding=encoding, errors="replace")
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):  # As an exit, so that commands are stopped too.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def run(build: Build, argv: Sequence[str]) -> int:
    """Run a chapter with these flags, and return the exit code."""
    agent = prepare(build, argv)
    agent.terminal = Terminal(progress_only=is_one_off(agent))
    agent.terminal.attended &= agent.options.prompt is None  # -p never waits for an answer.
    try:
        config = load_config()
        config.home.mkdir(parents=True, exist_ok=True, mode=0o700)  # Conversations are private.
        if wants_demo(agent, config):
            from common.runtime.demo import play_demo

            return play_demo(build, argv, agent.options.fault, agent.terminal, config)
        agent.options.prompt = read_prompt(agent)
        set_up(agent, chapter_of(build), config)
        with started(agent):
            for warning in agent.warnings.values():
                agent.terminal.warn(warning)
            return run_once(agent) if is_one_off(agent) else converse(agent, config.home)
    except SetupError as error:
        print(printable(str(error)), file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader has gone, as after `| head`.
        return 1
    except OSError as error:
        cure = "Check that path's permissions; ONELOOP_HOME moves the saved state elsewhere."
        print(printable(f"{error}. {cure}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        agent.terminal.close()


def wants_demo(agent: Agent, config: Config) -> bool:
    options, chosen = agent.options, chosen_flags(agent)
    own_work = is_one_off(agent) or options.latest or options.resume or options.workspace
    if len(chosen) > 1:
        raise SetupError(f"{' and '.join(chosen)} cannot go together. Give one at a time.")
    if options.output_format == "json" and not is_one_off(agent):
        raise SetupError("--output-format json describes one turn. Add -p TEXT.")
    if options.demo or options.fault is not None:
        if own_work:
            others = ", ".join([*chosen, "-p", "--workspace", "--continue and --resume"])
            raise SetupError(
                f"The demo plays its own prompts in its own folder. Drop --demo, or drop {others}."
            )
        return True
    if config.endpoint is None and own_work:  # The user's own prompt is never met with a script.
        raise SetupError(f"No endpoint is set. {how_to_connect(config)} Or try --demo.")
    return config.endpoint is None


def set_up(agent: Agent, chapter: str, config: Config) -> None:
    assert config.endpoint
    options, terminal = agent.options, agent.terminal
    agent.model, agent.model_id = Model(config.endpoint), options.model or config.model_id
    agent.workspace = agent.project = choose_workspace(options.workspace, config.home)
    agent.home, agent.user_home = config.home, Path.home()
    agent.store = store_for(agent.project, agent.home)
    about = {"chapter": chapter, "workspace": str(agent.workspace), "scripted": False}
    agent.conversation = Conversation(agent.store / "conversations", about, terminal.warn)
    if options.latest or options.resume is not None:
        agent.conversation.load(find_saved(config.home, agent.store, chapter, options.resume))

    terminal.say(f"One Loop · {chapter}", "bold")
    terminal.note(f"{agent.model_id} at {config.endpoint.host}, from {config.endpoint.source}")
    terminal.note(f"Workspace: {agent.workspace}")
    if agent.messages:
        earlier = count(len(agent.messages), "message")
        terminal.note(f"Going on with conversation {agent.conversation.id} ({earlier}).")
