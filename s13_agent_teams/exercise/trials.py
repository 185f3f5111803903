"""The checks of `oneloop build s13`: a real child, board and mail, but no thread or git."""

from collections.abc import Callable
from sqlite3 import Row
from typing import Any
from unittest.mock import patch

from common.inbox import Inbox, Notice
from common.types import Halt
from course.exercises.checking import about, require
from course.exercises.trial import Trial
from oneloop.offline.script import Failure, Seen
from s13_agent_teams import idea
from s13_agent_teams.details.plan import Plans
from s13_agent_teams.details.post import Post, join, new_mail, save_mail
from s13_agent_teams.details.team import Team
from s13_agent_teams.details.worktree import Worktree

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
    """A sleep takes no time. In each sleep, the next of the `events` happens."""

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
    """A teammate whose worktree is never made."""

    def __init__(self, trial: Trial, *tasks: str) -> None:
        lead = trial.start()
        child = lead.child("red")
        child.inbox = self.inbox = Mailbox()
        join(child)
        super().__init__(lead, child, Worktree(lead, "red"))
        self.doings: set[str | None] = set()  # what the lead thought that it did, in its turns
        self.goodbyes: list[str] = []
        self.turns: list[str] = []
        for id in tasks:
            self.add(id)
        trial.api.always(self.reply)

    def add(self, id: str) -> None:
        self.board.create(id, "Write it.", "", [])

    def reply(self, seen: Seen) -> str:
        """As a model that completes its task."""
        self.turns.append(self.agent.turn.prompt)
        self.doings.add(self.agent.shared(Team).doing.get("red"))
        if self.agent.turn.origin == "task":
            self.board.update(self.board.held()[0], "completed")
        return "Hello."

    def prepare(self, task: Row) -> Notice:
        if task["id"] == "poison":
            raise OSError("the disk is full")
        return Notice(f"Do {task['id']}.", "task")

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


def require_lock(trial: Trial, when: str, wanted: bool) -> None:
    lock: Any = trial.agent.shared(Post).lock
    expected = f"the Post's lock is {'held' if wanted else 'free'} during {when}."
    require(lock._is_owned() == wanted, expected, f"the lock was {'free' if wanted else 'held'}.")


def watch_lock(trial: Trial, owner: object, name: str, wanted: bool = True) -> None:
    """Until the check ends, look at the lock whenever this function is called."""
    real = getattr(owner, name)

    def watched(*args: object, **named: object) -> object:
        require_lock(trial, f"`{name}`", wanted)
        return real(*args, **named)

    trial.running.enter_context(patch.object(owner, name, watched))


@about("deliver")
def check_delivery(trial: Trial) -> None:
    """Each piece of saved mail becomes one notice, and counts as taken only when it is taken."""
    red = Red(trial)
    watch_lock(trial, idea, "new_mail")
    for text in "First.", "Second.":
        save_mail(red.lead, "red", text)
    idea.deliver(red.agent)
    texts = [notice.text for notice in red.inbox.ready()]
    in_order = len(texts) == 2 and "First." in texts[0] and "Second." in texts[1]
    require(in_order, "a notice with 'First.', then with 'Second.'.", f"you left {said(texts)}.")
    require("lead" in texts[0], "a notice names its sender, lead.", f"it is {texts[0]!r}.")
    notice, taken = red.inbox.ready()[0], red.agent.shared(Post).taken[red.agent]
    require(notice.origin == "mail", "the origin is 'mail'.", f"it is {notice.origin!r}.")
    require(not notice.when_idle, "mail may join a running turn.", "the notice has when_idle.")
    expected, why = "mark_taken runs as each notice is taken.", "Make it the notice's `claim`."
    require(not taken, expected, "you called mark_taken during the delivery.", why)
    red.inbox.drain()
    require(len(taken) == 2, expected, "mark_taken did not run for each notice.", why)


@about("send")
def check_sending(trial: Trial) -> None:
    """Mail is always saved. It reaches the reader's inbox at once, unless `wake` is false."""
    red = Red(trial)
    watch_lock(trial, idea, "save_mail")
    idea.send(red.lead, "red", "Now.")
    idea.send(red.lead, "red", "Later.", wake=False)
    texts = [notice.text for notice in red.inbox.ready()]
    expected = "the reader's inbox has only the mail that was sent with `wake`, 'Now.'."
    require(len(texts) == 1 and "Now." in texts[0], expected, f"it has {said(texts)}.")
    join(red.agent)  # As after a crash, only the saved mail is found again.
    saved = [text for _, text, _ in new_mail(red.agent)]
    require(saved == ["Now.", "Later."], "both texts are saved.", f"you saved {said(saved)}.")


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
    require(
        not red.board.held(), "no claim if there is mail.", "you claimed a task.", "", TASKS_FIRST
    )
    gives(red, "the task coupons", "which is ready, once the mail is read")


@about("Teammate.mail_or_task")
def check_one_task_at_a_time(trial: Trial) -> None:
    """A teammate that holds a task, or awaits approval, claims nothing. No task is tried twice."""
    red = Red(trial, "coupons", "points")
    red.agent.shared(Plans)["red"] = "submitted"
    gives(red, "None", "while its plan awaits approval")
    red.inbox.put(MAIL)
    gives(red, "the mail", "even while its plan awaits approval")
    require(not red.board.held(), "no claim while it awaits approval.", "you claimed a task.")
    red.agent.shared(Plans)["red"] = "approved"
    gives(red, "the task coupons", "which is the oldest")
    gives(red, "None", "while it holds the task coupons", SECOND_TASK)
    require(len(red.board.held()) == 1, "it holds one task.", "it holds two.", "", SECOND_TASK)
    red.inbox.put(MAIL)
    gives(red, "the mail", "even while it holds a task")
    red.board.update("coupons", "pending")
    gives(red, "the task points", "after it gave the task coupons back", TRIED)


@about("Teammate.work_until_asked_to_stop")
def check_the_rounds(trial: Trial) -> None:
    """A teammate works, sleeps with no model call, wakes for more work, and stops when asked."""
    red = Red(trial, "coupons")
    red.inbox.put(MAIL)
    team = red.agent.shared(Team)
    watch_lock(trial, red, "mail_or_task")
    watch_lock(trial, team, "note_busy")
    watch_lock(trial, red, "take_turn", False)
    doing: list[str | None] = []
    red.inbox.events += [lambda: doing.append(team.doing.get("red")), lambda: red.add("points")]
    red.inbox.events += [lambda: require_lock(trial, "a sleep", False)]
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
    expected = "note_busy is told True before a turn, and False before a sleep."
    is_known = red.doings == {"working"} and doing == ["idle"]
    require(is_known, expected, "the lead was not told what the teammate was doing.")
    why = "The task points became ready while the teammate slept."
    require(red.turns == wanted, f"the model gets {said(wanted)}.", happened, why)
    require(not red.inbox.events, "it goes on until SHUTDOWN comes.", f"it {how} before that.")
    require(how == "returned", "at SHUTDOWN, it returns.", f"it {how}.")

    red.inbox.events += [red.agent.cancel.set]
    how = ending(red.work_until_asked_to_stop)
    expected = "once self.agent.cancel is set, it raises Halt('cancelled', ...)."
    require("Halt('cancelled'" in how, expected, f"it {how}.")
    red.add("wrapping")
    ending(red.work_until_asked_to_stop)
    require(not red.board.held(), "no work once cancel is set.", "it claimed another task.")


@about("Teammate.live")
def check_leaving(trial: Trial) -> None:
    """However a teammate's work ends, the teammate leaves once, and says why."""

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
