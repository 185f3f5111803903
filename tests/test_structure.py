"""The course's claims about its own shape."""

import ast
import hashlib
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from graphlib import TopologicalSorter
from itertools import pairwise

import pytest

from tests.helpers import CHAPTERS, ROOT

PICTURE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("## The layers")[1]
# From the top down, each layer as the patterns of its paths.
LAYERS = [
    [f"{path}*" for path in re.findall("`(.+?)`", row.split("|")[2])]
    for row in PICTURE.split("\n\n")[2].splitlines()[2:]
]
EVERYTHING = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for top in ["common", *CHAPTERS, "course", "oneloop", "labs", "benchmarks", "examples"]
    for path in (ROOT / top).rglob("*.py")
}
SOURCES = {n: text for n, text in EVERYTHING.items() if not re.match("labs|bench|examples", n)}


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def test_there_is_one_loop():
    assert files_with(r"def agent_loop") == {"common/loop.py", "course/capstone/solution.py"}


def test_the_loop_never_changes():
    function = SOURCES["common/loop.py"].partition("\n\n\n")[2]
    digest = hashlib.sha256(function.encode()).hexdigest()
    assert digest[:16] == "6df0f1bf4fcecbc9", "add a seam to the agent instead"


def test_only_the_wires_call_an_api():
    callers = files_with(r"messages\.(create|stream|parse)\(|\bAnthropic\(|\.post\(")
    assert callers == {
        *(f"common/runtime/wires/{w}.py" for w in ("messages", "chat")),
        *(f"common/local/{name}.py" for name in ("engine", "template")),
        *(f"{chapter}/bare.py" for chapter in CHAPTERS),
        "course/capstone/solution.py",
    }


def depth(path):
    return next(n for n, paths in enumerate(LAYERS) if any(fnmatchcase(path, p) for p in paths))


def test_no_file_imports_a_layer_above_its_own():
    assert [depth(path) for path in ("course/cli.py", "common/loop.py")] == [0, 7]
    assert [(a, b) for a, b in all_imports() if depth(b) < depth(a)] == []


def test_a_chapter_imports_only_the_pages_of_earlier_chapters():
    for path, imported in all_imports():
        own, other = path.split("/")[0], imported.split("/")[0]
        if own != other and {own, other} <= set(CHAPTERS):
            assert other < own, path
            assert "/details/" not in imported or path.endswith("/code.py"), (path, imported)


def test_the_library_loads_nothing_of_the_course():
    program = """import sys, oneloop, oneloop.testing
with oneloop.open_agent(model=oneloop.testing.scripted("Hi.")) as agent:
    print(agent.run("Hi.").answer, [name for name in sys.modules if name.startswith("course")])"""
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, "-c", program], env=env).strip() == b"Hi. []"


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


FILES = {module_name(path): path for path in EVERYTHING}


def imported_files(path):
    """Even those inside a function or for typing alone: a reader must follow them too."""
    for node in ast.walk(ast.parse(EVERYTHING[path])):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            module = getattr(node, "module", alias.name)
            if file := FILES.get(f"{module}.{alias.name}", FILES.get(module)):
                yield file


def all_imports():
    return [(path, imported) for path in EVERYTHING for imported in imported_files(path)]


def test_there_is_no_import_circle():
    graph = {path: set(imported_files(path)) for path in EVERYTHING}
    assert len(list(TopologicalSorter(graph).static_order())) > 100  # It raises at a circle.


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_idea_is_one_page_with_no_holes(chapter):
    page = SOURCES[f"{chapter}/idea.py"]
    assert len(page.splitlines()) <= 200
    assert not re.search(r"import .*\b(partial|Protocol|ABC)\b|class Details", page)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_chapter_keeps_its_details_in_their_folder(chapter):
    usual = {"__init__.py", "README.md", "bare.py", "code.py", "demo.py", "idea.py"}
    found = {path.name for path in (ROOT / chapter).glob("*.*")}
    beside = {"flow.py", "sandbox.py", "events.py", "rewind.py", "afresh.py"}
    assert usual <= found <= usual | beside
