"""`oneloop grade`, and what else a class needs."""

import csv
import json
import zipfile

import pytest

from course.exercises.build import BuildExercise
from course.exercises.challenge import own_breaks
from course.exercises.warm_up import WarmUp
from oneloop.chapters import find_chapter
from tests.helpers import need, write
from tests.machine import NO_BASH

S01 = find_chapter("s01")
WARM_UP, BUILD = "my_exercises/s01_agent_loop.py", "my_agent/s01_agent_loop.py"


@pytest.fixture
def grade(oneloop, workspace):
    def grade(*flags):
        before = {path: path.stat().st_mtime_ns for path in workspace.glob("class/**/*")}
        code, out = oneloop("grade", "class", "--json", "m.json", "--csv", "m.csv", *flags)
        assert code == 0, out
        assert before == {path: path.stat().st_mtime_ns for path in workspace.glob("class/**/*")}
        return json.loads((workspace / "m.json").read_text())["students"]

    return grade


def test_each_kind_of_answer_gets_its_mark(grade, workspace):
    right, folder = WarmUp(S01).solution(), workspace / "class"
    write(folder / "Bình" / WARM_UP, "\ufeff# Mine\r\n" + right)
    write(folder / "=slip" / WARM_UP, right.replace('"out_of_steps"', '"tired"'))
    write(folder / "borrows" / BUILD, "from common.loop import agent_loop")
    with zipfile.ZipFile(folder / "zipped.zip", "w") as download:
        download.writestr(BUILD, BuildExercise(S01).solution())
    marks = grade()
    copied, slip = marks["Bình"]["check s01"], marks["=slip"]["check s01"]
    assert (copied["status"], copied["same_as_ours"]) == ("passed", True)
    assert (slip["status"], slip["same_as_ours"]) == ("failed", False) and slip["passed"] > 0
    assert marks["borrows"]["build s01"]["passed"] == 0
    assert marks["zipped"]["build s01"]["status"] == "passed"
    assert marks["zipped"]["check s01"]["status"] == "missing"
    rows = list(csv.reader((workspace / "m.csv").read_text("utf-8-sig").splitlines()))
    assert {row[0] for row in rows if row} == {"student", "'=slip", "Bình", "borrows", "zipped"}


def test_an_early_slip_does_not_hide_the_later_checks(grade, workspace):
    slip = "right = agent_loop\n\ndef agent_loop(*a, **k):\n    import os\n"
    slip += "    if not os.path.exists('seen'):\n        open('seen', 'w').close()\n"
    slip += "        raise ValueError\n    return right(*a, **k)\n"
    write(workspace / "class/a" / WARM_UP, f"{WarmUp(S01).solution()}\n{slip}")
    mark = grade()["a"]["check s01"]
    assert mark["passed"] == mark["total"] - 1


def test_an_answer_that_hangs_as_it_loads_is_stopped(grade, workspace):
    write(workspace / "class/a" / WARM_UP, "import itertools\nsum(itertools.count())")
    assert grade("--seconds", "3")["a"]["check s01"]["status"] == "timeout"


def test_three_hundred_students(grade, workspace):
    for number in range(300):
        write(workspace / f"class/{number}/s01_agent_loop (1).py", WarmUp(S01).solution())
    assert [own["check s01"]["status"] for own in grade().values()] == ["passed"] * 300


def test_build_refuses_an_import_of_our_solution(oneloop, workspace):
    write(workspace / BUILD, "from common.loop import agent_loop")
    code, out = oneloop("build", "s01")
    assert code == 1 and "holds our solution" in out


def test_a_demo_starts_at_a_scene(oneloop):
    need(not NO_BASH, "bash")
    whole, later = (oneloop("run", "s05", "--demo", *more)[1] for more in ([], ["--scene", "2"]))
    assert "# The problem" in whole and "# The problem" not in later and "# The cure" in later
    code, out = oneloop("run", "s05", "--demo", "--scene", "99")
    assert code == 2 and "The cure" in out


def test_a_chapter_has_breaks_of_its_own(oneloop):
    name, title = next(iter(own_breaks(find_chapter("s05")).items()))
    code, out = oneloop("run", "s05", "--demo", "--break", name)
    assert code == 0 and title in out and "✗" in out
    assert name in oneloop("run", "s05", "--demo", "--break", "list")[1]
