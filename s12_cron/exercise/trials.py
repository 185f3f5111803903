"""The checks of `oneloop build s12`. They set the clock themselves, and wait for no slot."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from sqlite3 import Connection
from threading import Event, Thread, current_thread
from unittest.mock import patch

from common.inbox import Inbox, Notice
from common.runtime.saved.damage import Unusable
from common.waiting import wake
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import call
from s12_cron import idea
from s12_cron.details.schedules import Schedules

IN_TICK = "Using the slot up in `tick`"
ONE_SLOT = "Moving `due` on by one slot"
NO_CHECK = "Not checking again in `claim`"
LEFT_QUEUED = "Leaving the id in `queued`"
NINE, HOUR = datetime(2030, 1, 7, 9, tzinfo=UTC).timestamp(), 3_600
PATIENCE = 2  # seconds, which only a wrong answer uses up


class Table(Schedules):
    """The real table, where another program may act as each transaction ends."""

    is_open = False
    in_between: Callable[[], None] | None = None

    @contextmanager
    def open(self) -> Iterator[Connection]:
        why = "The second transaction would wait for ever. Run each query on the same `db`."
        require(not self.is_open, "one transaction at a time.", "you nested two.", why)
        self.is_open = True
        try:
            with super().open() as db:
                yield db
        finally:
            self.is_open = False
        if self.in_between:
            self.in_between()

    def claim(self, id: int, now: float) -> bool:
        return idea.claim_slot(self, id, now)

    def damage_row(self, id: int) -> None:
        with self.open() as db:
            db.execute("UPDATE schedules SET zone = 'Moon/Base' WHERE id = ?", [id])

    def state(self, id: int = 1) -> str:
        with self.open() as db:
            row = db.execute("SELECT due FROM schedules WHERE id = ?", [id]).fetchone()
        if row and row["due"]:
            return f"due at {datetime.fromtimestamp(row['due'], UTC):%H:%M}"
        return "still saved, with no time" if row else "deleted"


def start(trial: Trial, *prompts: str) -> Table:
    """Each prompt is scheduled for every hour, from 09:00."""
    table = Table(trial.start("-p", "Go."))  # With -p, no thread ticks beside us.
    for prompt in prompts:
        table.create("0 * * * *", "UTC", prompt, True, NINE - 1)
    return table


def set_clock(trial: Trial, now: float) -> idea.Clock:
    clock = trial.agent.shared(idea.Clock)
    clock.now = lambda: now
    return clock


def tick(trial: Trial, now: float) -> list[Notice]:
    set_clock(trial, now)
    idea.tick(trial.agent)
    return trial.agent.inbox.ready()


def expect_state(table: Table, id: int, wanted: str, case: str, mistake: str = "") -> None:
    got = table.state(id)
    require(got == wanted, f"{case} is {wanted}.", f"it is {got}.", mistake=mistake)


@about("start_clock")
def check_the_clock(trial: Trial) -> None:
    """A thread ticks until the clock is stopped or a tick fails. With -p, nothing ticks."""
    ticks: list[tuple[Thread, float]] = []
    ours, ticked_thrice, broken = current_thread(), Event(), Event()

    def fake_tick(agent: object) -> None:
        require(current_thread() is not ours, "another thread ticks.", "start_clock itself ticked.")
        if broken.is_set():
            raise OSError("out of ink")
        ticks.append((current_thread(), time.monotonic()))
        if len(ticks) == 3:
            ticked_thrice.set()

    with patch.multiple(idea, TICK=0.05, tick=fake_tick), trial.running:
        trial.start("-p", "Go.")
        time.sleep(0.2)
        require(not ticks, "no tick in a run with -p.", "the clock ticked.")
        clock = trial.start().shared(idea.Clock)
        is_ticking = ticked_thrice.wait(PATIENCE)
        clock.stopped.set()
        require(is_ticking, "a tick every TICK seconds.", f"the count of ticks is {len(ticks)}.")
        (thread, first), (_, third) = ticks[0], ticks[2]
        thread.join(PATIENCE)
        has_ended = not thread.is_alive()
        broken.set()
        thread.join(PATIENCE)
        require(has_ended, "the thread ends once clock.stopped is set.", "it went on ticking.")
        require(third - first > 0.05, "a rest of TICK seconds between ticks.", "there was no rest.")
        trial.start()
        deadline = time.monotonic() + PATIENCE
        while "out of ink" not in trial.shown and time.monotonic() < deadline:
            time.sleep(0.02)
        expected = "when `tick` raises an OSError, the user is shown the error."
        require("out of ink" in trial.shown, expected, "the user saw no such warning.")


@about("claim_slot")
def check_a_claim(trial: Trial) -> None:
    """A claim moves a schedule to its first slot after now, or deletes it if it fires once."""
    table = start(trial, "On time.", "Late.")
    table.create("0 * * * *", "UTC", "Once.", False, NINE - 1)
    got = table.claim(1, NINE)
    require(got, "True at 09:00, for a schedule that is due at 09:00.", f"you returned {got!r}.")
    expect_state(table, 1, "due at 10:00", "after a claim at 09:00, an hourly schedule")
    expect_state(table, 2, "due at 09:00", "another schedule, which nobody has claimed,")
    table.claim(2, NINE + 5.5 * HOUR)
    mistake = ONE_SLOT if table.state(2) == "due at 10:00" else ""
    expect_state(table, 2, "due at 15:00", "after a claim at 14:30, an hourly schedule", mistake)
    got = table.claim(3, NINE)
    require(got, "True for a due schedule that fires once.", f"you returned {got!r}.")
    expect_state(table, 3, "deleted", "after its claim, a schedule that fires once")
    expect_state(table, 1, "due at 10:00", "after the claims of two others, the first schedule")


@about("claim_slot")
def check_two_programs(trial: Trial) -> None:
    """Of two programs that try for one slot, just one program gets the slot."""
    table = start(trial, "Shared.", "Deleted.", "Raced.", "Damaged.")
    other = Table(trial.agent)
    other.claim(1, NINE)
    other.delete(2)
    for id, case in (1, "that another program has just run"), (2, "that has been deleted"):
        got = table.claim(id, NINE + 1)
        expected = f"False for a schedule {case}."
        require(not got, expected, f"you returned {got!r}.", mistake=NO_CHECK)
    expect_state(table, 1, "due at 10:00", "after a claim that failed, the schedule still")

    table.damage_row(4)
    try:
        got = table.claim(4, NINE)
    except ValueError:
        got = True
    require(not got, "False for a row that cannot fire.", "you tried to claim its slot.")

    theirs = []
    table.in_between = lambda: theirs.append(other.claim(3, NINE))
    require(
        bool(table.claim(3, NINE)) != any(theirs),
        "one program gets True.",
        "another program claimed the slot between two of your transactions, and both got True.",
        "Read the row and change it in the same `with schedules.open()`.",
    )


@about("notice_for")
def check_a_notice(trial: Trial) -> None:
    """A notice holds the prompt and waits for an idle agent. Making it uses up no slot."""
    table = start(trial, "Water the plants.")
    set_clock(trial, NINE)
    notice = idea.notice_for(trial.agent, 1, "Water the plants.")
    require(isinstance(notice, Notice), "a Notice.", f"you returned {notice!r}.")
    expect_state(table, 1, "due at 09:00", "until its notice is taken, a schedule", IN_TICK)
    text, origin = notice.text, notice.origin
    expected = "the text holds the prompt, 'Water the plants.', and the id, 1."
    require("Water the plants." in text and "1" in text, expected, f"it is {text!r}.")
    require(origin == "schedule", "the origin is 'schedule'.", f"it is {origin!r}.")
    why = "Without when_idle, the notice would join a turn that is about other work."
    require(notice.when_idle, "the notice has when_idle=True.", "it does not.", why)


@about("notice_for")
def check_taking_a_notice(trial: Trial) -> None:
    """Taking a notice claims the slot. However the claim ends, the id leaves `queued`."""

    def take(wanted: bool, case: str) -> None:
        clock = set_clock(trial, NINE)
        clock.queued |= {1, 2}
        notice = idea.notice_for(trial.agent, 1, "Check.")
        set_clock(trial, NINE + HOUR)  # The notice has waited in the inbox for an hour.
        with suppress(OSError):
            got = notice.claim()
            require(bool(got) == wanted, f"{wanted} after {case}.", f"you returned {got!r}.")
        expect_state(table, 1, "due at 11:00", "after its notice is taken at 10:00, the schedule")
        expected, why = f"the id leaves clock.queued after {case}.", "`tick` skips a queued id."
        require(1 not in clock.queued, expected, "the id is still there.", why, LEFT_QUEUED)
        require(2 in clock.queued, "other ids stay in clock.queued.", "you removed another id.")

    table = start(trial, "Check.")
    take(True, "a claim that succeeds")
    take(False, "a claim that fails, since the slot is used up")
    for error in Unusable("The disk is full."), OSError():
        with patch.object(idea, "claim_slot", side_effect=error):
            take(False, f"a claim that raises {type(error).__name__}")
    require("disk is full" in trial.shown, "the user is shown the error.", "there was no warning.")


@about("tick")
def check_looking(trial: Trial) -> None:
    """However often `tick` runs, it leaves one notice for a slot, and changes no schedule."""
    table = start(trial, "Water the plants.")
    early = tick(trial, NINE - 1)
    require(not early, "no notice while clock.now() is before the slot.", "you left one.")
    for second in range(3):
        notices = tick(trial, NINE + second)
        expect_state(table, 1, "due at 09:00", "until its notice is taken, a schedule", IN_TICK)
        expected = f"one notice in the inbox after tick number {second + 1} of a slot."
        why = "Take the time from clock.now(), and keep each due id in clock.queued."
        require(len(notices) == 1, expected, f"there are {len(notices)}.", why)


@about("tick")
def check_the_next_slot(trial: Trial) -> None:
    """Each due schedule gets its own notice, at this slot and at the next slot."""

    class Watched(Inbox):
        def put(self, notice: Notice, sender: str = "") -> None:
            clock = trial.agent.shared(idea.Clock)
            require(clock.lock.locked(), "`tick` holds clock.lock.", "the lock was free.")
            require(
                len(clock.queued) > len(self.ready()),
                "an id is in clock.queued before its notice is in the inbox.",
                "you put the notice in the inbox first.",
                "Another thread may take the notice at once, before there is an id to remove.",
            )
            super().put(notice, sender)

    start(trial, "Water the plants.", "Feed the cat.", "Damaged.").damage_row(3)
    trial.agent.inbox = inbox = Watched()
    for hours in 0, 1:
        tick(trial, NINE + hours * HOUR)
        texts = [notice.text for notice in inbox.ready()]
        is_right = len(texts) == 2 and "plants" in str(texts) and "cat" in str(texts)
        expected = f"at {9 + hours}:00, a notice for each of the two schedules that can fire."
        require(is_right, expected, f"you left {texts}.")
        while inbox.take():
            pass


@about("nobody_to_ask")
def check_nobody_is_asked(trial: Trial) -> None:
    """In a turn that a schedule started, a call that needs approval is refused with no question."""
    start(trial, "Tidy up.")
    write = call("write_file", path="new.txt", content="new")
    tick(trial, NINE)
    outcome = trial.idle([call("read_file", path="notes.txt"), write], lambda seen: seen.results[0])
    why = "`marked` returns a new call. Give the new call to `inner`."
    require(not trial.asked, "no question in a scheduled turn.", "the user was asked.", why)
    require("till" in outcome.answer, "reading notes.txt still gives its text.", ended(outcome))
    for asked, origin in enumerate(("user", "job"), 1):
        trial.api.script(write, "Done.")
        wake(trial.agent, Notice("Write it.", origin))
        expected = f"the user is still asked in a turn whose origin is {origin!r}."
        require(len(trial.asked) == asked, expected, "there was no question.")
