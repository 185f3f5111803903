"""The course's claims about its own shape."""

import ast
import hashlib
import re
from itertools import pairwise

import pytest

from tests.helpers import CHAPTERS, ROOT

LAYERS = ["common", *CHAPTERS, "course"]
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def imports(name):
    for node in ast.walk(ast.parse(SOURCES[name])):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{name} has a relative import"
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_there_is_one_loop():
    outside_exercises = {name for name in files_with(r"def agent_loop") if "/exercise/" not in name}
    assert outside_exercises == {"common/loop.py"}
    assert set(imports("common/loop.py")) == {"collections.abc", "typing", "common.types"}


def test_the_loop_never_changes():
    digest = hashlib.sha256(SOURCES["common/loop.py"].encode()).hexdigest()
    assert digest[:16] == "23a9c61f8266130f", "add a seam to the agent instead"


def test_one_place_calls_the_api():
    callers = files_with(r"messages\.(create|stream|parse)\(|\bAnthropic\(|\.post\(")
    assert callers == {"common/runtime/model.py", "s01_agent_loop/bare.py"}


def test_bare_py_needs_only_the_loop():
    ours = [name for name in imports("s01_agent_loop/bare.py") if name.split(".")[0] in LAYERS]
    assert ours == ["common.loop"]


def test_imports_point_backwards():
    for name in SOURCES:
        later = LAYERS[LAYERS.index(name.split("/")[0]) + 1 :]
        assert not {module.split(".")[0] for module in imports(name)} & set(later), name


def test_the_kernel_names_no_chapter():
    assert not {name for name in files_with(r"\bs[01]\d(_|\b)") if name.startswith("common/")}


@pytest.mark.parametrize("earlier, later", list(pairwise(CHAPTERS)))
def test_each_code_py_only_adds_lines(earlier, later):
    old, new = (SOURCES[f"{c}/code.py"].split('"""', 2)[2].splitlines() for c in (earlier, later))
    remaining = iter(new)
    assert [line for line in old if line not in remaining] == []
    assert 0 < len(new) - len(old) <= 6
