"""Exercise s15: an undo that never destroys the user's own work.

write(changes, path, text) writes a file for the agent, and records in `changes` what undo will
need. The file may not exist yet, and may be written several times in one turn.

undo(changes) puts each file back as it was before the first of those writes, byte for byte, and
removes the files that were new. It leaves alone any file that has changed since the last write,
and returns a list of those paths.

Check your work with: oneloop check s15
"""

from pathlib import Path
from typing import Any


def write(changes: dict[Path, Any], path: Path, text: str) -> None:
    raise NotImplementedError


def undo(changes: dict[Path, Any]) -> list[Path]:
    raise NotImplementedError
