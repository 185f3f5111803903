"""Files that decide what runs later, and files that hold credentials."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from common.agent import Agent
from common.runtime.config import env_files
from common.services.permissions.rules import folded
from common.services.permissions.settings_files import config_folders, settings_paths

PROTECTED_NAMES = {".git", ".claude", ".mcp.json"}
# A shell, an editor, git or a package manager runs what these say, outside any sandbox.
RUN_LATER = re.compile(
    r"""(^|/)( \.(husky|githooks|vscode|idea|zed|cursor|devcontainer|cargo|yarn|mvn|direnv|circleci)
    | \.github/(workflows|actions) | \.config/git | \.agents | my_agent | \.gitlab-ci\.yml
    | \.(envrc|gitconfig|gitmodules|profile|npmrc|bazelrc|ripgreprc|exrc|nvim\.lua|dir-locals\.el)
    | \.(bash|z)(rc|_?profile|_?login|_?logout|_aliases) | \.zsh(rc|env) | \.devcontainer\.json
    | \.pre-commit-config\.ya?ml | \.?lefthook(-local)?\.ya?ml | \.?mise\.toml | bunfig\.toml
    | \.yarnrc(\.yml)? | \.pnp(mfile)?\.cjs | [^/]*\.(code-workspace|pth) | \.claude\.json
    | (gradle|maven)-wrapper\.properties | \.?venv/(bin|scripts) | node_modules/\.bin )(/|$)""",
    re.X | re.I,
)
CREDENTIALS = [
    *(".aws", ".azure", ".claude.json", ".claude/.credentials.json", ".config/anthropic"),
    *(".config/gcloud", ".config/gh", ".docker", ".git-credentials", ".gnupg", ".kube"),
    *(".netrc", ".npmrc", ".pypirc", ".ssh", ".pgpass", ".my.cnf", ".config/git/credentials"),
    *(".cache/huggingface/token", ".cargo/credentials.toml", ".gem/credentials", ".vault-token"),
    *(".codex", ".gemini", ".password-store", ".local/share/keyrings", ".terraform.d"),
]
# No list of credentials is complete. But programs keep their files in the home folder under these
# names, and so nothing there is read without a question.
PROGRAMS_OWN = re.compile(r"\..*|appdata|library|snap|_netrc")
# The gate compares every word of every command with the secret paths, so those paths are cached.
resolved = cache(Path.resolve)


def is_protected(agent: Agent, path: Path) -> bool:
    """An agent that could edit this could give itself more rights."""
    inside = path.is_relative_to(agent.workspace)
    parts = (path.relative_to(agent.workspace) if inside else path).parts
    if PROTECTED_NAMES & {part.lower() for part in parts}:
        return True
    # Any of these may be a symlink to a file with an innocent name.
    known = [*settings_paths(agent), *(agent.workspace / name for name in PROTECTED_NAMES)]
    return is_secret(agent, path) or any(
        Path(folded(str(path))).is_relative_to(folded(str(p.resolve()))) for p in known
    )


def runs_later(agent: Agent, path: Path) -> bool:
    inside = path.is_relative_to(agent.workspace)
    return inside and bool(RUN_LATER.search(path.relative_to(agent.workspace).as_posix()))


def secret_paths(agent: Agent) -> list[Path]:
    paths = [agent.folders.home, *env_files(agent.folders.home)]
    paths += [folder / ".credentials.json" for folder in config_folders(agent)]
    return [*map(resolved, paths), *credentials_in(agent.folders.user_home)]


@cache
def credentials_in(home: Path) -> list[Path]:
    return [(home / name).resolve() for name in CREDENTIALS]


def private_paths(agent: Agent) -> list[Path]:
    home = resolved(agent.folders.user_home)
    inner = home.iterdir() if home.is_dir() and home.is_relative_to(agent.workspace) else ()
    return secret_paths(agent) + [p for p in inner if is_private(agent, p) and not p.is_symlink()]


def is_secret(agent: Agent, path: Path) -> bool:
    """On some disks .SSH opens .ssh, so names are compared without their case."""
    secrets = {folded(str(secret)) for secret in secret_paths(agent)}
    return any(folded(str(place)) in secrets for place in places_around(agent, path))


def is_private(agent: Agent, path: Path) -> bool:
    """Whether it is a known secret, or anything else that a program keeps in the home folder."""
    home = resolved(agent.folders.user_home)
    in_home = (place.name for place in places_around(agent, path) if place.parent == home)
    return any(PROGRAMS_OWN.fullmatch(name.lower()) for name in in_home) or is_secret(agent, path)


def places_around(agent: Agent, path: Path) -> Iterator[Path]:
    """Up to the workspace, which may itself be in a private folder, as the playground is."""
    allowed = (agent.workspace, *agent.folders.readable)
    return takewhile(lambda place: place not in allowed, (path, *path.parents))
