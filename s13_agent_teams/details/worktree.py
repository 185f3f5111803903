"""A second checkout of the same repository, on a branch of its own."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from common.agent import Agent
from common.runtime.saved.files import hold
from common.runtime.system.commands import lacking
from common.services.permissions.git_programs import HOOK, programs_named
from common.services.permissions.repositories import Repositories, Repository
from common.services.permissions.settings import Settings
from common.text import clip_line, count
from s13_agent_teams.details.git import GitError, git, is_merged, merge, succeeds, unsettled
from s13_agent_teams.details.leftovers import not_in_git

NEEDS_GIT = (
    "teammates work in git worktrees, so the workspace must be the top folder of a git repository "
    "with a commit. The user can start there, or run: git init && git add -A && git commit"
)
NOT_TRUSTED = (
    "which git may run and the user has not trusted. They can start again and trust it, or take "
    "it out of the config."
)
INHERITED = (
    "It does NOT start from HEAD. It takes up this unmerged work of an earlier teammate of that "
    "name, and a merge would bring it. If you do not want that work, spawn another name."
)


class Worktree:
    def __init__(self, agent: Agent, name: str) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,29}", name):
            raise ValueError(f"{name!r} is no name. Use up to 30 lower-case letters, digits and -.")
        self.agent, self.name, self.project = agent, name, agent.folders.project
        self.folder = agent.folders.store / "worktrees" / name
        self.branch = branch_of(name)
        self.base = f"refs/oneloop/{name}"  # the latest of the user's commits that the branch has
        self.starting_point = "It sees only what has been committed."
        self._lock: IO[bytes] | None = None

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """The block makes the worktree, unless an earlier teammate of this name left its work."""
        if problem := lacking("git"):
            raise RuntimeError(f"teammates work in git worktrees, and {problem}")
        if not (self.project / ".git").exists() or not exists(self.project, "HEAD"):
            raise RuntimeError(NEEDS_GIT)
        self._require_trust()
        if not self._hold():
            raise RuntimeError(f"{self.name} is at work in another program. Choose another name.")
        try:
            commits = self.own_commits() if exists(self.project, self.branch) else []
            self._clear_the_way(from_head=not commits)
            yield
            if left := "\n".join([*self._subjects(commits), self.uncommitted()]).strip():
                self.starting_point = f"{INHERITED}\n{left}"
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

    def is_whole(self) -> bool:
        """git writes the index last. Without one, the next commit would delete every file."""
        index = "rev-parse", "--path-format=absolute", "--git-path", "index"
        is_linked = (self.folder / ".git").is_file() and succeeds(self.folder, *index)
        return is_linked and Path(git(self.folder, *index)).exists()

    def _clear_the_way(self, from_head: bool) -> None:
        if self.is_whole():
            if not from_head or self._holds_work():
                return
            git(self.project, "worktree", "remove", str(self.folder))  # It may be far behind HEAD.
        if self.folder.exists():  # A crash left it half-made, and we cannot tell what is in it.
            (self.folder / ".git").unlink(missing_ok=True)
            if any(self.folder.iterdir()):
                self.folder.rename(self.folder.with_name(f"{self.name}.old-{secrets.token_hex(2)}"))
        if from_head:
            git(self.project, "update-ref", self.base, "HEAD")
            git(self.project, "update-ref", f"refs/heads/{self.branch}", self.base)

    def check_out(self) -> None:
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
        problems, head = [], git(self.project, "rev-parse", "HEAD")
        # If the user has switched to another branch, its commits have no place in this work.
        is_same_line = not exists(self.project, self.base) or is_merged(self.project, self.base)
        for commit in [*([head] if is_same_line else []), *map(branch_of, teammates)]:
            try:
                if commit == head:
                    git(self.project, "update-ref", self.base, head)
                if exists(self.project, commit):
                    merge(self.folder, commit, catching_up=True)
            except GitError as error:
                problems.append(f"First run `git merge {commit}` yourself: {error}")
        return problems

    def own_commits(self) -> list[str]:
        """The branch's commits that teammates made, and that the user's branch does not have."""
        users = "HEAD", "--exclude=oneloop/*", "--branches", "--glob=refs/oneloop"
        return git(self.project, "rev-list", self.branch, "--not", *users, "--").split()

    def commits_to_merge(self) -> list[str]:
        if not exists(self.project, self.branch):
            raise LookupError(f"there is no branch {self.branch}, so there is nothing to merge.")
        self._require_trust()
        own = self.own_commits()
        incoming = git(self.project, "rev-list", f"HEAD..{self.branch}", "--").split()
        if (foreign := [c for c in incoming if c not in own]) and not unsettled(self.project):
            raise GitError(f"nothing was changed, because {self._comes_from(foreign)}")
        return own

    def describe(self, own: list[str], changes: dict[str, bool]) -> str:
        deleted = [name for name, was_deleted in changes.items() if was_deleted]
        said = f"Merged {', '.join(changes)}." if changes else "There was nothing new."
        if deleted:
            said += f" That DELETED {count(len(deleted), 'file')}: {', '.join(deleted)}."
        if len(subjects := self._subjects(own)) > 1:
            said += "\nThe commits:\n" + "\n".join(subjects)
        if left := self.uncommitted():
            said += f" Not committed, so not merged:\n{left}"
        return said

    def _comes_from(self, foreign: list[str]) -> str:
        listed = git(self.project, "branch", "--format=%(refname:short)", "--contains", foreign[0])
        names = [name for name in listed.splitlines() if not name.startswith("oneloop/")]
        source = f"the branch {names[0]}" if names else "a branch that was rewritten or deleted"
        return (
            f"{count(len(foreign), 'commit')} from {source} would come along. The user can switch "
            f"to that branch, or run `git cherry-pick {foreign[0][:12]}..{self.branch}`."
        )

    def _subjects(self, commits: list[str]) -> list[str]:
        options = "--no-walk", "--no-merges", "--no-show-signature", "--format=%h %s"
        return (
            git(self.project, "log", *options, *commits[:50], "--").splitlines() if commits else []
        )

    def uncommitted(self) -> str:
        self._require_trust()
        options = "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"
        return git(self.folder, "status", *options) if self.is_whole() else ""

    def _holds_work(self) -> bool:
        is_merged_in = is_merged(self.project, git(self.folder, "rev-parse", "HEAD"))
        is_elsewhere = (
            git(self.folder, "branch", "--show-current") != self.branch and not is_merged_in
        )
        return is_elsewhere or bool(self.uncommitted() or not_in_git(self.folder))

    def close(self) -> str:
        """Remove the worktree, but only if all that is in it is also in the user's branch."""
        if not self._hold():
            return "It is in use in another program."
        try:
            if not self.is_whole():
                return f"The branch {self.branch} is kept."
            if why := unsettled(self.project):  # What HEAD holds now may be gone in a moment.
                return f"Its work is kept in {self.folder}, on {self.branch}, because {why}"
            commits = self.branch, git(self.folder, "rev-parse", "HEAD")
            if self.uncommitted() or not all(is_merged(self.project, c) for c in commits):
                return f"Work that is not merged is kept in {self.folder}, on {self.branch}."
            if ignored := not_in_git(self.folder):
                names = clip_line(", ".join(ignored), 300)
                return f"Files that git ignores are kept in {self.folder}: {names}"
            git(self.project, "worktree", "remove", str(self.folder))
            git(self.project, "branch", "--delete", self.branch)
            git(self.project, "update-ref", "-d", self.base)
            return "Nothing was left to merge, so the worktree is removed."
        finally:
            self._release()

    def _hold(self) -> bool:
        self._lock = self._lock or hold(
            self.agent.folders.store / "locks" / f"worktree-{self.name}"
        )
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
