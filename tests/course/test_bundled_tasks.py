"""Each bundled check passes right answers and fails wrong ones, even those that come close."""

import subprocess
import sys

import pytest

from course.evaluation import bundled
from tests.helpers import need
from tests.machine import NO_BASH, NO_GIT

KINDS = "casual", "big", "several", "language", "look", "talk"


@pytest.mark.answers
@pytest.mark.parametrize("name", bundled.tables())
def test_each_check_is_right_about_near_misses_both_ways(name, tmp_path):
    need(not NO_BASH and not NO_GIT, "bash and git")
    table, task = bundled.tables()[name], bundled.unpack(name, tmp_path / "task")
    assert table["right"] and table["wrong"]
    scripts = dict.fromkeys([table["solution"], *table["right"]], 0) | dict.fromkeys(
        table["wrong"], 1
    )
    for number, (script, code) in enumerate(scripts.items()):
        folder = tmp_path / str(number)
        subprocess.run(["cp", "-a", task / "files", folder], check=True)
        answer = bundled.bash(script, folder).encode()
        argv = [sys.executable, "-B", task / "check.py"]
        done = subprocess.run(argv, cwd=folder, input=answer, capture_output=True)
        assert done.returncode == code, (script, done.stderr.decode()[-300:])


@pytest.mark.parametrize("half", bundled.HALVES)
def test_each_half_has_each_kind_of_request(half):
    tasks = bundled.read(half)
    of_kind = {kind: [t for n, t in tasks.items() if n.startswith(f"{kind}-")] for kind in KINDS}
    assert all(len(found) >= 3 for found in of_kind.values())
    assert all(task["only_looks"] for task in of_kind["look"] + of_kind["talk"])
    assert all(len(task["files"]) >= 10 for task in of_kind["big"])
