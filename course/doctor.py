"""`oneloop doctor`: try each thing that the chapters rely on, and name the cure if it fails."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from common.agent import Agent
from common.runtime.config import how_to_connect, load_config
from common.runtime.conversation import Conversation
from common.runtime.model import Model
from common.runtime.terminal import Terminal, clip
from common.tools import Effect, tool
from common.types import Halt, SetupError
from s01_agent_loop.capture import capture
from s03_permissions.sandbox import why_unavailable

OLDEST_GIT = (2, 38)  # the first with `merge-tree --write-tree`


def check_shell(agent: Agent) -> str:
    ended = capture(agent.start_command(agent, "echo bash $BASH_VERSION"), 10, agent.cancel, 500)
    if ended.exit_code != 0 or not re.fullmatch(r"bash \S+", ended.stdout):
        printed = f"{ended.stdout} {ended.stderr}".strip()
        cure = "Check the bash on your PATH, and any script that BASH_ENV names."
        raise SetupError(f"`echo` printed {printed!r}. {cure}")
    return ended.stdout


def check_git(agent: Agent) -> str:
    cure = "Install git {}.{} or later.".format(*OLDEST_GIT)
    if not shutil.which("git"):
        raise SetupError(f"It is not on the PATH. {cure}")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise SetupError(f"{version!r} cannot merge a teammate's work in s13. {cure}")
    return version


def check_sandbox(agent: Agent) -> str:
    if problem := why_unavailable():
        raise SetupError(f"There is none: {problem} Until then, the gate is the only guard.")
    return "bubblewrap works"


def check_endpoint(agent: Agent) -> str:
    config = load_config()
    if config.endpoint is None:
        raise SetupError(f"None is set, so only demos and exercises run. {how_to_connect(config)}")
    agent.model, agent.model_id = Model(config.endpoint), config.model_id
    agent.model.aside(agent, "Answer in one word.", "Say hello.")
    return f"{agent.model_id} answers at {config.endpoint.host}, from {config.endpoint.source}"


def check_tool_call(agent: Agent) -> str:
    """Both halves: the model must make a call, and the server must accept its result."""
    opened = []

    @tool(lambda args: Effect("bookkeeping"))
    def open_box(number: int) -> str:
        """Open the box with this number, and see what is inside."""
        opened.append(number)
        return "A lemon."

    agent.add_tools(open_box)  # Its only tool, so the model can touch nothing.
    agent.max_steps = 3
    outcome = agent.run("What is inside box 7?")
    if outcome.status not in ("finished", "out_of_steps"):
        raise SetupError(outcome.problem)
    if not opened:
        raise SetupError(
            f"The model made no valid call. It said {clip(outcome.answer, 100)!r}. Choose a model "
            "that can call tools, and on a local server, a chat template that lists them."
        )
    return "the model made a call, and the server accepted its result"


def doctor() -> int:
    terminal = Terminal()

    def passes(name: str, check: Callable[[Agent], str]) -> bool:
        try:
            terminal.say(f"✓ {name}: {check(agent)}", "green")
        except (SetupError, Halt, OSError) as error:
            terminal.error(f"✗ {name}: {error}")
            return False
        return True

    with tempfile.TemporaryDirectory(prefix="oneloop-") as scratch:
        agent = Agent()
        agent.name, agent.terminal, agent.workspace = "doctor", terminal, Path(scratch)
        agent.conversation = Conversation(Path(scratch), {"name": agent.name}, terminal.warn)
        passed = [
            passes("Shell", check_shell),
            passes("Git", check_git),
            passes("Sandbox", check_sandbox),
            passes("Endpoint", check_endpoint),
        ]
        if passed[-1]:
            passed.append(passes("Tool call", check_tool_call))
        else:
            terminal.note("- Tool call: not tried, because it needs the endpoint.")
    return 0 if all(passed) else 1
