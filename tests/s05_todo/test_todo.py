import pytest

from common.text import text_of
from oneloop.offline.script import call
from s05_todo.code import build as s05
from s05_todo.idea import PATIENCE, REMINDER, plan
from tests.helpers import todos

LOOKS = [call("glob", pattern=f"{n}*") for n in range(2 * PATIENCE)]


@pytest.fixture
def build():
    return s05


def reminders(agent):
    return [i for i, m in enumerate(agent.messages) if text_of(m["content"]).startswith(REMINDER)]


def test_the_checklist_is_shown_whole_as_it_changes(agent, use, capsys):
    use(agent, todos("completed", "in_progress", *["pending"] * 4))
    out = capsys.readouterr().out
    assert "[x] item 0\n  [>] item 1\n" in out and "[ ] item 5" in out


@pytest.mark.parametrize(
    "bad, why",
    [
        (todos("in_progress", "in_progress"), "only one item"),
        (todos("done"), "'pending', 'in_progress' or 'completed'"),
        (todos(*["pending"] * 31), "at most 30"),
        (call("todo_write", todos=[{"content": "", "status": "pending"}]), "at least 1"),
    ],
)
def test_a_bad_plan_is_refused_and_the_old_one_stays(agent, use, bad, why):
    _, result = use(agent, todos("pending"), bad)
    assert result["is_error"] and why in result["content"]
    assert plan(agent) == [{"content": "item 0", "status": "pending"}]


def test_the_reminder_follows_the_results_and_stays_in_history(agent, api):
    api.script(todos("in_progress", "pending"), *LOOKS, "Done.")
    assert agent.run("Go.").status == "finished"
    first, second = reminders(agent)
    assert (first, second) == (2 * PATIENCE + 3, 4 * PATIENCE + 4)
    assert agent.messages[first - 1]["content"][0]["type"] == "tool_result"
    assert "[>] item 0\n[ ] item 1" in str(
        api.requests[-1]["messages"][first]["content"][0]["text"]
    )


@pytest.mark.parametrize(
    "steps",
    [[todos("completed"), *LOOKS[:8]], [s for look in LOOKS[:5] for s in (todos("pending"), look)]],
)
def test_a_finished_or_tended_plan_brings_no_reminder(agent, api, steps):
    api.script(*steps, "Done.")
    assert agent.run("Go.").status == "finished" and not reminders(agent)


def test_the_plan_survives_a_resume(start, use, api):
    use(start(), todos("pending"))
    agent = start("--continue")
    api.script(*LOOKS[:PATIENCE], "Done.")
    agent.run("Go on.")
    assert len(plan(agent)) == 1 and len(reminders(agent)) == 1


def test_each_agent_has_its_own_plan(agent, use):
    use(agent, todos("pending"))
    use(child := agent.child("helper"), todos("pending", "pending"))
    assert (len(plan(agent)), len(plan(child))) == (1, 2)
