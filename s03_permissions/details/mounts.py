"""What a command in the sandbox sees of the disk, as arguments for bubblewrap."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from common.agent import Agent
from common.runtime.system.commands import Process
from common.runtime.system.git import repository_top
from common.services.permissions.protected import secret_paths
from common.services.permissions.repositories import Repositories, git_folders
from s03_permissions.details.denied import denied_paths, depends_on_folders

Plan = dict[Path, list[str]]  # for each place in the sandbox, the option that mounts it
# Without --cap-drop, a command run by root could undo the mounts.
BWRAP = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
ENV = "/usr/bin/env"  # A full path, because a command may have written to a folder on the PATH.
CACHE = Path("/tmp/.cache")  # The user's own caches are read-only, or a command could poison them.
SETTINGS = [".claude", ".claude/settings.json", ".claude/settings.local.json", ".mcp.json"]
# Each of these can make git run a program later, outside the sandbox.
GIT_FILES = ["config", "config.worktree", "commondir", "gitdir"]
GIT_FOLDERS = ["hooks", "modules", "worktrees"]


class Sandbox:
    def __init__(self) -> None:
        self.temp: Path | None = None  # what commands see as /tmp; None if there is no sandbox
        # --die-with-parent follows the thread that spawned, so that must be one that lasts.
        self.spawner = ThreadPoolExecutor(max_workers=1)
        self.running: list[Process] = []
        self.decoys: dict[Path, Path] = {}  # what commands see in place of a missing .claude
        self.let_out: set[tuple[Agent, str]] = set()  # the calls that the user has let leave it
        self.placeholders: set[Path] = set()
        self.hidden: list[Path] = []  # what commands cannot see, beside the user's secrets

    def hold_the_place(self, workspace: Path) -> None:
        """A mount needs a folder. What the user then saves in it is not taken for a command's."""
        with suppress(OSError):
            (settings := workspace / ".claude").mkdir()
            self.placeholders.add(settings)
            if settings not in self.decoys:
                self.decoys[settings] = Path(tempfile.mkdtemp(prefix="oneloop-settings-"))
            # Without this, `git clean` and `git stash -u` would fail to remove the folder.
            (self.decoys[settings] / ".gitignore").write_text("*")

    def is_busy(self) -> bool:
        return any(process.poll() is None for process in self.running)

    def tidy(self) -> None:
        self.running = [process for process in self.running if process.poll() is None]
        while self.placeholders and not self.running:
            with suppress(OSError):  # It stays if the user has saved something in it.
                self.placeholders.pop().rmdir()


def guarded_paths(agent: Agent) -> list[Path]:
    """What stays read-only among all that a command may write."""
    return [agent.workspace / name for name in SETTINGS] + guarded_in_git(agent)


def guarded_in_git(agent: Agent) -> list[Path]:
    link, found = agent.workspace / ".git", []
    if link.is_file():  # In a worktree or a submodule, .git is a file that names the real one.
        found.append(link)
    if repository := agent.shared(Repositories).get(agent.workspace):
        return [*found, *(repository.own / name for name in GIT_FILES)]
    for git in git_folders(agent.workspace, agent.folders.user_home):
        # An empty folder can have a mount. But git would not remove a worktree that has `modules`.
        for name in [] if (git / "commondir").exists() else GIT_FOLDERS:
            with suppress(OSError):
                (git / name).mkdir(exist_ok=True)
        found += [git / name for name in GIT_FILES + GIT_FOLDERS]
    return found


