"""May a mechanism show the model a file that no call has named?"""

import os
from pathlib import Path

from common.agent import Agent
from common.services.permissions.protected import is_secret
from common.services.permissions.rules import Need
from common.services.permissions.secret import holds_secrets
from common.services.permissions.settings import Settings


def may_read(agent: Agent, path: Path) -> bool:
    """Whether the gate has nothing against this particular file."""
    written, real = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    need = Need("read", paths=(as_in_project(agent, written), as_in_project(agent, real)))
    rules = agent.shared(Settings).rules
    objects = any(rule.verdict != "allow" and rule.matches(need) for rule in rules)
    return not (objects or is_secret(agent, real) or secret_among(agent, path, real))


def secret_among(agent: Agent, *paths: Path) -> Path | None:
    return next((path for path in paths if holds_secrets(agent, path) and path.is_file()), None)


def as_in_project(agent: Agent, path: Path) -> Path:
    """A rule about one of the project's files also holds for its copy in a worktree."""
    inside = path.is_relative_to(agent.workspace)
    return agent.folders.project / path.relative_to(agent.workspace) if inside else path
