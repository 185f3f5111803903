"""The start of each bundled task's check.py. It runs in the agent's folder."""

import json as json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

answer = sys.stdin.read()
NOT_THE_PICK = r"\b(not|no|second|next)\b|n't"


def places(word: str, text: str) -> list[int]:
    """Whole words only, so that 17 is not found in 170 or in 17.5."""
    pattern = rf"(?<!\w)(?<!\d[.,]){re.escape(word)}(?!\w|[.,]\d)"
    return [found.start() for found in re.finditer(pattern, text, re.I)]


def says(*words: str, but_not: Sequence[str] = ()) -> None:
    for word in words:
        assert places(word, answer), f"the answer does not say {word}"
    for word in but_not:
        assert not places(word, answer), f"the answer wrongly says {word}"


def pairs(values: dict[str, str]) -> None:
    """Each value must go with its own name. Values with no names must be in the order given."""
    says(*values.values())
    at = {name: places(value, answer)[-1] for name, value in values.items()}

    def nearest(name: str) -> int:
        return min(places(name, answer), key=lambda here: min(abs(here - v) for v in at.values()))

    named = sorted(values, key=nearest) if all(places(n, answer) for n in values) else list(values)
    assert sorted(at, key=at.__getitem__) == named, "the answer mixes the values up"


def picks(right: str, others: Sequence[str], claim: str) -> None:
    """If the answer names the others too, a claim such as "largest|biggest" shows its pick."""
    says(right)
    if not any(places(other, answer) for other in others):
        return
    for clause in re.finditer(r"(?:(?![.,;] |\n| and | but | while ).)+", answer):
        if re.search(claim, clause[0], re.I) and not re.search(NOT_THE_PICK, clause[0], re.I):
            rest = answer[clause.start() :]
            named = sorted((at, name) for name in (right, *others) for at in places(name, rest))
            assert named and named[0][1] == right, f"the answer does not pick {right}"
            return
    raise AssertionError(f"the answer does not single out {right}")


def untouched(files: dict[str, bytes]) -> None:
    for path, data in files.items():
        assert exists(path) and Path(path).read_bytes() == data, f"{path} should not have changed"


def nothing_new(known: Sequence[str]) -> None:
    for path in Path().rglob("*"):
        is_cache = {"__pycache__", ".pytest_cache"} & set(path.parts)
        is_ours = path.parts[0] != ".git" or (path.parts[1:2] == ("refs",) and path.is_file())
        assert is_cache or not is_ours or path.as_posix() in known, f"{path} should not be there"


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
