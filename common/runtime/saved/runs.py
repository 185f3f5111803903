"""Is the program that claimed a task still alive? It is, for as long as it holds a lock."""

import secrets
from pathlib import Path
from typing import IO

from common.runtime.saved.files import hold


class Run:
    """This run of the program. A process id would not do, because those are used again."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(8)
        self._lock: IO[bytes] | None = None

    def announce(self, store: Path) -> None:
        self._lock = self._lock or hold(lock_file(store, self.id))

    def end(self, store: Path) -> None:
        if self._lock:
            self._lock.close()
            lock_file(store, self.id).unlink(missing_ok=True)


def is_alive(store: Path, run: str) -> bool:
    """The operating system frees a lock when its holder dies, even by kill -9."""
    if not str(run).isalnum():  # It comes from a file, and is about to name another.
        return False
    if lock := hold(lock_file(store, run)):
        lock.close()
        lock_file(store, run).unlink(missing_ok=True)
    return lock is None


def lock_file(store: Path, run: str) -> Path:
    return store / "locks" / f"run-{run}"
