"""The program is killed at many points, and the user's files are checked afterwards.

A child process does the work, and gets SIGKILL at the nth thing that it does to the outside world.
"""

import os
import random
import signal
from contextlib import suppress
from functools import partial
from itertools import count
from sys import addaudithook

import pytest

from common.start.prompts import respond
from common.tools import dispatch
from oneloop.offline.script import call
from s13_agent_teams.details.git import git
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import merge_back, open_worktree
from s15_harness.code import build as s15
from tests.helpers import FREE, commit, write
from tests.machine import posix

pytestmark = [posix, pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork")]
EVENTS = ("open", "os.rename", "os.remove", "os.chmod", "os.truncate", "subprocess.Popen")
POINTS = int(os.environ.get("SEEDS", 20))


@pytest.fixture
def build():
    return s15


def killed(work, point, events=EVENTS):
    """Returns whether the work was still under way at that point."""
    if not (pid := os.fork()):
        numbers = count()

        def audit(event, args):
            if event in events and next(numbers) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        addaudithook(audit)
        with suppress(BaseException):
            work()
            os._exit(0)
        os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


@pytest.mark.parametrize("hard_link", [False, True])
def test_a_file_is_old_or_new_and_never_in_between(start, workspace, hard_link):
    agent, old, new = start(*FREE), "old\n" * 500, "new\n" * 900
    file = write(workspace / "f", old)
    if hard_link:
        os.link(file, workspace / "link")

    def replace_and_undo():
        for block in call("read_file", path="f"), call("write_file", path="f", content=new):
            assert not dispatch(agent, block | {"id": "1"}).get("is_error")
        respond(agent, "/undo")

    replace_and_undo()  # This loads the modules, so that the points are all in our own work.
    seen = set()
    for point in count():
        write(file, old)
        was_killed = killed(replace_and_undo, point)
        seen.add(file.read_text())
        if not was_killed:
            break
    assert seen == {old, new} and point > 20


def life(agent, name):
    tree = Worktree(agent, "ann")
    folder = open_worktree(tree)
    git(folder, "add", "-A")  # A model commits whatever it finds.
    commit(folder, name, name)
    tree.catch_up([])
    merge_back(tree)
    return tree.close()


def test_a_teammates_crash_costs_the_user_nothing(start, repository, workspace):
    agent, chance, deaths = start(*FREE), random.Random(23), 0
    write(workspace / "draft", "not committed")
    expected = {"a": "first", "draft": "not committed"}
    # The early points are all tried, because the worktree is being made then.
    for point in [*range(4, 18), *chance.sample(range(18, 100), POINTS)]:
        deaths += killed(partial(life, agent, f"first-{point}"), point, ["subprocess.Popen"])
        assert "removed" in life(agent, name := f"second-{point}"), point
        expected[name] = name
        assert {name: (workspace / name).read_text() for name in expected} == expected, point
    assert deaths > POINTS
