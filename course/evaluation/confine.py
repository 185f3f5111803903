"""The last `--with` file of each run of a chapter. It sets the agent up to work with no user."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Timer

from common.agent import Agent
from common.local.files import is_local
from common.services.permissions.protected import secret_paths
from common.services.permissions.settings import Settings
from common.start.workspace import lend_python
from common.tools import Call, failure
from common.types import Block, Halt, Message, Outcome, Output, Turn
from course.evaluation.processes import APART
from s02_tool_use.idea import in_reach, real_path
from s03_permissions import sandbox
from s03_permissions.details.mounts import Sandbox

NO_ANSWER = "the provider gave no reply for over half of the run's time"


def build(agent: Agent) -> None:
    agent.flags.add_argument("--evaluation", type=json.loads)
    if sandbox.switch_on not in agent.on_start:  # The chapter comes before the sandbox.
        agent.on_start.append(sandbox.start)
        agent.on_close.append(sandbox.close)
        agent.warnings.pop("unchecked", None)
    agent.on_start = [before_the_rest, *agent.on_start, after_the_rest]
    agent.around_tool.insert(0, stay_in_the_task)
    agent.around_model.append(note_halt)
    agent.around_turn.append(assign_blame)


def before_the_rest(agent: Agent) -> None:
    options, given = agent.options, agent.options.evaluation
    agent.shared(Sandbox).hidden = secret_paths(agent) + [Path(path) for path in given["hidden"]]
    # The user's own settings would skew a score.
    agent.folders.user_home = agent.workspace.parent / "home"
    lend_python(agent, agent.workspace.parent / "bin")
    os.chdir(agent.workspace)  # A tool of the user's own may write to a relative path.
    agent.env["PYTHONPATH"] = str(APART)
    agent.folders.readable.append(APART)
    options.sandbox = "on" if given["sandbox"] else "off"
    usual_mode = "acceptEdits" if given["sandbox"] else "bypassPermissions"
    options.permission_mode = getattr(options, "permission_mode", None) or usual_mode


def after_the_rest(agent: Agent) -> None:
    given, settings = agent.options.evaluation, agent.shared(Settings)
    settings.trusts_sandbox, settings.excluded = True, []  # Commands run unasked, and only inside.
    for budget in ("max_cost", "max_tokens"):
        limits = [given[budget], getattr(agent.model, budget)]
        setattr(agent.model, budget, min(filter(None, limits), default=None))
    # An agent that is cancelled still reports what it used. One that hangs is killed a bit later.
    timer = Timer(given["seconds"], agent.cancel.set)
    timer.daemon = True
    timer.start()
    with agent.at_work():  # So a turn does not forget that the time is up.
        for prompt in given["earlier"]:
            if prompt == "/clear":
                start_afresh(agent)
            else:
                agent.run(prompt)


def stay_in_the_task(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """No mode lets a file tool out of the task's folder, where the check could be reached."""
    kind = call.effect.kind
    if kind in ("read", "edit") and not in_reach(agent, real_path(agent, call.effect.target), kind):
        return failure(PermissionError(f"this call was not run: stay in {agent.workspace}."))
    return inner(call)


def start_afresh(agent: Agent) -> None:
    """End a conversation as a user would. The next one shares its file, to make one trace."""
    for leave in agent.on_leave:
        leave(agent)
    agent.state.clear()
    agent.conversation.replace([])


class Halts(list[Halt]):
    """Why model calls gave no reply."""


def note_halt(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    began = time.monotonic()
    try:
        return inner(messages)
    except Halt as halt:
        waited = time.monotonic() - began > agent.options.evaluation["seconds"] / 2
        is_silent = waited or not agent.conversation.steps
        if halt.reason == "cancelled" and is_silent and not is_local(agent.model_id):
            halt = Halt("failed", NO_ANSWER)
        agent.shared(Halts).append(halt)
        raise halt from None


def assign_blame(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    """A run is excused only if a model call failed, and never because the agent itself gave up."""
    for halt in agent.shared(Halts):  # A failure at an earlier prompt spoils the whole run.
        if halt.reason in ("limit", "failed", "misconfigured", "cancelled"):
            return Outcome(halt.reason, problem=str(halt))
    outcome = inner(turn)
    excused = any(halt.reason == outcome.status for halt in agent.shared(Halts))
    if outcome.status in ("limit", "failed") and not excused:
        return replace(outcome, status="out_of_steps")
    return outcome