def mounts(agent: Agent, temp: Path) -> list[str]:
    for name in ".shm", CACHE.name:
        (temp / name).mkdir(exist_ok=True)
    plan: Plan = {
        Path("/"): ["--ro-bind", "/"],
        Path("/dev"): ["--dev"],
        Path("/dev/shm"): ["--bind", str(temp / ".shm")],
        Path("/proc"): ["--proc"],
        Path("/tmp"): ["--bind", str(temp)],
        Path("/run"): ["--tmpfs"],  # Its sockets lead to services that run outside the sandbox.
    }
    hidden = [path for path in secret_paths(agent) + agent.shared(Sandbox).hidden if path.exists()]
    hide(plan, hidden)
    plan[agent.workspace] = ["--bind", str(agent.workspace)]
    covered = [Path("/tmp"), Path("/run"), *hidden]  # All else can be read already.
    repository = agent.shared(Repositories).get(agent.workspace)
    git_paths = [] if repository else git_folders(agent.workspace, agent.folders.user_home)
    # Without the rest of its repository, git would take the files there for deleted.
    top = [repository_top(agent.workspace) or agent.workspace] if git_paths else []
    for path in existing([Path("/etc/resolv.conf"), *agent.folders.readable, *top]):
        if any(map(path.is_relative_to, covered)) and not path.is_relative_to(agent.workspace):
            plan.setdefault(path, ["--ro-bind", str(path)])
    if repository:
        plan[repository.shared] = ["--ro-bind", str(repository.shared)]
        git_paths = [repository.own, *repository.writable]
    for path in git_paths:  # Each gets its own mount, since a mount point cannot be replaced.
        path.mkdir(parents=True, exist_ok=True)  # `git gc` removes a folder of refs.
        plan[path] = ["--bind", str(path)]
    writable = [agent.workspace, *git_paths]
    for path in existing(guarded_paths(agent)):
        if any(map(path.is_relative_to, writable)) and path not in hidden:
            plan[path] = ["--ro-bind", str(path)]
    sandbox, settings = agent.shared(Sandbox), agent.workspace / ".claude"
    if settings in sandbox.placeholders and not any(settings.iterdir()):
        plan[settings] = ["--bind", str(sandbox.decoys[settings])]
    keep_denied_in_place(agent, plan)
    hide_denied(agent, plan, ("deny",))
    return [*as_arguments(plan), "--chdir", str(agent.workspace)]


def as_arguments(plan: Plan) -> list[str]:
    # A later mount covers an earlier one, so the outer folders go first.
    args = [arg for path in sorted(plan) for arg in (*plan[path], str(path))]
    for path, option in plan.items():
        if option[-1] in ("--tmpfs", "--dev"):  # A write there would seem to work, and be lost.
            args += ["--remount-ro", str(path)]
    return args


def hide(plan: Plan, paths: list[Path]) -> None:
    for path in filter(Path.exists, paths):
        plan[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]


def keep_denied_in_place(agent: Agent, plan: Plan) -> None:
    """What the rules deny cannot be edited, or moved to a name that no rule covers."""
    workspace = agent.workspace
    fixed = [path for path in denied_paths(agent, "Edit") if path.is_relative_to(workspace)]
    for path in [*fixed, *denied_paths(agent, "Read")] if depends_on_folders(agent) else []:
        for folder in path.parents:  # A mount point cannot be renamed.
            if folder.is_relative_to(workspace):
                plan.setdefault(folder, ["--bind", str(folder)])
    for path in fixed:
        for inner in [path, *plan]:
            if inner.is_relative_to(path) and plan.get(inner, ["--bind"])[0] == "--bind":
                plan[inner] = ["--ro-bind", str(inner)]


def hide_denied(agent: Agent, plan: Plan, verdicts: tuple[str, ...]) -> None:
    """Hide what the Read rules cover, so that no spelling of a command gets round them."""
    for path in denied_paths(agent, "Read", verdicts):
        for inner in [inner for inner in plan if inner.is_relative_to(path)]:
            del plan[inner]
        # An empty folder would tell git that its files were deleted. A locked one does not.
        locked = [] if agent.workspace.is_relative_to(path) else ["--perms", "000"]
        plan[path] = [*locked, "--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]
    plan.setdefault(agent.workspace, ["--tmpfs"])  # if all of it is denied


def existing(paths: list[Path]) -> list[Path]:
    return [path.resolve() for path in paths if path.exists()]
