"""Our agent passes every stage, and each stage catches a mistake of its own kind."""

import pytest

from course.capstone.command import SOLUTION, try_stage
from course.capstone.stages import STAGES
from course.exercises.challenge import plant
from tests.helpers import need, write
from tests.machine import HAS_SOCKETS, NO_BASH

MISTAKES = [
    (1, "print(pursue(options.prompt))", "pursue(options.prompt); print('Hello.')"),
    (2, "stderr=output", "stderr=subprocess.DEVNULL"),
    (3, "for call in calls]})", "for call in calls[:1]]})"),
    (4, "range(options.max_steps)", "range(options.max_steps + 1)"),
    (5, "(WORKSPACE / path).resolve()", "Path(os.path.abspath(path))"),
    (6, 'in ("y", "yes")', '!= "n"'),
    (7, "max_retries=5", "max_retries=0"),
    (8, "[task, so_far]", "[so_far]"),
    (9, "[from_user(prompt)], CHILD_TOOLS", "[from_user(prompt)], TOOLS"),
    (10, "It said:\\n{evidence}", ""),
]


@pytest.fixture(autouse=True)
def programs():
    need(HAS_SOCKETS and not NO_BASH, "bash and sockets")


@pytest.mark.answers
@pytest.mark.parametrize("stage", range(1, len(STAGES) + 1))
def test_our_agent_passes(stage):
    assert try_stage(stage, SOLUTION) == ""


@pytest.mark.answers
@pytest.mark.parametrize("stage, right, wrong", MISTAKES)
def test_a_mistake_fails_its_stage(stage, right, wrong, workspace):
    file = write(workspace / "agent.py", plant(SOLUTION.read_text(), [right, wrong]))
    assert "Expected:" in try_stage(stage, file)


def test_the_first_run_hands_out_an_empty_file_and_a_brief(oneloop, workspace):
    code, out = oneloop("capstone")
    assert code == 1 and "✗ 1/10 One request" in out and "MODEL_ID" in out
    assert (workspace / "my_capstone/agent.py").read_text() == ""


def test_the_course_cannot_be_imported(oneloop, workspace):
    code, out = oneloop("capstone", str(write(workspace / "a.py", "import common.loop")))
    assert code == 1 and "imports common.loop" in out
