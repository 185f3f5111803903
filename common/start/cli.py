"""The command line, the same in every chapter."""

import gc
import io
import os
import signal
import sys
from contextlib import AbstractContextManager

from common.agent import Agent
from common.flags import is_one_off
from common.local.wire import LocalWire
from common.runtime.config import Config
from common.runtime.display.terminal import Terminal
from common.runtime.system.commands import lacking
from common.runtime.wires.person import YOU
from common.start.launch import choose_model, opened
from common.start.prompts import converse, read_prompt, run_once
from common.start.workspace import choose_workspace, lend_python
from common.text import count


def prepare_process() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and little garbage, so look less often.
    for stream, encoding in (sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8"):
        if isinstance(stream, io.TextIOWrapper):  # A terminal has told Python its own encoding.
            stream.reconfigure(encoding=None if stream.isatty() else encoding, errors="replace")
    # Or Windows would take a git.exe in the user's project for the real one.
    os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):  # As an exit, so that commands are stopped too.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def run(agent: Agent, terminal: Terminal, chapter: str, config: Config) -> int:
    """Do the work that the flags give, or else talk to the user. Returns the exit code."""
    opening = set_up(agent, chapter, config)
    terminal.piped_answers = agent.model_id == YOU  # One person plays both parts.
    agent.options.prompt = read_prompt(agent)
    with opening:
        for warning in agent.warnings.values():
            terminal.warn(warning)
        return run_once(agent) if is_one_off(agent) else converse(agent, config.home)


def set_up(agent: Agent, chapter: str, config: Config) -> AbstractContextManager[Agent]:
    """Open the agent as its flags and the configuration say, and show the banner."""
    options, display = agent.options, agent.display
    model_id = options.model or config.model_id
    model = choose_model(model_id, config)
    workspace = choose_workspace(options.workspace, config.home)
    if workspace.resolve() == (config.home / "playground").resolve():
        lend_python(agent, config.home / "bin")
    if problem := lacking("bash"):
        agent.warnings["bash"] = f"No command can run, but all else works: {problem}"
    opening = opened(
        agent,
        chapter,
        model=model,
        model_id=model_id,
        display=display,
        workspace=workspace,
        home=config.home,
    )
    display.say(f"One Loop · {chapter}", "bold")
    if model_id == YOU:
        display.note("You play the model, and token counts are estimates. All else is real.")
    elif isinstance(model.wire, LocalWire):
        display.note(f"{model.wire.file.name}, a real model, live on this machine")
    elif config.endpoint:
        display.note(f"{model_id} at {config.endpoint.host}, from {config.endpoint.source}")
    display.note(f"Workspace: {agent.workspace}")
    if agent.messages:
        earlier = count(len(agent.messages), "message")
        display.note(f"Going on with conversation {agent.conversation.id} ({earlier}).")
    return opening
