"""The checks of `oneloop build s11`. No command is really run: a check says when a job ends."""

import threading
import time
from concurrent.futures import Future, wait
from subprocess import TimeoutExpired
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from common.inbox import Inbox, Notice
from common.text import count
from common.threads import in_thread
from common.tools import check, run_tool
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import call
from s11_background import idea
from s11_background.details.log import Log

PATIENCE = 2  # seconds, which only a wrong answer uses up
COMMAND, OUTPUT = "sh count.sh", "412 items in stock"


class Process:
    """Like a real process, this fake learns its exit code only in `poll` or `wait`."""

    def __init__(self) -> None:
        self.exit: Future[int] = Future()
        self.returncode: int | None = None
        self.looks, self.killed, self.unkillable = 0, False, False

    def poll(self) -> int | None:
        self.looks += 1
        self.returncode = self.exit.result() if self.exit.done() else None
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        if wait([self.exit], timeout).not_done:
            raise TimeoutExpired(COMMAND, timeout or 0)
        return self.poll()

    def kill(self) -> None:
        if not self.exit.done():
            self.exit.set_result(-9)

    terminate = kill

    def kill_group(self) -> None:
        if self.unkillable:
            raise OSError("the kill failed.")
        time.sleep(0.05)  # so that a job_stop that does not wait is seen
        self.kill()
        self.wait()
        self.killed = True


class FakeLog(Log):
    process: Any = None

    def record(self, process: Any) -> None:
        self.process = process

    def tail(self) -> str:
        if not self.process:
            return "(log.record was never called)"
        return OUTPUT if self.process.killed else "(log.tail was called before kill_group)"


class Watched(Inbox):
    """This inbox notes the order of events, so that no check has to win a race."""

    def __init__(self, jobs: idea.Jobs) -> None:
        super().__init__()
        self.jobs = jobs
        self.threads: set[threading.Thread] = set()  # the threads from before the command started
        self.expected_late = self.put_late = False

    def expect(self, sender: str) -> None:
        self.expected_late |= bool(self.threads and set(threading.enumerate()) - self.threads)
        super().expect(sender)

    def put(self, notice: Notice, sender: str = "") -> None:
        self.put_late |= not self.jobs.running()
        super().put(notice, sender)


class Scene:
    """An agent whose next job is number 7, and gets the fake process."""

    def __init__(self, trial: Trial) -> None:
        self.agent = agent = trial.start("--sandbox", "off")
        self.jobs, self.process = agent.shared(idea.Jobs), Process()
        self.launched: list[str] = []
        self.git_checked = {"during": threading.Event(), "after": threading.Event()}
        agent.inbox = self.inbox = Watched(self.jobs)
        agent.start_command, agent.state["last_job"] = self.start_command, 6
        system = SimpleNamespace(kill_group=Process.kill_group)
        fakes = patch.multiple(idea, SYSTEM=system, Log=FakeLog, guard_git=self.guard_git)
        trial.running.enter_context(fakes)
        trial.running.callback(self.end_jobs)

    @property
    def job(self) -> idea.Job:
        expected = "agent.shared(Jobs) holds the job under its number, 7."
        require(7 in self.jobs, expected, f"its keys are {list(self.jobs)}.")
        return self.jobs[7]

    def start_command(self, agent: object, command: str) -> Any:
        self.launched.append(command)
        self.inbox.threads = set(threading.enumerate())
        return self.process

    def guard_git(self, agent: object) -> object:
        expected = "guard_git is called before the command starts."
        require(not self.launched, expected, "the command was already running.")
        return self.check_git

    def check_git(self) -> None:
        self.git_checked["after" if self.process.killed else "during"].set()

    def end_jobs(self) -> None:
        """Each job ends while the fakes are in place. Closing never waits for a broken job."""
        self.process.kill()
        for job in self.jobs.running():
            job.over.wait(1)
            job.over.set()

    def watch(self) -> Future[None]:
        """Start job 7 without the learner's `job_start`."""
        process = self.start_command(self.agent, COMMAND)
        job = self.jobs[7] = idea.Job(7, COMMAND, FakeLog(self.agent, 7))
        job.log.record(process)
        self.inbox.expect("job 7")
        return in_thread(idea.watch, self.agent, job, process, self.check_git)

    def use(self, name: str, why: str = "", **args: object) -> str:
        """Run a tool with no gate, and give up on it if it waits."""
        running = in_thread(
            run_tool, self.agent, check(self.agent, call(name, **args) | {"id": ""})
        )
        happened = f"it was still waiting after {PATIENCE} s."
        require(wait([running], PATIENCE).done, f"{name} gives its result.", happened, why)
        return str(running.result()["content"])

    def notice(self, watching: Future[None], case: str) -> Notice:
        happened = f"it was still running after {PATIENCE} s."
        require(wait([watching], PATIENCE).done, f"`watch` ends when {case}.", happened)
        if not self.process.unkillable:
            watching.result()
        notices = self.inbox.ready()
        expected = f"when {case}, one notice is in the inbox, and agent.messages is untouched."
        why = "The call got its result when the job started, and the API rejects a second result."
        sent, mistake = str([self.agent.messages, notices]), "Sending the output as a second result"
        require("tool_result" not in sent, expected, "you sent a tool_result.", why, mistake)
        why, mistake = "A call may be waiting for its result.", "Appending from the watching thread"
        require(not self.agent.messages, expected, "you added to agent.messages.", why, mistake)
        require(len(notices) == 1, expected, f"the inbox has {count(len(notices), 'notice')}.")
        require(isinstance(notices[0], Notice), "a Notice.", f"you put in {notices[0]!r}.")
        require(self.job.over.is_set(), f"job.over is set when {case}.", "it is not.")
        return notices[0]


