"""A solution to exercise s15."""

from pathlib import Path
from typing import Any


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def write(journal: dict[Path, Any], path: Path, text: str) -> None:
    before = journal[path][0] if path in journal else content_of(path)
    path.write_bytes(text.encode())
    journal[path] = before, content_of(path)


def undo(journal: dict[Path, Any]) -> list[Path]:
    refused = []
    for path, (before, after) in journal.items():
        if content_of(path) != after:
            refused.append(path)
        elif before is None:
            path.unlink()
        else:
            path.write_bytes(before)
    return refused
