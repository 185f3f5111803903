import importlib

import pytest

from common.runtime.display.terminal import Terminal
from common.runtime.saved.finding import saved
from course.demos.breaks import BREAKS
from course.demos.demo import DemoStopped, staged
from course.main import run as run_chapter
from course.trace import read_trace
from tests.helpers import CHAPTERS


def wiring(chapter):
    return importlib.import_module(f"{chapter}.code").build


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_demo_passes_its_own_checks_while_stepping(chapter, capsys):
    assert run_chapter(wiring(chapter), ["--demo", "--step"]) == 0
    out = capsys.readouterr().out
    assert "✓" in out and "about to run" in out


@pytest.mark.parametrize("chapter", CHAPTERS)
@pytest.mark.slow
def test_each_demo_has_its_effects_on_the_last_chapters_wiring(chapter, home):
    with staged(wiring(CHAPTERS[-1]), [], Terminal(), home) as demo:
        demo.other_answers = "yes"
        importlib.import_module(f"{chapter}.demo").play(demo)
        assert (demo.api.unplayed(), demo.api.rejections) == (0, [])


@pytest.mark.parametrize("name", BREAKS)
def test_each_break_has_its_consequence_on_the_last_chapter(name, capsys):
    assert run_chapter(wiring(CHAPTERS[-1]), ["--demo", "--break", name]) == 0
    assert "✓" in capsys.readouterr().out


def test_the_trace_of_a_break_shows_the_mistake_and_the_refusal(home):
    run_chapter(wiring(CHAPTERS[0]), ["--demo", "--break", "wrong-id"])
    *_, results, end = read_trace(saved(home)[0])["frames"]
    assert results["messages"][0]["content"][0]["tool_use_id"] == "call_1"
    assert "400" in end["problem"]


def test_a_demo_fails_when_its_mechanism_is_missing(home):
    with staged(wiring(CHAPTERS[0]), [], Terminal(), home) as demo, pytest.raises(DemoStopped):
        importlib.import_module("s02_tool_use.demo").play(demo)
