"""On Linux, the system tells us in which folders something has changed, so we list only those."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

# On any other disk, as on a network, another machine can change a file and we would not be told.
LOCAL_DISKS = {"btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


class Watch:
    def __init__(self, root: Path) -> None:
        self.root, self.folders = root, dict[int, str]()
        self.events: Any = None  # If we cannot watch, each folder is always listed again.
        if sys.platform == "linux":
            with suppress(OSError, ImportError):
                from inotify_simple import INotify, flags

                self.overflow = flags.Q_OVERFLOW
                self.mask = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
                self.mask |= flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
                self.events = INotify() if is_local(root) else None

    def add(self, folder: str) -> None:
        try:
            if self.events:
                self.folders[self.events.add_watch(self.root / folder, self.mask)] = folder
        except OSError:  # A user may watch only so many folders.
            self.close()

    def changed(self) -> set[str] | None:
        """The folders that have had a change since the last call. None if we cannot tell."""
        if not self.events or not self.folders:
            return None
        events = self.events.read(timeout=0)
        if any(event.mask & self.overflow for event in events):
            return None
        return {self.folders[event.wd] for event in events if event.wd in self.folders}

    def close(self) -> None:
        if self.events:
            self.events.close()
        self.events = None

    __del__ = close


def is_local(root: Path) -> bool:
    mounts = re.findall(r"(?m)^\S+ (\S+) (\S+)", os.fsdecode(Path("/proc/mounts").read_bytes()))
    kinds = {Path(place.replace("\\040", " ")): kind for place, kind in mounts}
    own = next((kinds[place] for place in (root, *root.parents) if place in kinds), "")
    return {own, *(kinds[place] for place in kinds if place.is_relative_to(root))} <= LOCAL_DISKS
