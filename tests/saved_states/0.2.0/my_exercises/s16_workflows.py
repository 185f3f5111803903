"""A solution to exercise s16."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any


def step(file: Path, name: str, work: Callable[[], Any]) -> Any:
    data = file.read_bytes() if file.exists() else b""
    whole = data[: data.rfind(b"\n") + 1]  # What follows the last line break was cut short.
    finished = dict(json.loads(line) for line in whole.splitlines())
    if name in finished:
        return finished[name]

    result = work()  # Recorded afterwards, so a step that dies is run again.
    with file.open("ab") as journal:
        journal.truncate(len(whole))
        journal.write(json.dumps([name, result]).encode() + b"\n")
    return result
