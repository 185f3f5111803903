"""The last `--with` file of each run of a chapter. It sets the agent up to work with no user."""

import json
from pathlib import Path
from threading import Timer

from common.agent import Agent
from course.start.workspace import lend_python
from s03_permissions.details import sandbox
from s03_permissions.details.mounts import Sandbox
from s03_permissions.details.protected import secret_paths
from s03_permissions.details.settings import Settings


def build(agent: Agent) -> None:
    agent.flags.add_argument("--evaluation", type=json.loads)
    if sandbox.start not in agent.on_start:  # The chapter comes before the sandbox.
        agent.on_start.append(sandbox.start)
        agent.on_close.append(sandbox.close)
        agent.warnings.pop("unchecked", None)
    agent.on_start = [before_the_rest, *agent.on_start, after_the_rest]


def before_the_rest(agent: Agent) -> None:
    options, given = agent.options, agent.options.evaluation
    agent.shared(Sandbox).hidden = secret_paths(agent) + [Path(path) for path in given["hidden"]]
    agent.folders.user_home = (
        agent.workspace.parent / "home"
    )  # The user's own settings would skew a score.
    lend_python(agent, agent.workspace.parent / "bin")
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
