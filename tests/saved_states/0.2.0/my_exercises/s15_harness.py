"""A solution to exercise s15."""

from pathlib import Path
from typing import Any


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def write(changes: dict[Path, Any], path: Path, text: str) -> None:
    before = changes[path][0] if path in changes else content_of(path)
    path.write_bytes(text.encode())
    changes[path] = before, content_of(path)


def undo(changes: dict[Path, Any]) -> list[Path]:
    refused = []
    for path, (before, after) in changes.items():
        if content_of(path) != after:
            refused.append(path)
        elif before is None:
            path.unlink()
        else:
            path.write_bytes(before)
    return refused
