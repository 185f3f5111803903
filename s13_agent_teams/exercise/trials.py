"""The checks of `oneloop build s13`: a real child and a real board, but no thread or worktree."""

from collections.abc import Callable
from sqlite3 import Row

from common.inbox import Inbox, Notice
from common.types import Halt
from course.exercises.checking import about, require
from course.exercises.trial import Trial
from course.offline.script import Failure, Seen, call
from s10_task_graph.idea import board_of
from s13_agent_teams import idea

TASKS_FIRST = "Taking tasks before mail"
SECOND_TASK = "Claiming a second task while holding one"
TRIED = "Forgetting `tried`"
POLLING = "Asking the model whether there is work"
ONLY_ASKED = "Leaving only when asked"
MAIL = Notice("Say hello.", "mail")
REFUSED = Failure(400, "invalid_request_error", "out of cheese")


class Stuck(BaseException):
    """Not an Exception, so that the teammate's own `except` cannot swallow it."""


class Mailbox(Inbox):
    """A sleep takes no time. In each one, the next of the `events` happens."""

    def __init__(self) -> None:
        super().__init__()
        self.events: list[Callable[[], object]] = []
        self.sleeps: list[float] = []
        self.looks = 0  # since the last sleep

    def wait(self, timeout: float, idle: bool = True) -> None:
        self.looks += 1
        if timeout != 0 and not self.ready():
            self.sleeps.append(timeout)
            self.looks = 0
            if self.events:
                self.events.pop(0)()
        if self.looks > 8 or len(self.sleeps) > 8:
            raise Stuck


class Red(idea.Teammate):
    has_a_plan_out, in_turn = False, ""

    def __init__(self, trial: Trial, *tasks: str) -> None:
        child = trial.start().child("red")
        child.inbox = self.inbox = Mailbox()
        self.tasks = board_of(child)
        super().__init__(child, self.tasks)
        self.reports: list[str] = []
        self.goodbyes: list[str] = []
        self.turns: list[str] = []
        for id in tasks:
            self.add(id)
        trial.api.always(self.reply)

    def add(self, id: str) -> None:
        self.tasks.create(id, "Write it.", "", [])

    def reply(self, seen: Seen) -> str:
        """As a model that completes its task."""
        self.turns.append(self.agent.turn.prompt)
        self.in_turn = self.doing
        if self.agent.turn.origin == "task":
            self.tasks.update(self.tasks.held()[0], "completed")
        return "Hello."

    def prepare(self, task: Row) -> Notice:
        if task["id"] == "poison":
            raise OSError("the disk is full")
        return Notice(f"Do {task['id']}.", "task")

    def report(self, text: str) -> None:
        self.reports.append(str(text))

    def awaits_approval(self) -> bool:
        return self.has_a_plan_out

    def leave(self, why: str) -> None:
        self.goodbyes.append(str(why))


def ending(work: Callable[[], object]) -> str:
    try:
        work()
    except Stuck:
        return "went round and round"
    except Halt as halt:
        return f"raised Halt({halt.reason!r}, {str(halt)!r})"
    except OSError as error:
        return f"raised {error!r}"
    return "returned"


def gives(red: Red, wanted: str, case: str, mistake: str = "") -> None:
    red.inbox.looks = 0
    got = red.mail_or_task()
    found = f"the task {got['id']}" if isinstance(got, Row) else repr(got)
    found = "the mail" if got == MAIL else found
    require(found == wanted, f"{wanted}, {case}.", f"you returned {found}.", mistake=mistake)
    require(not red.inbox.sleeps, "it looks in the inbox, and does not sleep.", "it waited there.")


def said(texts: list[str]) -> str:
    return ", then ".join(map(repr, texts[:6])) or "nothing"


@about("Teammate.mail_or_task")
def check_mail_first(trial: Trial) -> None:
    """Mail comes first, and then a task from the board."""
    red = Red(trial)
    gives(red, "None", "with no mail and no task")
    red.inbox.put(MAIL)
    gives(red, "the mail", "with mail and no task")
    red.add("coupons")
    red.inbox.put(MAIL)
    gives(red, "the mail", "though a task is ready too", TASKS_FIRST)
    require(not red.tasks.held(), "no claim if there is mail.", "you made one.", "", TASKS_FIRST)
    gives(red, "the task coupons", "which is ready, once the mail is read")


@about("Teammate.mail_or_task")
def check_one_task_at_a_time(trial: Trial) -> None:
    """It takes no task while it holds one or awaits approval, nor one that it gave back."""
    red = Red(trial, "coupons", "points")
    red.has_a_plan_out = True
    gives(red, "None", "while its plan awaits approval")
    red.inbox.put(MAIL)
    gives(red, "the mail", "even while its plan awaits approval")
    require(not red.tasks.held(), "no claim while it awaits approval.", "you made one.")
    red.has_a_plan_out = False
    gives(red, "the task coupons", "which is the oldest")
    gives(red, "None", "while it holds the task coupons", SECOND_TASK)
    require(len(red.tasks.held()) == 1, "it holds one task.", "it holds two.", "", SECOND_TASK)
    red.inbox.put(MAIL)
    gives(red, "the mail", "even while it holds a task")
    red.tasks.update("coupons", "pending")
    gives(red, "the task points", "after it gave the task coupons back", TRIED)