@about("watch")
def check_an_end(trial: Trial) -> None:
    """When a job ends, one notice says how, and none of its processes is left running."""
    for code in 3, 0:
        scene = Scene(trial)
        scene.process.exit.set_result(code)
        notice = scene.notice(scene.watch(), "the process exits")
        job, inbox = scene.job, scene.inbox
        why = "A program that the job started may still be running."
        require(scene.process.killed, "kill_group, even after an exit.", "it was not called.", why)
        checked = scene.git_checked["after"].is_set()
        require(checked, "a call of check_git after the kill.", "there was no such call.")
        require(str(code) in job.state, f"the code {code} in job.state.", f"it is {job.state!r}.")
        text, start = str(notice.text), f"[job] {job}"
        require(text.startswith(start), f"the notice starts with {start!r}.", f"it is {text!r}.")
        require(OUTPUT in text, f"the notice holds the output, {OUTPUT!r}.", f"it is {text!r}.")
        require(notice.origin == "job", "its origin is 'job'.", f"it is {notice.origin!r}.")
        happened = "you gave another sender or none, so the agent still waits for this job."
        require(not inbox.expected(), "the notice is put with sender='job 7'.", happened)
        why = "Code that waits for job.over expects the notice to be in the inbox already."
        require(not inbox.put_late, "the notice, and then job.over.", "job.over came first.", why)


@about("watch")
def check_a_stop(trial: Trial) -> None:
    """A job runs on, even after Ctrl-C, until job.stop is set. Then it is killed."""
    scene = Scene(trial)
    scene.agent.cancel.set()
    if wait([watching := scene.watch()], 0.3).done:
        watching.result()
    left_alone = not (watching.done() or scene.inbox or scene.process.exit.done())
    why = "Only its own end or job.stop ends a job, and agent.cancel does not."
    require(left_alone, "you wait while the process runs.", "you ended the job.", why)
    looks = scene.process.looks
    require(looks < 1000, "a rest between looks.", f"you looked {looks:,} times in a moment.")
    checked = scene.git_checked["during"].wait(PATIENCE)
    require(checked, "calls of check_git while the job runs.", "there was no such call.")
    scene.job.stop.set()
    text = scene.notice(watching, "job.stop is set").text
    require(scene.process.killed, "a stopped job gets kill_group.", "it was not called.")
    why = "Read the exit code before you kill. After the kill, there is always an exit code."
    require("stopped" in text, "the notice says that it was stopped.", f"it is {text!r}.", why)


@about("watch")
def check_a_failed_kill(trial: Trial) -> None:
    """Even if the kill fails, the agent is told."""
    scene = Scene(trial)
    scene.process.unkillable = True
    scene.process.exit.set_result(0)
    scene.notice(scene.watch(), "kill_group raises an error")


