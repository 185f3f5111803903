"""A model, one tool and a loop make an agent.

A model can only write text. So we describe a tool to the model, and when a reply asks for that
tool, we run the tool and send back what happened. The loop that does this is in common/loop.py.
This file holds the tool.

One tool is enough, because a shell can do anything. But the tool must always finish and return
some text: the loop waits for that text, and the model learns about the world only from that text.
"""

import subprocess
import time
from dataclasses import dataclass
from threading import Event, Thread
from typing import Annotated

from annotated_types import Ge, Le

from common.agent import Agent
from common.runtime.system.commands import SYSTEM, without_keys
from common.tools import Effect, tool
from s01_agent_loop.details.output import HeadAndTail

# code.py shows this warning at the start.
UNCHECKED = "The model's commands run unchecked, with all your rights, until s03 adds permissions."


@dataclass(frozen=True)
class Ended:
    exit_code: int | None  # None means that we had to kill the process.
    stdout: str
    stderr: str


# `@tool` tells the model this function's name, its docstring, `command` and `timeout`.
# The effect and the alias are for later chapters, so you can skip them for now.
@tool(lambda args: Effect("command", args["command"]), aliases=("Bash",))
def bash(
    agent: Agent,
    command: str,
    timeout: Annotated[int, Ge(1), Le(600), "Seconds before the command is killed."] = 60,
) -> str:
    """Run a command in a new bash shell, in the workspace. Returns its exit code and output.
    It has no stdin, and whatever it leaves running is killed. Long output loses its middle."""
    process = agent.start_command(agent, command)  # code.py sets this to `start_shell`, below.
    ended = wait_for(process, timeout, agent.cancel, agent.command_output)
    output = ""
    if ended.stdout:
        output += f"\nSTDOUT:\n{ended.stdout}"
    if ended.stderr:
        output += f"\nSTDERR:\n{ended.stderr}"

    if ended.exit_code is not None:  # A command that fails still gives an ordinary result.
        return f"exit={ended.exit_code}{output}"
    # The dispatcher in common/tools.py turns an exception into a result, so the loop goes on.
    if agent.cancel.is_set():
        raise InterruptedError(f"the user interrupted this command.{output}")
    raise TimeoutError(f"killed after {timeout} s. If it needs longer, raise `timeout`.{output}")


def start_shell(agent: Agent, command: str) -> subprocess.Popen[bytes]:
    """Start bash. SYSTEM holds the details that differ between Linux, macOS and Windows."""
    argv, variables = SYSTEM.shell(command)  # On Linux, argv is ["/bin/bash", "-c", command].
    process = subprocess.Popen(
        argv,
        cwd=agent.workspace,
        # The model reads whatever a command prints, so the command does not get our API keys.
        env=without_keys() | agent.env | variables,
        stdin=subprocess.DEVNULL,  # A command that waits for input ends at once.
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        **SYSTEM.new_group,  # In a group, we can later kill bash and everything that bash starts.
    )
    SYSTEM.finish_starting(process)
    return process


def wait_for(
    process: subprocess.Popen[bytes],
    timeout: float,
    cancel: Event,
    keep: int,
    kill_leftovers: bool = True,
) -> Ended:
    """Wait until the process ends, the time is up, or the user presses Ctrl-C."""
    # A process stops when its pipe is full, so two threads read the pipes while we wait.
    stdout, stderr = HeadAndTail(process.stdout, keep), HeadAndTail(process.stderr, keep)
    deadline, exit_code = time.monotonic() + timeout, None
    waiting = Thread(target=process.wait, daemon=True)
    waiting.start()
    try:
        while waiting.is_alive() and not cancel.is_set() and time.monotonic() < deadline:
            waiting.join(0.05)
        exit_code = process.returncode
    finally:
        # Even a command that has ended may have left a process behind, as `sleep 300 &` does.
        if exit_code is None or kill_leftovers:
            SYSTEM.kill_group(process)
    return Ended(exit_code, stdout.text(), stderr.text())
