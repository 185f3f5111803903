from datetime import UTC, datetime

import pytest

from common.runtime.system.current import SYSTEM
from common.waiting import wake
from oneloop.offline.script import call
from s12_cron import idea
from s12_cron.code import build as s12
from s12_cron.details.schedules import Schedules, next_slot
from s12_cron.idea import Clock, tick
from tests.helpers import bash, eventually, python, write, write_settings

START = datetime(2030, 1, 1, tzinfo=UTC).timestamp()


@pytest.fixture
def build():
    return s12


def schedule(agent, text="* * * * *", recurring=True):
    Schedules(agent).create(text, "UTC", "Check.", recurring, START)
    return agent


def runs(agent, seconds):
    fired = []
    for second in seconds:
        agent.shared(Clock).now = lambda second=second: START + second
        tick(agent)
        fired += [second] * bool(agent.inbox.take())
    return fired


def test_sixty_ticks_in_a_minute_make_one_run(agent):
    assert runs(schedule(agent), range(150)) == [60, 120]


def test_a_days_sleep_and_a_restart_make_one_run(start):
    schedule(start())
    assert runs(start(), range(86_410, 86_470)) == [86_410, 86_460]


def test_a_one_off_runs_once_and_is_gone(agent):
    assert runs(schedule(agent, recurring=False), range(0, 300, 20)) == [60]
    assert Schedules(agent).listing() == "There are no schedules."


def test_a_note_waits_for_the_turn_to_end_and_a_deletion_cancels_it(agent, use):
    schedule(agent).shared(Clock).now = lambda: START + 60
    tick(agent)
    use(agent, call("cron_delete", id=1))
    schedule(agent, "0 0 1 6 *")
    assert agent.inbox and agent.inbox.take() is None and "Check." not in str(agent.messages)


def test_a_slot_that_was_queued_but_not_run_survives_a_restart(start):
    (agent := schedule(start())).shared(Clock).now = lambda: START + 60
    tick(agent)
    assert runs(start(), [61, 62]) == [61]


def test_each_slot_fires_once_between_two_processes(agent):
    race = f"""
import sys; from pathlib import Path; from s12_cron.idea import Agent, Schedules, claim_slot
agent = Agent(); agent.folders.store = Path(sys.argv[1])
print(flush=True); input()
for minute in range(1, 101):
    if claim_slot(Schedules(agent), 1, {START} + minute * 60):
        print(minute)
"""
    racers = [python(race, agent.folders.store) for _ in range(2)]
    schedule(agent)
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    fired = [int(minute) for racer in racers for minute in racer.communicate()[0].split()]
    assert sorted(fired) == list(range(1, 101))


@pytest.mark.parametrize(
    "text, now, due",
    [
        ("30 2 * * *", "2030-03-10T01:00-05:00", "2030-03-10T03:00-04:00"),  # 02:30 is skipped
        ("30 1 * * *", "2030-11-03T01:30-04:00", "2030-11-04T01:30-05:00"),  # 01:30 comes twice
        ("30 1 * * *", "2030-11-03T01:10-05:00", "2030-11-04T01:30-05:00"),  # it ran late
        ("*/30 * * * *", "2030-11-03T01:30-04:00", "2030-11-03T01:00-05:00"),
        ("*/30 * * * *", "2030-11-03T01:10-05:00", "2030-11-03T01:30-05:00"),
    ],
)
def test_clock_changes(text, now, due):
    now, due = (datetime.fromisoformat(moment).timestamp() for moment in (now, due))
    assert next_slot(text, "America/New_York", now) == due


@pytest.mark.parametrize(
    "text, zone, why",
    [
        ("* * * * * *", "", "five fields"),
        ("@daily", "", "five fields"),
        ("61 * * * *", "", "minute"),
        ("0 0 30 2 *", "", "not a schedule"),
        ("* * * * *", "Mars/Base", "not a time zone"),
        ("* * * * *", "../../etc/passwd", "not a time zone"),
    ],
)
def test_a_bad_schedule_is_explained(start, use, text, zone, why):
    agent = start("--permission-mode", "bypassPermissions")
    result = use(agent, call("cron_create", schedule=text, prompt="x", time_zone=zone))[0]
    assert result["is_error"] and why in result["content"]


def test_creating_asks_and_tells_the_user_the_limit(agent, use, answers, capsys):
    answers += ["n", "y"]
    create = call("cron_create", schedule="0 9 * * *", prompt="Check.")
    refused, _, listing = use(agent, create, create, call("cron_list"))
    assert refused["is_error"] and listing["content"].count("Check.") == 1
    assert SYSTEM.scheduler in capsys.readouterr().out


def test_the_real_clock_starts_a_turn_in_which_nobody_is_asked(start, api, monkeypatch, capsys):
    monkeypatch.setattr(idea, "TICK", 0.01)
    agent = start()
    agent.display.stand_in = lambda: "yes"
    Schedules(agent).create("* * * * *", "UTC", "Check.", False, now=0)
    api.script([bash("touch canary"), call("delegate", prompt="The task.")], "Done.")
    api.script(bash("touch canary"), "Refused.", when="The task.")
    assert wake(agent, eventually(agent.inbox.take)).answer == "Done."
    assert capsys.readouterr().out.count("Nobody can answer, so no") == 2
    assert not (agent.workspace / "canary").exists()


@pytest.mark.parametrize("origin, asks", [("schedule", False), ("user", True)])
def test_nobody_is_asked_after_a_scheduled_jobs_notice_either(start, api, workspace, origin, asks):
    write_settings(workspace, permissions={"allow": ["Bash(./wait)"]})
    write(workspace / "wait", "until [ -e go ]; do sleep 0.02; done").chmod(0o755)
    agent = start("--trust")
    agent.display.stand_in = lambda: "y"
    api.script(call("job_start", command="./wait"), "Started.", "Hi.", bash("touch a"), "Done.")
    agent.run("Check.", origin)
    agent.run("Hello.")
    write(workspace / "go", "")
    wake(agent, agent.inbox.take(30))
    assert (workspace / "a").exists() == asks
