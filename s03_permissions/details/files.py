"""What a call needs in order to read or edit one file."""

import os
from pathlib import Path

from common.agent import Agent
from common.services.permissions.protected import (
    is_private,
    is_protected,
    runs_later,
    secret_paths,
)
from common.services.permissions.reading import as_in_project, secret_among
from common.services.permissions.rules import Need
from common.services.permissions.secret import asks_about_secrets
from common.services.permissions.settings import Settings
from s02_tool_use.idea import in_reach, real_path


def file_need(agent: Agent, kind: str, target: str) -> Need:
    written = Path(os.path.abspath(agent.workspace / os.path.expanduser(target)))
    real, doubt, alarm = real_path(agent, target), "", ""
    if kind == "edit" and (is_protected(agent, written) or is_protected(agent, real)):
        alarm = f"{written.name} is part of the settings, the saved state or git's own files."
    if kind == "edit" and (runs_later(agent, written) or runs_later(agent, real)):
        doubt = f"{written.name} tells another program what to run later."
    # An edit counts too, because its error shows the nearest lines.
    if asks_about_secrets(agent) and (secret := secret_among(agent, written, real)):
        alarm = f"{secret.name} usually holds secrets, and what the model reads is sent away."
    inside = in_reach(agent, real, kind)
    harmless = kind == "read" and inside and not is_private(agent, real)
    paths = as_in_project(agent, written), as_in_project(agent, real)
    return Need(kind, (), None, paths, inside, harmless, doubt, alarm)


def is_off_limits(agent: Agent, path: str) -> bool:
    """A word such as /^def/ looks like a path outside the workspace, but it leads nowhere."""
    folder = os.path.dirname(os.path.normpath(path))
    is_real = os.path.lexists(path) or (os.path.isdir(folder) and folder != Path(path).anchor)
    is_real |= path.startswith("/tmp/")  # The sandbox has a /tmp of its own, which we cannot see.
    return is_real and not file_need(agent, "read", path).harmless


def has_guarded_files(agent: Agent) -> bool:
    """Whether the workspace may hold the user's credentials, or a file that a rule covers."""
    paths = [agent.folders.user_home, *secret_paths(agent)]
    inside = any(path.is_relative_to(agent.workspace) and path.exists() for path in paths)
    return inside or agent.shared(Settings).restricts("Read")
