"""`oneloop doctor`: try each thing that the chapters rely on, and name the cure if it fails."""

import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version as version_of
from pathlib import Path

from common.agent import Agent
from common.client.model import Model
from common.installed import ONELOOP
from common.local import attach as local
from common.local.files import find_file, is_local
from common.local.wire import LocalWire
from common.ports import Display
from common.runtime.config import Config, how_to_connect, load_config
from common.runtime.display.terminal import Terminal
from common.runtime.system.commands import lacking
from common.runtime.system.current import SYSTEM
from common.runtime.wires import ollama
from common.runtime.wires.providers import Endpoint
from common.start.launch import choose_model, opened, prepare
from common.text import clip
from common.tools import Effect, Tool, tool
from common.types import Halt, SetupError
from s01_agent_loop.idea import start_shell, wait_for
from s03_permissions.sandbox import why_unavailable
from s17_goal_loop.code import build

OLDEST_GIT = (2, 38)  # the first with `merge-tree --write-tree`


def check_shell(agent: Agent) -> str:
    ended = wait_for(agent.start_command(agent, "echo bash $BASH_VERSION"), 10, agent.cancel, 500)
    if ended.exit_code != 0 or not re.fullmatch(r"bash \S+", ended.stdout):
        printed = f"{ended.stdout} {ended.stderr}".strip()
        cure = "Check the bash on your PATH, and any script that BASH_ENV names."
        raise SetupError(f"`echo` printed {printed!r}. {cure}")
    return ended.stdout


def check_git(agent: Agent) -> str:
    if problem := lacking("git"):
        raise SetupError(f"Only teams (s13) need it, but {problem}")
    cure = "That takes {}.{} or later. ".format(*OLDEST_GIT) + SYSTEM.how_to_get("git")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise SetupError(f"{version!r} cannot merge a teammate's work in s13. {cure}")
    return version


def check_sandbox(agent: Agent) -> str:
    if problem := why_unavailable():
        raise SetupError(f"The gate is the only guard. There is no sandbox: {problem}")
    return "bubblewrap works"


def check_endpoint(agent: Agent, config: Config | None = None) -> str:
    config = config or load_config()
    if is_local(config.model_id):
        return check_local_model(agent, config)
    if not (endpoint := config.endpoint):
        cure = f"{how_to_connect(config)} With no key, run `{ONELOOP} local`."
        raise SetupError(f"None is set, so only demos, exercises and `--model you` run. {cure}")
    agent.model, agent.model_id = choose_model(config.model_id, config), config.model_id
    agent.model.aside(agent, "Answer in one word.", "Say hello.")
    return f"{agent.model_id} answers at {endpoint.host}, from {endpoint.source}"


def use_local_model(agent: Agent, config: Config) -> LocalWire:
    wire = LocalWire(find_file(config.model_id, config.home), config.home)
    agent.model, agent.model_id = Model(wire=wire), config.model_id
    local.attach(agent)
    return wire


def check_local_model(agent: Agent, config: Config) -> str:
    wire = use_local_model(agent, config)
    agent.model.aside(agent, "Answer in one word.", "Say hello.")
    return f"{wire.file.name} answers, live on this machine"


def check_window(size: int, agent: Agent) -> str:
    if size < ollama.SMALLEST:
        raise SetupError(ollama.too_small(size))
    cramped = f", which a long task will outgrow. {ollama.CURE}" if size < ollama.ROOMY else ""
    return f"{size:,} tokens{cramped}"


def ollama_window(endpoint: Endpoint, model_id: str) -> int | None:
    may_be_ollama = ollama.serves(endpoint) or endpoint.url != endpoint.provider.url
    return ollama.window(endpoint, model_id) if may_be_ollama else None


def harmless_copies(build: Callable[[Agent], None] = build) -> list[Tool]:
    """An agent's tools as a provider sees them. None of them does anything."""
    build(built := Agent())
    nothing, refusal = Effect("bookkeeping"), "This tool is switched off during the check."
    tools = built.tools.values()
    return [replace(t, effect=lambda args: nothing, run=lambda *_: refusal) for t in tools]


