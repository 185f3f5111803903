"""What has changed in a folder? Undo, a goal and the local model's notes all ask this file.

A snapshot holds a stamp for each file, link and folder. Whatever the project ignores is marked,
and an ignored folder is not entered. Between two snapshots, a changed path has a different stamp.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from common.agent import Agent
from common.runtime.system.ignored import Ignored
from common.runtime.system.watching import Watch

MAX_PATHS = 200_000


class Stamp(NamedTuple):
    mode: int
    size: int
    times: tuple[int, int]  # when its content changed, and when anything about it changed
    inode: int
    ignored: bool

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


Snapshot = dict[str, Stamp]  # by the path from the folder, with forward slashes


class TooManyFiles(OSError):
    pass


def snapshot(agent: Agent, folder: Path | None = None) -> Snapshot:
    """Of the workspace, unless another folder is given."""
    root, trees = folder or agent.workspace, agent.shared(Trees)
    with trees.lock:
        if root not in trees:
            trees[root] = Tree(root, agent.folders.home, agent.folders.user_home)
        return trees[root].snapshot()


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    changed = [name for name, stamp in after.items() if before.get(name) != stamp]
    return changed + [name for name in before if name not in after]


def stamp_of(about: os.stat_result, ignored: bool) -> Stamp:
    if stat.S_ISDIR(about.st_mode):  # A folder's times only say that its list of files has changed.
        return Stamp(about.st_mode, 0, (0, 0), about.st_ino, ignored)
    times = about.st_mtime_ns, about.st_ctime_ns
    return Stamp(about.st_mode, about.st_size, times, about.st_ino, ignored)


class Tree:
    """One folder's latest snapshot. A folder's name here ends in a slash, and the root's is ""."""

    def __init__(self, root: Path, state: Path, user_home: Path) -> None:
        self.root, self.start = root, root.as_posix().removesuffix("/") + "/"
        self.state, self.user_home = state.as_posix(), f"{user_home.as_posix()}/"
        self.watch, self.ignored = Watch(root), Ignored(root)
        self.stamps: Snapshot = {}
        self.listed: dict[str, Snapshot] = {}  # the same stamps, by their folder
        self.rules: dict[str, Stamp | None] = {}  # each folder's .gitignore, when we read it

    def snapshot(self) -> Snapshot:
        if len(self.stamps) <= MAX_PATHS and not self.update(self.watch.changed()):
            self.ignored, self.rules = Ignored(self.root), {}
            self.update(None)
        if len(self.stamps) > MAX_PATHS:
            self.watch.close()
            raise TooManyFiles(
                f"{self.root} holds over {MAX_PATHS:,} files. Work in a smaller one."
            )
        return dict(self.stamps)

    def update(self, changed: set[str] | None) -> bool:
        """List these folders again, or all of them. Returns False if a .gitignore has changed."""
        if changed is None:
            self.stamps, self.listed, changed = {}, {"": {}}, {""}
        rules_hold = True
        for first in sorted(changed):  # A parent comes first, because it may have lost the folder.
            waiting = [first] if first in self.listed else []
            while waiting and len(self.stamps) <= MAX_PATHS:
                waiting += self.list_again(folder := waiting.pop())
                rules = self.stamps.get(f"{folder}.gitignore")
                rules_hold &= self.rules.setdefault(folder, rules) == rules
        return rules_hold

    def list_again(self, folder: str) -> list[str]:
        """Returns the new folders in it."""
        self.watch.add(folder)  # This comes first, so that no change falls between the two.
        found: Snapshot = {}
        with suppress(OSError), os.scandir(self.start + folder) as entries:
            for entry in entries:
                try:
                    about = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                ignored = self.ignores(folder, entry.name, about)
                found[folder + entry.name] = stamp_of(about, ignored)
        found.pop(f"{folder}__pycache__", None)
        for name, stamp in self.listed.get(folder, {}).items():
            if found.get(name) != stamp:
                self.drop(name)
        self.listed[folder] = found
        self.stamps |= found
        inner = (f"{name}/" for name, each in found.items() if each.is_folder and not each.ignored)
        return [name for name in inner if name not in self.listed]

    def ignores(self, folder: str, name: str, about: os.stat_result) -> bool:
        """So are our own saved state, and the files that programs keep in the home folder."""
        place = self.start + folder
        is_private = place == self.user_home and (name[0] == "." or name in ("AppData", "Library"))
        if is_private or place + name == self.state:
            return True
        return self.ignored.ignores(place + name, stat.S_ISDIR(about.st_mode))

    def drop(self, name: str) -> None:
        del self.stamps[name]
        for inner in self.listed.pop(f"{name}/", {}):
            self.drop(inner)


class Trees(dict[Path, Tree]):
    def __init__(self) -> None:
        self.lock = Lock()
