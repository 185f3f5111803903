"""Where git keeps a workspace's commits. A command in the sandbox must be able to write there."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common.runtime.system.git import ask_git, repository_top


@dataclass(frozen=True)
class Repository:
    """Where a worktree keeps its commits, which is outside itself."""

    shared: Path  # the project's .git, which commands may read
    own: Path  # the worktree's folder in it
    writable: list[Path]


class Repositories(dict[Path, Repository]):
    """For each worktree that we made, by its folder. It gets less than the user's own would."""


def git_folders(workspace: Path, user_home: Path) -> list[Path]:
    """Git's folders for the repository around the workspace, and for its submodules."""
    top = repository_top(workspace)
    if not top or (top != workspace and user_home.is_relative_to(top)):  # It is not a project's.
        return []
    git = top / ".git"
    if git.is_symlink():  # It may lead to any repository.
        return [git.resolve()] if git.resolve().is_relative_to(workspace) and git.is_dir() else []
    own = [git] if git.is_dir() else linked_folders(top)
    return [folder for each in own for folder in (each, *submodule_folders(each / "modules"))]


def linked_folders(top: Path) -> list[Path]:
    """A command could write a .git file that names any repository, so that must point back."""
    places = "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir"
    folders = [Path(line).resolve() for line in ask_git(top, *places).splitlines()]
    if not folders:
        return []
    shared, own = folders
    if own != shared:  # This is a worktree.
        back = (own / "gitdir").read_text(encoding="utf-8") if (own / "gitdir").is_file() else ""
        points_back = (own / back.strip()).resolve() == top / ".git"
        return folders if points_back and own.parent == shared / "worktrees" else []
    back = ask_git(top, "config", "--local", "core.worktree")
    return [own] if (own / back.strip()).resolve() == top else []


def submodule_folders(folder: Path) -> Iterator[Path]:
    """A submodule's name may hold slashes, and it may have submodules of its own."""
    for inner in folder.iterdir() if folder.is_dir() and not folder.is_symlink() else ():
        if (inner / "HEAD").is_file() and not inner.is_symlink():
            yield inner
            yield from submodule_folders(inner / "modules")
        else:
            yield from submodule_folders(inner)
