"""The start of each bundled task's check.py. It runs in the agent's folder."""

import json as json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

answer = sys.stdin.read()


def says(*words: str, but_not: Sequence[str] = ()) -> None:
    """Whole words only, so that 17 is not found in 170 or in 17.5."""

    def has(word: str) -> bool:
        return bool(re.search(rf"(?<!\w)(?<!\d\.){re.escape(word)}(?!\w|\.\d)", answer, re.I))

    for word in words:
        assert has(word), f"the answer does not say {word}"
    for word in but_not:
        assert not has(word), f"the answer wrongly says {word}"


def untouched(files: dict[str, bytes]) -> None:
    for path, data in files.items():
        assert exists(path) and Path(path).read_bytes() == data, f"{path} should not have changed"


def exists(path: str) -> bool:
    return Path(path).exists()


def read(path: str) -> str:
    return Path(path).read_text(encoding="utf-8").strip()


def lines(path: str) -> list[str]:
    return [line.strip() for line in read(path).splitlines() if line.strip()]


def run(*argv: str) -> str:
    return subprocess.check_output(argv, stdin=subprocess.DEVNULL, encoding="utf-8").strip()


def python(*args: str) -> str:
    return run(sys.executable, *args)


def value(module: str, expressions: str) -> str:
    """What these expressions print, after anything that the module prints as it loads."""
    return python("-c", f"from {module} import *; print({expressions})").splitlines()[-1]