@about("Teammate.take_turn")
def check_a_turn(trial: Trial) -> None:
    """A turn is shown and run. Its report has the answer, and names a task that is still held."""
    red = Red(trial, "coupons")
    red.tasks.claim("coupons")
    how = ending(lambda: red.take_turn(MAIL))
    require(how == "returned", "after a turn that finishes, it returns.", f"it {how}.")
    turn = red.agent.turn
    expected = "a turn with the notice's text, 'Say hello.', and its origin, 'mail'."
    require((turn.prompt, turn.origin) == (MAIL.text, MAIL.origin), expected, f"it was {turn}.")
    require(red.in_turn == "working", "a turn's `doing` is 'working'.", f"it was {red.in_turn!r}.")
    expected = "show_notice shows the notice, with the teammate's name."
    require("[red] [mail] Say hello." in trial.shown, expected, "the user saw no such line.")
    require(
        len(red.reports) == 1 and "Hello." in red.reports[0] and "coupons" in red.reports[0],
        "one report, with the answer, 'Hello.', and the id of the task that it holds, 'coupons'.",
        f"you reported {said(red.reports)}.",
    )


@about("Teammate.take_turn")
def check_a_bad_turn(trial: Trial) -> None:
    """A turn that runs out of steps is reported. One that fails raises Halt."""
    red = Red(trial)
    red.agent.max_steps = 1
    trial.api.script(call("read_file", path="notes.txt"), REFUSED)
    how = ending(lambda: red.take_turn(MAIL))
    require(how == "returned", "after 'out_of_steps', the teammate lives on.", f"it {how}.")
    expected = "with no answer, the report holds the outcome's problem."
    require("step cap" in "".join(red.reports), expected, f"you reported {said(red.reports)}.")
    red.reports.clear()
    how = ending(lambda: red.take_turn(MAIL))
    expected = "after the status 'failed', a Halt with that status and the outcome's problem."
    require("Halt('failed'" in how and "out of cheese" in how, expected, f"it {how}.")
    why = "`leave` tells the lead."
    require(not red.reports, "no report of that turn.", f"you reported {said(red.reports)}.", why)


@about("Teammate.work_until_asked_to_stop")
def check_the_rounds(trial: Trial) -> None:
    """It works, sleeps with no model call, wakes for more work, and stops when it is asked."""
    red = Red(trial, "coupons")
    red.inbox.put(MAIL)
    doing: list[str] = []
    red.inbox.events += [lambda: doing.append(red.doing), lambda: red.add("points")]
    red.inbox.events += [lambda: red.inbox.put(idea.SHUTDOWN)]
    how = ending(red.work_until_asked_to_stop)
    wanted, happened = [MAIL.text, "Do coupons.", "Do points."], f"it got {said(red.turns)}."
    require(idea.SHUTDOWN.text not in red.turns, "no turn for SHUTDOWN.", "the model was sent it.")
    expected = "the model gets only mail, and the notices that `prepare` makes."
    require(set(red.turns) <= set(wanted), expected, happened, mistake=POLLING)
    expected = "with no work, it sleeps in self.agent.inbox.wait(LOOK_AGAIN)."
    require(red.inbox.sleeps, expected, f"it {how}, and never slept there.")
    why = "A task that becomes ready wakes nobody, so each sleep must be short."
    slept = red.inbox.sleeps[0]
    require(slept and slept <= 1, expected, f"it would have slept for {slept} s.", why)
    require(doing == ["idle"], "self.doing is 'idle' in a sleep.", f"it was {said(doing)}.")
    why = "The last of these became ready while it slept."
    require(red.turns == wanted, f"the model gets {said(wanted)}.", happened, why)
    require(not red.inbox.events, "it goes on until SHUTDOWN comes.", f"it {how} before that.")
    require(how == "returned", "at SHUTDOWN, it returns.", f"it {how}.")

    red.inbox.events += [red.agent.cancel.set]
    how = ending(red.work_until_asked_to_stop)
    expected = "once self.agent.cancel is set, it raises Halt('cancelled', ...)."
    require("Halt('cancelled'" in how, expected, f"it {how}.")
    red.add("wrapping")
    ending(red.work_until_asked_to_stop)
    require(not red.tasks.held(), "no work once cancel is set.", "it claimed another task.")


@about("Teammate.live")
def check_leaving(trial: Trial) -> None:
    """However its life ends, it leaves once, and says why."""

    def lives(red: Red, case: str, *words: str) -> None:
        how, mistake = ending(red.live), ONLY_ASKED if words and not red.goodbyes else ""
        happened = f"it {how}, and called `leave` {len(red.goodbyes)} times."
        expected = f"after {case}, it calls `leave` once, and returns."
        require(how == "returned" and len(red.goodbyes) == 1, expected, happened, mistake=mistake)
        for word in words:
            expected = f"after {case}, the lead is told {word!r}."
            require(word in red.goodbyes[0], expected, f"you said {said(red.goodbyes)}.")

    (red := Red(trial)).inbox.put(idea.SHUTDOWN)
    lives(red, "SHUTDOWN")
    lives(Red(trial, "poison"), "a crash", "OSError", "the disk is full")
    trial.api.script(REFUSED)
    (red := Red(trial)).inbox.put(MAIL)
    lives(red, "a Halt", "out of cheese")