def check_tool_call(agent: Agent) -> str:
    """The server must accept our schemas, a call's result, and then a second turn."""
    numbers = []

    @tool(lambda args: Effect("bookkeeping"))
    def open_box(number: int) -> str:
        """Open the box with this number, and see what is inside."""
        numbers.append(number)
        return "A lemon."

    # The local model refuses no schema, and would take a minute to read them all.
    agent.add_tools(open_box, *([] if is_local(agent.model_id) else harmless_copies()))
    agent.max_steps = 3
    outcome = agent.run("What is inside box 7?")
    if outcome.status not in ("finished", "out_of_steps"):
        raise SetupError(outcome.problem)
    if not numbers:
        raise SetupError(
            f"The model made no valid call. It said {clip(outcome.answer, 100)!r}. Choose a model "
            "that can call tools, and on a local server, a chat template that lists them."
        )
    if not is_local(agent.model_id):
        outcome = agent.run("Thank you. Now say goodbye.")
        if outcome.status not in ("finished", "out_of_steps"):
            raise SetupError(f"The second turn failed. {outcome.problem}")
        return f"the server accepted {len(agent.tools)} tools, a call's result and a second turn"
    return "the model made a call, and the server accepted its result"


class Doctor:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.problems: dict[str, Exception] = {}  # by the name of the check

    def say(self, line: str, style: str) -> None:
        """People paste these lines in public, so the home folder, which names the user, is cut."""
        self.terminal.say(line.replace(f"{Path.home()}{os.sep}", f"~{os.sep}"), style)

    def check_machine(self) -> None:
        with patient(self.terminal) as agent:
            self.passes("Shell", check_shell, agent)
            self.passes("Git", check_git, agent)
            self.passes("Sandbox", check_sandbox, agent)

    def check_model(self, config: Config) -> dict[str, Exception]:
        endpoint = None if is_local(config.model_id) else config.endpoint
        with patient(self.terminal) as agent:
            if not self.passes("Endpoint", partial(check_endpoint, config=config), agent):
                self.terminal.note("- Tool call: not tried, because it needs the endpoint.")
                return self.problems
            if endpoint and (size := ollama_window(endpoint, config.model_id)):
                self.passes("Window", partial(check_window, size), agent)
            self.passes("Tool call", check_tool_call, agent)
        return self.problems

    def passes(self, name: str, check: Callable[[Agent], str], agent: Agent) -> bool:
        try:
            with self.terminal.waiting(f"checking the {name.lower()}"):
                found = check(agent)
        except (SetupError, Halt, OSError) as error:
            self.say(f"✗ {name}: {error}", "red")
            self.problems[name] = error
            return False
        self.say(f"✓ {name}: {found}", "green")
        return True


@contextmanager
def patient(display: Display) -> Iterator[Agent]:
    """An agent with no tools, in a folder that is thrown away."""
    with tempfile.TemporaryDirectory(prefix="oneloop-") as scratch:
        folder, agent = Path(scratch), prepare(lambda agent: None, [])
        agent.name, agent.start_command = "doctor", start_shell
        with opened(
            agent,
            agent.name,
            model=Model(),
            model_id="",
            display=display,
            workspace=folder,
            home=folder,
        ):
            yield agent


def doctor(provider: str | None = None, model_id: str | None = None) -> int:
    checks = Doctor(Terminal())
    packages = ", ".join(
        f"{name} {version_of(name)}" for name in ("oneloop", "anthropic", "openai")
    )
    checks.say(f"{packages}, Python {platform.python_version()}, {platform.platform()}", "bold")
    checks.check_machine()
    try:
        config = load_config(provider)
    except SetupError as error:
        checks.say(f"✗ Endpoint: {error}", "red")
        return 1
    checks.check_model(replace(config, model_id=model_id or config.model_id))
    checks.terminal.note("These lines hold no key, so you can paste them into a bug report.")
    return 1 if checks.problems else 0
