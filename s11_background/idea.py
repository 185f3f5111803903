"""A slow command runs in the background, and a notice tells when it ends.

Every call must have its result before the next request, so a slow command blocks the loop. A job
is reported in two parts. The call's result says only that the job has started. Later, the
job's end arrives as a notice in `agent.inbox`. If a turn is under way, `ask_model` appends the
notice at the next step. If the agent is idle, the notice starts a new turn.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from common.agent import Agent
from common.inbox import Notice
from common.runtime.system.commands import SYSTEM, Process
from common.text import clip_line
from common.threads import in_thread
from common.tools import Effect, tool
from s03_permissions.sandbox import guard_git
from s11_background.details.log import Log, next_job_id

MAX_RUNNING = 10


@dataclass
class Job:
    id: int
    command: str
    log: Log  # the file that the job's output goes to
    state: str = "is running"
    stop: Event = field(default_factory=Event)  # Set this to stop the job. Ctrl-C does not set it.
    over: Event = field(default_factory=Event)  # This is set when the job's notice has been sent.

    def __str__(self) -> str:
        return f"Job {self.id} {self.state}: {clip_line(self.command, 200)}"


class Jobs(dict[int, Job]):
    """The jobs of this run, by number. They all end when the program ends."""

    def running(self) -> list[Job]:
        return [job for job in self.values() if not job.over.is_set()]

    def numbered(self, id: int) -> Job:
        if id not in self:
            raise LookupError(f"there is no job {id}. A job ends when the program does.")
        return self[id]


# The effect is a command, so the gate checks a job in the same way as a call of bash.
@tool(lambda args: Effect("command", args["command"]))
def job_start(agent: Agent, command: str) -> str:
    """Start a slow or endless command in the background, with no time limit. You are told when it
    ends, so do not poll: do other work, or end your turn. Stop a server once you are done."""
    jobs = agent.shared(Jobs)
    if len(jobs.running()) >= MAX_RUNNING:
        raise RuntimeError(f"{MAX_RUNNING} jobs are running. Stop one, or wait for one to end.")
    id = next_job_id(agent, jobs)
    log, check_git = Log(agent, id), guard_git(agent)
    process = agent.start_command(agent, command)  # A job gets the same sandbox as bash.
    log.record(process)  # Two threads now copy the process's output to the log.
    job = jobs[id] = Job(id, command, log)
    # `-p` waits for expected notices. We call `expect` before `watch` can send a quick notice.
    agent.inbox.expect(f"job {id}")
    in_thread(watch, agent, job, process, check_git)
    return f"Job {id} is running."


def watch(agent: Agent, job: Job, process: Process, check_git: Callable[[], object]) -> None:
    """Every kind of ending goes through this function, so the agent is told exactly once."""
    try:
        while process.poll() is None and not job.stop.is_set():
            time.sleep(0.05)
            check_git()  # The sandbox must notice if a job creates a file that git would run.
        code = process.returncode
        job.state = "was stopped" if code is None else f"ended with exit={code}"
        SYSTEM.kill_group(process)  # This also kills whatever the job has started.
        check_git()
    except OSError as error:  # We could not guard git's files, so the job must not go on.
        SYSTEM.kill_group(process)
        job.state = f"was stopped ({error})"
    finally:
        # If this thread appended a message, it could come between a call and that call's result.
        # So we leave a notice, and the agent's own thread appends the notice at a safe moment.
        text = f"[job] {job}\nThe end of its output:\n{job.log.tail() or '(nothing)'}"
        agent.inbox.put(Notice(text, "job"), sender=f"job {job.id}")
        job.over.set()


@tool(lambda args: Effect("bookkeeping"))
def job_output(agent: Agent, id: int) -> str:
    """Read the next piece of a job's output, from where you last stopped."""
    job = agent.shared(Jobs).numbered(id)
    return f"{job}\n{job.log.read_on(agent.max_output // 2) or '(no new output)'}"


@tool(lambda args: Effect("bookkeeping"))
def job_stop(agent: Agent, id: int) -> str:
    """Kill a job, and all that it started."""
    job = agent.shared(Jobs).numbered(id)
    job.stop.set()  # `watch` sees this, kills the process, and sends the usual notice.
    job.over.wait(10)
    return str(job)
