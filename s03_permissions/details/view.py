"""Trying a command that seems only to look. It runs twice, and can change nothing either time.

One run is in the view, which holds only what the model may read. The other sees the real disk, and
its output is shown to nobody. If the two outputs are equal, that output is true, because the real
disk gave it. It also leaks nothing, because the view gave it. worlds.py builds the two.
"""

import re
import tempfile
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from common.agent import Agent
from common.runtime.system.commands import Process, spawn
from common.threads import in_thread
from common.tools import Call
from s01_agent_loop.idea import bash
from s03_permissions.details.commands import IN_VIEW, Trial
from s03_permissions.details.looking import fetched_ports
from s03_permissions.details.loopback import Loopback
from s03_permissions.details.mounts import Sandbox
from s03_permissions.details.sockets import NO_SOCKETS
from s03_permissions.details.worlds import Worlds

UNNAMED_OWNER = re.compile(r"\b(nobody|nogroup|65534)\b")  # any other user, in any sandbox


def offer_the_view(agent: Agent) -> None:
    """Only to our own bash, because another tool may not start its command in the sandbox."""
    for tool in list(agent.tools.values()):
        if getattr(tool.arguments, "own", tool.arguments) is bash.arguments:
            agent.tools[tool.name] = replace(tool, run=Looks(tool.run))


@dataclass(frozen=True)
class Looks:
    """The body of the tool bash, which now tries a marked call in the view."""

    usual: Callable[[Agent, Call], Any]

    def __call__(self, agent: Agent, call: Call) -> Any:
        if (trial := call.marks.get(IN_VIEW)) is None:
            return self.usual(agent, call)
        with tempfile.TemporaryDirectory(prefix="oneloop-view-") as scratch:
            worlds = Worlds(agent, call.effect.target, Path(scratch))
            output = self.compare(agent, call, worlds, trial)
        return output if trial == Trial() else "This command needs more than the read-only view."

    def compare(self, agent: Agent, call: Call, worlds: Worlds, trial: Trial) -> str:
        def output_in(world: list[str]) -> str:
            def start(agent: Agent, command: str) -> Process:
                with worlds.filter.open("rb") as stdin:
                    starting = partial(spawn, world, agent.workspace, stdin, **agent.env)
                    return agent.shared(Sandbox).spawner.submit(starting).result()

            there = copy(agent)
            there.start_command = start
            return str(self.usual(there, call))

        if ports := fetched_ports(worlds.line):  # Only a server in the sandbox can be reached.
            trial.sees_more = not all(map(agent.shared(Loopback).listens_on, ports))
            return "" if trial.sees_more else output_in(worlds.view(agent.shared(Loopback).join))
        if not NO_SOCKETS or worlds.has_too_much_to_hide():
            trial.sees_more = True
            return ""

        real = in_thread(output_in, worlds.real())
        output = output_in(worlds.view())
        errors = output.partition("\nSTDERR:\n")[2]
        trial.writes = worlds.was_written() or "Read-only file system" in errors
        shows_owners = {"find", "id", "ls", "stat"} & {part.words[0] for part in worlds.line.parts}
        differs = output != real.result()
        trial.sees_more = differs or bool(shows_owners and UNNAMED_OWNER.search(output))
        if differs and worlds.asks_first and not trial.writes:  # A third run tells us the cause.
            trial.sees_secrets = output_in(worlds.real(without_secrets=True)) != real.result()
        return output
