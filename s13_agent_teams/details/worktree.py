"""A second checkout of the same repository, on a branch of its own."""

import re
from pathlib import Path
from sqlite3 import Connection

from common.agent import Agent
from common.runtime.saved.database import hold
from common.runtime.system.commands import lacking
from s03_permissions.details.git_programs import HOOK, programs_named
from s03_permissions.details.mounts import Repositories, Repository
from s03_permissions.details.settings import Settings
from s13_agent_teams.details.git import GitError, git, is_merged, merge, succeeds, unsettled

NEEDS_GIT = (
    "teammates work in git worktrees, so the workspace must be the top folder of a git repository "
    "with a commit. The user can start there, or run: git init && git add -A && git commit"
)
NOT_TRUSTED = (
    "which git may run and the user has not trusted. They can start again and trust it, or take "
    "it out of the config."
)


class Worktree:
    def __init__(self, agent: Agent, name: str) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,29}", name):
            raise ValueError(f"{name!r} is no name. Use up to 30 lower-case letters, digits and -.")
        self.agent, self.name, self.project = agent, name, agent.project
        self.folder = agent.store / "worktrees" / name
        self.branch = branch_of(name)
        self._lock: Connection | None = None

    def open(self) -> Path:
        """Make the worktree, or take up the one that an earlier teammate of this name left."""
        if problem := lacking("git"):
            raise RuntimeError(f"teammates work in git worktrees, and {problem}")
        if not (self.project / ".git").exists() or not exists(self.project, "HEAD"):
            raise RuntimeError(NEEDS_GIT)
        self._require_trust()
        if not self._hold():
            raise RuntimeError(f"{self.name} is at work in another program. Choose another name.")
        try:
            if not self.folder.exists():
                self._create()
        except GitError:
            self._release()
            raise
        own, shared = (
            Path(git(self.folder, "rev-parse", "--path-format=absolute", option)).resolve()
            for option in ("--git-dir", "--git-common-dir")
        )
        # All that a commit needs, and no way to move another branch or to plant a hook.
        refs = Path("refs/heads", self.branch).parent
        writable = [shared / "objects", shared / refs, shared / "logs" / refs]
        self.agent.shared(Repositories)[self.folder] = Repository(shared, own, writable)
        return self.folder

    def _create(self) -> None:
        start = [self.branch] if exists(self.project, self.branch) else ["-b", self.branch]
        # --force, in case the user has deleted the folder and git still lists it.
        git(self.project, "worktree", "add", "--force", "--no-checkout", str(self.folder), *start)
        try:
            self._require_trust()  # Again, because some config may apply to this branch alone.
            git(self.folder, "reset", "--hard", "--no-recurse-submodules")
        except GitError:
            git(self.project, "worktree", "remove", "--force", str(self.folder))
            raise

    def _require_trust(self) -> None:
        """A checkout, a merge and even a status run the programs that git's config names."""
        trusted = self.agent.shared(Settings).git_programs
        for program in programs_named(self.project) + programs_named(self.folder):
            switched_off = program.startswith("core.fsmonitor =") or is_hook(program)
            if program not in trusted and not switched_off:
                raise GitError(f"the repository's config has {program}, {NOT_TRUSTED}")

    def catch_up(self, teammates: list[str]) -> list[str]:
        """Merge in the user's branch and those teammates'. Returns what could not be merged."""
        try:
            self._require_trust()
        except GitError as error:
            return [f"Nothing was merged in for this task: {error}"]
        problems = []
        for commit in git(self.project, "rev-parse", "HEAD"), *map(branch_of, teammates):
            try:
                if exists(self.project, commit):
                    merge(self.folder, commit, catching_up=True)
            except GitError as error:
                problems.append(f"First run `git merge {commit}` yourself: {error}")
        return problems

    def merge_back(self) -> str:
        if not exists(self.project, self.branch):
            raise LookupError(f"there is no branch {self.branch}, so there is nothing to merge.")
        self._require_trust()
        files = merge(self.project, self.branch)
        left = (
            f" Not committed, so not merged:\n{changes}" if (changes := self.uncommitted()) else ""
        )
        return (f"Merged {', '.join(files)}." if files else "There was nothing new.") + left

    def uncommitted(self) -> str:
        self._require_trust()
        options = "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"
        return git(self.folder, "status", *options) if self.folder.exists() else ""

    def close(self) -> str:
        """Remove the worktree, but only if all that is in it is also in the user's branch."""
        if not self._hold():
            return "It is in use in another program."
        try:
            if not self.folder.exists():
                return f"The branch {self.branch} is kept."
            if why := unsettled(self.project):  # What HEAD holds now may be gone in a moment.
                return f"Its work is kept in {self.folder}, on {self.branch}, because {why}"
            commits = self.branch, git(self.folder, "rev-parse", "HEAD")
            if self.uncommitted() or not all(is_merged(self.project, c) for c in commits):
                return f"Work that is not merged is kept in {self.folder}, on {self.branch}."
            git(self.project, "worktree", "remove", str(self.folder))
            git(self.project, "branch", "--delete", self.branch)
            return "Nothing was left to merge, so the worktree is removed."
        finally:
            self._release()

    def _hold(self) -> bool:
        self._lock = self._lock or hold(self.agent.store / "locks" / f"worktree-{self.name}")
        return self._lock is not None

    def _release(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None


def is_hook(program: str) -> bool:
    return " = " not in program and program.endswith(Path(HOOK).name)


def branch_of(name: str) -> str:
    return f"oneloop/{name}/work"  # A folder of its own, because the sandbox grants folders.


def exists(folder: Path, commit: str) -> bool:
    return succeeds(folder, "rev-parse", "--verify", f"{commit}^{{commit}}")
