"""The tasks of a file in HumanEvalPack's format. Each is a function with a bug, and its test."""

import json
import re
from pathlib import Path

from common.types import SetupError

MAX_BYTES = 50_000_000
FIELDS = "task_id", "prompt", "buggy_solution", "test", "entry_point"
INSTRUCTION = (
    "The function {entry_point} in solution.py has a bug, so `python3 test_solution.py` fails. "
    "Fix the function."
)
# A bug may be a loop that never ends, which must count as a failure and not as a broken task.
TIME_LIMIT = """import faulthandler, os
print("the test did not reach its end within 10 s", flush=True)  # shown if nothing else is said
faulthandler.dump_traceback_later(10, exit=True, file=open(os.devnull, "w"))
"""


def unpack(file: Path, scratch: Path) -> list[Path]:
    """Returns the tasks' folders."""
    if file.stat().st_size > MAX_BYTES:
        raise SetupError(f"{file} is over {MAX_BYTES:,} bytes. Is it a HumanEvalPack file?")
    folders: list[Path] = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if line.strip():
            task = parse(line, f"{file}, line {number}")
            folders.append(scratch / re.sub(r"[^\w-]", "-", task["task_id"])[:100])
            if folders[-1].exists():
                raise SetupError(f"{file} has the task {task['task_id']} twice. Take one out.")
            write_task(task, folders[-1])
    if not folders:
        raise SetupError(f"{file} holds no task. Download HumanEvalPack's file for Python again.")
    return folders


def parse(line: bytes, where: str) -> dict[str, str]:
    try:
        task = json.loads(line)
    except (ValueError, RecursionError):
        task = None
    if not isinstance(task, dict) or not all(isinstance(task.get(key), str) for key in FIELDS):
        cure = f"Each line must be a JSON object with {', '.join(FIELDS)}, as in HumanEvalPack."
        raise SetupError(f"Cannot read {where}. {cure}")
    if not re.search(r"(?m)^def check\(", task["test"]):
        raise SetupError(f"The test in {where} has no `def check`. Use the file for Python.")
    return task


def write_task(task: dict[str, str], folder: Path) -> None:
    test = f"from solution import *\n\n\n{task['test'].strip()}\n"
    if not re.search(r"(?m)^check\(", test):
        test += f"\n\ncheck({task['entry_point']})\n"
    (folder / "files").mkdir(parents=True)
    for name, text in {
        "instruction.md": INSTRUCTION.format_map(task),
        "files/solution.py": task["prompt"] + task["buggy_solution"],
        "files/test_solution.py": test,
        "check.py": TIME_LIMIT + test,  # It has its own copy, so a changed test gains nothing.
    }.items():
        (folder / name).write_bytes(text.encode(errors="replace"))
