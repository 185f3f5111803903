"""A slow command answers at once, and its end arrives later through the inbox.

Every call must have its result before the next request, so a slow command holds up the loop. A job
splits that in two. The call's one result says that the job has started. Its end is news, and comes
as a notice: `ask_model` appends that at the next step, and if the agent is idle, it starts a turn.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from subprocess import TimeoutExpired
from threading import Event
from typing import Any

from common.agent import Agent
from common.inbox import Notice
from common.runtime.system.commands import Process, kill_group
from common.runtime.system.threads import in_thread
from common.text import clip_line
from common.tools import Effect, tool


@dataclass
class Job:
    id: int
    command: str
    log: Any  # the file that its output goes to, which the tool job_output reads
    state: str = "is running"
    stop: Event = field(default_factory=Event)  # set to ask for its end; Ctrl-C does not set it
    over: Event = field(default_factory=Event)  # set once it has ended, and the notice is sent

    def __str__(self) -> str:
        return f"Job {self.id} {self.state}: {clip_line(self.command, 200)}"


class Jobs(dict[int, Job]):
    """The jobs of this run, by number. They all end when the program does."""

    def running(self) -> list[Job]:
        return [job for job in self.values() if not job.over.is_set()]

    def numbered(self, id: int) -> Job:
        if id not in self:
            raise LookupError(f"there is no job {id}. A job ends when the program does.")
        return self[id]


LastLines = Callable[[], str]  # once the process is dead: the end of all that it printed


# Its effect is a command, so it passes the same gate as bash.
@tool(lambda args: Effect("command", args["command"]))
def job_start(
    agent: Agent,
    command: str,
    *,
    # Adds a job to Jobs, starts its process in the sandbox, and copies the output to its log.
    launch: Callable[[Agent, str], tuple[Job, Process, LastLines]],
) -> str:
    """Start a slow or endless command in the background, with no time limit. You are told when it
    ends, so do not poll: do other work, or end your turn. Stop a server once you are done."""
    job, process, last_lines = launch(agent, command)
    agent.inbox.expect(f"job {job.id}")  # First, or a quick job's notice could come before this.
    in_thread(watch, agent, job, process, last_lines)
    return f"Job {job.id} is running."


def watch(agent: Agent, job: Job, process: Process, last_lines: LastLines) -> None:
    """The one place where a job ends, so however it ends, the agent is told exactly once."""
    try:
        while process.poll() is None and not job.stop.is_set():
            with suppress(TimeoutExpired):
                process.wait(0.1)
        code = process.returncode
        job.state = "was stopped" if code is None else f"ended with exit={code}"
        kill_group(process)  # and all that it started
    finally:
        # Appending from this thread could come between a call and its result. So we leave a notice.
        text = f"[job] {job}\nThe end of its output:\n{last_lines() or '(nothing)'}"
        agent.inbox.put(Notice(text, "job"), sender=f"job {job.id}")
        job.over.set()


@tool(lambda args: Effect("bookkeeping"))
def job_stop(agent: Agent, id: int) -> str:
    """Kill a job, and all that it started."""
    job = agent.shared(Jobs).numbered(id)
    job.stop.set()  # It only asks. `watch` does the rest, and sends the notice as for any end.
    job.over.wait(10)
    return str(job)
