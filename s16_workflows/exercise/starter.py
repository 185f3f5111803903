"""Exercise s16: a journal of about 20 lines, which is the heart of a workflow engine.

step(file, name, work) returns the result of work(), which is any JSON value. It records that
result in `file`, under `name`. If the file has a result for that name already, it returns that
and does not call work. Keep nothing in memory: the next call may come from a new process.

Append one line of JSON for each finished step. The file may not exist yet, and a crash may have
left half a line at its end.

Check your work with: oneloop check s16
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any


def step(file: Path, name: str, work: Callable[[], Any]) -> Any:
    raise NotImplementedError
