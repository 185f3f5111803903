"""/jobs, stopping the jobs at the end, and telling the model after a restart."""

from common.agent import Agent
from common.services.kept import Kept
from s11_background.idea import Job, Jobs


def set_up(agent: Agent) -> None:
    agent.shared(Kept)["Your jobs"] = lambda agent: listing(agent.shared(Jobs).running())
    agent.slash_commands["/jobs"] = show_jobs
    agent.on_start.append(after_a_restart)
    agent.on_resume.append(after_a_restart)
    agent.on_close.append(stop_all)


def stop_all(agent: Agent) -> None:
    running = agent.shared(Jobs).running()
    for job in running:
        job.stop.set()
    for job in running:
        job.over.wait(10)
        agent.display.warn(str(job))


def after_a_restart(agent: Agent) -> None:
    """Or the model would wait for a notice that can never come."""
    if not agent.shared(Jobs).running() and agent.state.pop("has_jobs", False):
        agent.add_text("[job] The program was restarted, so none of your jobs is still running.")


def listing(jobs: list[Job]) -> str:
    return "\n".join(map(str, jobs))


def show_jobs(agent: Agent, _: str) -> None:
    """commands in the background"""
    for job in agent.shared(Jobs).values():
        agent.display.say(str(job))
        agent.display.note(f"  {job.log.path}")
    if not agent.shared(Jobs):
        agent.display.say("There are no jobs.")
