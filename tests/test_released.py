"""Programs written against a release keep working. The files in released/ never change."""

import importlib
import json
from functools import reduce

import pytest

from common.agent import Agent
from common.released import FINDER
from common.seams import function_of
from tests import surface
from tests.helpers import CHAPTERS, ROOT, need
from tests.machine import WINDOWS

RELEASES = [json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/released/*.json"))]
REMOVED = {"benchmarks.live"}  # No doc showed its names.


def each(part):
    listed = [(name, old) for release in RELEASES for name, old in release[part].items()]
    return [pytest.param(name, old, id=name) for name, old in listed if name not in REMOVED]


def accepts(new, old):
    """Whether every call that fitted the old parameters fits the new ones."""
    if old is None:
        return True
    by_position = [[p.rstrip("=") for p in listed if p[0] != "*"] for listed in (old, new or [])]
    kept = all(p in new or f"{p}=" in new or f"{p.strip('*=')}=" in new for p in old)
    added = [p for p in new or [] if p not in old]
    same_order = by_position[1][: len(by_position[0])] == by_position[0]
    return kept and same_order and all(p.endswith("=") or "..." in p for p in added)


@pytest.mark.parametrize(
    "new, fits",
    [
        (["a", "b="], True),
        (["a=", "b=", "c=", "*d="], True),
        (["a", "b"], False),
        (["a"], False),
        (["b=", "a"], False),
        (["a", "b=", "*c"], False),
        (["x", "b="], False),
    ],
)
def test_a_change_of_parameters_is_judged_as_a_caller_would(new, fits):
    assert accepts(new, ["a", "b="]) == fits


@pytest.mark.parametrize("name, names", each("modules"))
def test_each_module_has_its_names_and_their_arguments(name, names):
    need(not (WINDOWS and name.startswith("benchmarks")), "Linux, as the benchmarks do")
    module = importlib.import_module(name)
    for dotted, old in names.items():
        value = reduce(getattr, dotted.split("."), module)
        assert old is None or accepts(surface.parameters(value), old), dotted


def keeps_flags(new, old):
    for flag, was in old.items():
        assert new[flag]["takes_a_value"] == was["takes_a_value"], flag
        assert set(was["choices"]) <= set(new[flag]["choices"]), flag


@pytest.mark.parametrize("name, old", each("chapters"))
def test_each_chapter_has_its_flags_commands_and_tools(name, old):
    new = surface.chapter(name)
    keeps_flags(new["flags"], old["flags"])
    assert set(old["commands"]) <= set(new["commands"])
    for tool, arguments in old["tools"].items():
        assert accepts(new["tools"][tool], arguments), tool


@pytest.mark.parametrize("name, old", each("oneloop"))
def test_each_oneloop_command_has_its_flags(name, old):
    keeps_flags(surface.commands()[name], old)


def test_an_agent_has_its_fields_and_make_its_targets(agent):
    for release in RELEASES:
        assert [name for name in release["agent"] if not hasattr(agent, name)] == []
        assert set(release["make"]) <= set(surface.make_targets(ROOT))


def test_an_old_name_gives_the_very_module():
    for old, (new, *_) in FINDER.places.items():
        assert importlib.import_module(old) is importlib.import_module(new)


def test_attach_wires_what_code_py_wires():
    def wiring(agent):
        lists = {name: value for name, value in vars(agent).items() if isinstance(value, list)}
        names = {n: [getattr(function_of(x), "__name__", x) for x in v] for n, v in lists.items()}
        return names, set(agent.tools), agent.not_inherited, set(agent.slash_commands)

    importlib.import_module("s02_tool_use.code").build(old := Agent())
    modules = """permissions hooks todo subagents skills spill,compaction memory tasks jobs cron
    team servers harness workflows,command_line goal"""
    for chapter, names in zip(CHAPTERS[2:17], modules.split(), strict=True):
        for name in names.split(","):
            importlib.import_module(f"{chapter}.{name}").attach(old)
        importlib.import_module(f"{chapter}.code").build(new := Agent())
        assert wiring(old) == wiring(new), chapter
