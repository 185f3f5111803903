"""The course's claims about its own shape."""

import ast
import hashlib
import re
from graphlib import TopologicalSorter
from itertools import pairwise

import pytest

from tests.helpers import CHAPTERS, ROOT

LAYERS = ["common", *CHAPTERS, "course", "oneloop"]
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
    assert outside_exercises == {"common/loop.py", "course/capstone/solution.py"}
    assert set(imports("common/loop.py")) == {"collections.abc", "typing", "common.types"}


def test_the_loop_never_changes():
    digest = hashlib.sha256(SOURCES["common/loop.py"].encode()).hexdigest()
    assert digest[:16] == "23a9c61f8266130f", "add a seam to the agent instead"


def test_only_the_wires_call_an_api():
    callers = files_with(r"messages\.(create|stream|parse)\(|\bAnthropic\(|\.post\(")
    assert callers == {
        *(f"common/runtime/wires/{w}.py" for w in ("messages", "chat")),
        *(f"common/runtime/local/{name}.py" for name in ("engine", "template")),
        "s01_agent_loop/bare.py",
        "course/capstone/solution.py",
    }


def test_bare_py_needs_only_the_loop():
    ours = [name for name in imports("s01_agent_loop/bare.py") if name.split(".")[0] in LAYERS]
    assert ours == ["common.loop"]


def test_imports_point_backwards():
    """A chapter's code.py, demo and exercises use the course's machinery. Its idea does not."""
    for name in SOURCES:
        later = set(LAYERS[LAYERS.index(name.split("/")[0]) + 1 :])
        if re.search(r"^s\d\d_\w+/(code\.py|demo\.py|exercise/)", name):
            later.remove("course")
        assert not {module.split(".")[0] for module in imports(name)} & later, name


def test_the_kernel_is_built_in_layers():
    layers = """types|text|marks|seams|inbox|installed|loop ports system formats saved wires client
    flags|tools|repeats agent|waiting|changes display|local start"""

    def layer(module):
        name = module.removeprefix("common.").removeprefix("runtime.").split(".")[0]
        return next((n for n, names in enumerate(layers.split()) if name in names.split("|")), 0)

    for path in (path for path in SOURCES if path.startswith("common/")):
        ours = [module for module in imported_modules(path) if module.startswith("common.")]
        assert [module for module in ours if layer(module) > layer(module_name(path))] == [], path


def test_wrappers_are_attached_where_a_diff_shows_them():
    attaching = files_with(r"\.around_(tool|model|turn)(\.append|\.insert| \+?=|\[)")
    assert {name for name in attaching if "/details/" in name} == {
        "s03_permissions/details/permissions.py"  # `attach`, for an agent with no code.py
    }


def test_the_kernel_names_no_chapter():
    assert not {name for name in files_with(r"\bs[01]\d(_|\b)") if name.startswith("common/")}


@pytest.mark.parametrize("earlier, later", list(pairwise(CHAPTERS)))
def test_each_code_py_only_adds_lines(earlier, later):
    old, new = (SOURCES[f"{c}/code.py"].split('"""', 2)[2].splitlines() for c in (earlier, later))
    remaining = iter(new)
    assert [line for line in old if line not in remaining] == []
    assert 0 < len(new) - len(old) <= 15


def module_name(path):
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def imported_modules(path):
    """Even those inside a function or for typing alone: a reader must follow them too."""
    known = set(map(module_name, SOURCES))
    for node in ast.walk(ast.parse(SOURCES[path])):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole in known else node.module


def test_there_is_no_import_circle():
    graph = {module_name(path): set(imported_modules(path)) for path in SOURCES}
    assert len(list(TopologicalSorter(graph).static_order())) > 100  # It raises at a circle.


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_idea_is_one_page_with_no_holes(chapter):
    page = SOURCES[f"{chapter}/idea.py"]
    assert len(page.splitlines()) <= 200
    assert not re.search(r"import .*\b(partial|Protocol|ABC)\b|class Details", page)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_chapter_keeps_its_details_in_their_folder(chapter):
    usual = {"__init__.py", "README.md", "code.py", "demo.py", "idea.py"}
    found = {path.name for path in (ROOT / chapter).glob("*.*")}
    assert usual <= found <= usual | {"bare.py", "flow.py"}
