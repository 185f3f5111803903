"""The checks of `oneloop build s12`. They set the clock and do the ticking, so nothing waits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from sqlite3 import Connection

from common.inbox import Inbox, Notice
from common.waiting import wake
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from course.offline.script import call
from s12_cron import idea
from s12_cron.details.schedules import Schedules

IN_TICK = "Using the slot up in `tick`"
ONE_SLOT = "Moving `due` on by one slot"
NO_CHECK = "Not checking again in `claim`"
LEFT_QUEUED = "Leaving the id in `queued`"
NINE, HOUR = datetime(2030, 1, 7, 9, tzinfo=UTC).timestamp(), 3_600


class Table(Schedules):
    """The real table, where another program may act as each transaction ends."""

    is_open = False
    in_between: Callable[[], None] | None = None

    @contextmanager
    def open(self) -> Iterator[Connection]:
        why = "The second would wait for the first to end. Run each query on the same `db`."
        require(not self.is_open, "one transaction at a time.", "you opened one in another.", why)
        self.is_open = True
        try:
            with super().open() as db:
                yield db
        finally:
            self.is_open = False
        if self.in_between:
            self.in_between()

    def state(self, id: int = 1) -> str:
        with self.open() as db:
            row = db.execute("SELECT due FROM schedules WHERE id = ?", [id]).fetchone()
        if row and row["due"]:
            return f"due at {datetime.fromtimestamp(row['due'], UTC):%H:%M}"
        return "still saved, with no time" if row else "deleted"


def start(trial: Trial, *prompts: str) -> Table:
    """Each prompt is scheduled for every hour, from 09:00."""
    table = Table(trial.start("-p", "Go.").store)  # With -p, no thread ticks beside us.
    for prompt in prompts:
        table.create("0 * * * *", "UTC", prompt, True, NINE - 1)
    return table


def set_clock(trial: Trial, now: float) -> idea.Clock:
    clock = trial.agent.shared(idea.Clock)
    clock.now = lambda: now
    return clock


def tick(trial: Trial, table: Table, now: float) -> list[Notice]:
    set_clock(trial, now)
    idea.tick(trial.agent, table)
    return trial.agent.inbox.ready()


def expect_state(table: Table, id: int, wanted: str, case: str, mistake: str = "") -> None:
    got = table.state(id)
    require(got == wanted, f"{case} is {wanted}.", f"it is {got}.", mistake=mistake)


@about("Schedules.claim")
def check_a_claim(trial: Trial) -> None:
    """A claim moves a schedule to its first slot after now, or deletes a one-off."""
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
    require(got, "True for a one-off that is due.", f"you returned {got!r}.")
    expect_state(table, 3, "deleted", "after its claim, a one-off")
    expect_state(table, 1, "due at 10:00", "after the claims of two others, the first schedule")


@about("Schedules.claim")
def check_two_programs(trial: Trial) -> None:
    """Of two programs that try for one slot, just one gets it."""
    table = start(trial, "Shared.", "Deleted.", "Raced.")
    other = Table(trial.agent.folders.store)
    other.claim(1, NINE)
    other.delete(2)
    for id, case in (1, "that another program has just run"), (2, "that has been deleted"):
        got = table.claim(id, NINE + 1)
        expected = f"False for a schedule {case}."
        require(not got, expected, f"you returned {got!r}.", mistake=NO_CHECK)
    expect_state(table, 1, "due at 10:00", "after a claim that failed, the schedule still")

    theirs = []
    table.in_between = lambda: theirs.append(other.claim(3, NINE))
    require(
        bool(table.claim(3, NINE)) != any(theirs),
        "one program gets True.",
        "another program claimed the slot between two of your transactions, and both got True.",
        "Read the row and change it in the same `with self.open()`.",
    )


@about("as_it_is_taken")
def check_taking_a_notice(trial: Trial) -> None:
    """Taking a notice claims the slot. Whatever comes of that, the id leaves `queued`."""

    class Broken(Table):
        def claim(self, id: int, now: float) -> bool:
            raise OSError("the disk is full.")

    table, clock = start(trial, "Check."), set_clock(trial, NINE)
    for schedules, wanted, case in (
        (table, True, "a claim at clock.now() that succeeds"),
        (table, False, "a claim that fails, since the slot is used up"),
        (Broken(trial.agent.folders.store), False, "a claim that raises"),
    ):
        clock.queued[1], clock.queued[2] = Notice("One.", "schedule"), Notice("Two.", "schedule")
        with suppress(OSError):
            got = idea.as_it_is_taken(trial.agent, schedules, 1)
            require(bool(got) == wanted, f"{wanted} after {case}.", f"you returned {got!r}.")
        expected, why = f"the id leaves clock.queued after {case}.", "`tick` skips the ids there."
        require(1 not in clock.queued, expected, "it is still there.", why, LEFT_QUEUED)
        require(2 in clock.queued, "other ids stay in clock.queued.", "you removed one.")
    expect_state(table, 1, "due at 10:00", "after its notice is taken at 09:00, the schedule")


@about("tick")
def check_looking(trial: Trial) -> None:
    """However often it looks, `tick` leaves one notice, and changes no schedule."""
    table = start(trial, "Water the plants.")
    early = tick(trial, table, NINE - 1)
    require(not early, "no notice while clock.now() is before the slot.", "you left one.")
    for second in range(3):
        notices = tick(trial, table, NINE + second)
        expect_state(table, 1, "due at 09:00", "until its notice is taken, a schedule", IN_TICK)
        expected = f"one notice in the inbox after tick number {second + 1} of a slot."
        why = "Take the time from clock.now(), and keep each notice in clock.queued."
        require(len(notices) == 1, expected, f"there are {len(notices)}.", why)
    text, origin = notices[0].text, notices[0].origin
    expected = "the text holds the prompt, 'Water the plants.', and the id, 1."
    require("Water the plants." in text and "1" in text, expected, f"it is {text!r}.")
    require(origin == "schedule", "the origin is 'schedule'.", f"it is {origin!r}.")
    why = "Without it, the notice would join a turn that is about something else."
    require(notices[0].when_idle, "the notice has when_idle=True.", "it does not.", why)


@about("tick")
def check_each_notice_claims(trial: Trial) -> None:
    """Each notice uses up its own slot as it is taken, and the next slot fires too."""

    class Watched(Inbox):
        def put(self, notice: Notice, sender: str = "") -> None:
            require(
                len(trial.agent.shared(idea.Clock).queued) > len(self.ready()),
                "a notice is in clock.queued before it is in the inbox.",
                "you put it in the inbox first.",
                "Another thread may take it at once, before there is an id to remove.",
            )
            super().put(notice, sender)

    table = start(trial, "Water the plants.", "Feed the cat.")
    trial.agent.inbox = inbox = Watched()
    for hour in 9, 10:
        found = len(tick(trial, table, NINE + (hour - 9) * HOUR))
        expected = f"two notices at {hour}:00, for two hourly schedules."
        require(found == 2, expected, f"you left {found}.", mistake=LEFT_QUEUED * (hour == 10))
        for _ in range(found):
            notice = inbox.take()
            id = 1 if notice and "plants" in notice.text else 2
            require(
                notice and table.state(id) == f"due at {hour + 1}:00",
                "taking a notice uses up its own schedule's slot, and starts a turn.",
                "its schedule did not move on." if notice else "its `claim` did not return True.",
                "`claim` must return as_it_is_taken(...) for that row. A lambda that is made in "
                "a loop sees only the last row, so use `partial`.",
            )


@about("nobody_to_ask")
def check_nobody_is_asked(trial: Trial) -> None:
    """In a turn that a schedule started, a call that needs approval is refused with no question."""
    table = start(trial, "Tidy up.")
    write = call("write_file", path="new.txt", content="new")
    tick(trial, table, NINE)
    outcome = trial.idle([call("read_file", path="notes.txt"), write], lambda seen: seen.results[0])
    why = "`marked` returns a new call. Give that one to `inner`."
    require(not trial.asked, "no question in a scheduled turn.", "the user was asked.", why)
    require("till" in outcome.answer, "reading notes.txt still gives its text.", ended(outcome))
    for asked, origin in enumerate(("user", "job"), 1):
        trial.api.script(write, "Done.")
        wake(trial.agent, Notice("Write it.", origin))
        expected = f"the user is still asked in a turn whose origin is {origin!r}."
        require(len(trial.asked) == asked, expected, "there was no question.")