@about("job_start")
def check_the_start(trial: Trial) -> None:
    """The call is answered at once, and the inbox expects the notice before `watch` starts."""
    scene = Scene(trial)
    why = "Give in_thread the function `watch` and its arguments, and do not wait for it."
    result, inbox = scene.use("job_start", why, command=COMMAND), scene.inbox
    launches = count(len(scene.launched), "time")
    require(scene.launched == [COMMAND], f"one launch of {COMMAND!r}.", f"you launched {launches}.")
    expected = "a result with the job's number, 7, and without '[job]'."
    is_fit = "7" in result and "[job]" not in result and not result.startswith("ERROR")
    require(is_fit, expected, f"it is {result!r}.")
    job = scene.job
    require(job.command == COMMAND, f"job.command is {COMMAND!r}.", f"it is {job.command!r}.")
    awaited = " and ".join(map(repr, inbox.expected())) or "nothing"
    why = "Without `expect`, -p would exit before the job has ended."
    require(awaited == "'job 7'", "the inbox expects 'job 7'.", f"it expects {awaited}.", why)
    require(
        not inbox.expected_late,
        "`expect` is called before the thread starts.",
        "the thread was running already.",
        "A quick job's notice would come first, and the agent would wait for a second notice.",
        "Calling `expect` after the thread starts",
    )


@about("job_start")
def check_the_limit(trial: Trial) -> None:
    """No job starts while MAX_RUNNING jobs are running. A job that has ended does not count."""
    scene = Scene(trial)
    others = [idea.Job(-n, "sleep 9", FakeLog(scene.agent, -n)) for n in range(idea.MAX_RUNNING)]
    scene.jobs.update({job.id: job for job in others})
    result, launched = scene.use("job_start", command=COMMAND), bool(scene.launched)
    for job in others:
        job.over.set()
    is_refused = "RuntimeError" in result and not launched
    require(is_refused, "a RuntimeError, and no new process.", f"the result is {result!r}.")
    result = scene.use("job_start", command=COMMAND)
    require(scene.launched, "a job starts once the others have ended.", f"you said {result!r}.")


@about("job_start")
def check_in_the_agent(trial: Trial) -> None:
    """In the agent, a job needs approval like any command, and its end starts a turn."""
    scene = Scene(trial)
    trial.use(call("job_start", command=COMMAND), answers=["n"])
    require(
        trial.asked and not scene.launched,
        f"the user is asked about `{COMMAND}`, and after a no it does not run.",
        "it ran with no question.",
        'The gate goes by the effect, which must be Effect("command", the command).',
        "Giving `job_start` a harmless effect",
    )
    trial.use(call("job_start", command=COMMAND), answers=["y"])
    scene.process.exit.set_result(0)
    happened = f"nothing came in {PATIENCE} s."
    why = "Run `watch` on another thread."
    require(scene.job.over.wait(PATIENCE), "a notice when the process exits.", happened, why)
    checked = scene.git_checked["after"].is_set()
    require(checked, "`watch` is given the result of guard_git(agent).", "it got something else.")
    outcome = trial.idle(lambda seen: seen.text)
    require(OUTPUT in outcome.answer, "a notice with the output wakes the agent.", ended(outcome))
    marks = str(scene.agent.messages[:-1]).count("[job]")
    require(marks == 1, "'[job]' is in the history once.", f"it is there {marks} times.")


@about("job_stop")
def check_job_stop(trial: Trial) -> None:
    """job_stop waits for the end, and leaves the notice to `watch`."""
    scene = Scene(trial)
    watching = scene.watch()
    for _ in range(2):  # Stopping a job that is over does no harm.
        result = scene.use("job_stop", "Set job.stop first, and then wait for job.over.", id=7)
        why = "Set job.stop, and wait for job.over before you describe the job."
        require("stopped" in result, "the result says it was stopped.", f"it is {result!r}.", why)
        wait([watching], PATIENCE)
        notices = len(scene.inbox.ready())
        mistake = "Sending a notice from `job_stop` too" if notices > 1 else ""
        require(notices == 1, "one notice, from `watch`.", f"there are {notices}.", mistake=mistake)
    result = scene.use("job_stop", id=8)
    require("no job 8" in result, "an error that says there is no job 8.", f"it is {result!r}.")
