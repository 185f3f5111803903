"""The flags that run a workflow, or a worker, in place of a conversation."""

from argparse import ArgumentTypeError

from common.agent import Agent
from common.flags import chosen_flags
from common.types import Outcome, SetupError
from s16_workflows.details import workflows
from s16_workflows.details.database import URL, shared_url
from s16_workflows.details.workflows import overview, runs_of


def set_up(agent: Agent) -> None:
    workflows.set_up_commands(agent)
    add = agent.flags.add_argument_group("workflows").add_argument
    for flag, value, work in [
        ("--workflow", "NAME", run),
        ("--workflow-status", "ID", status),
        ("--workflow-resume", "ID", resume),
        ("--workflow-cancel", "ID", cancel),
        ("--worker", "NAME", work_for_others),
    ]:
        add(flag, metavar=value, help=work.__doc__)
        agent.one_offs[flag] = work
    add("--workflows", action="store_const", const=True, help="list the workflows and their runs")
    agent.one_offs["--workflows"] = lambda agent: Outcome("finished", overview(agent))
    add("--arg", metavar="NAME=VALUE", type=pair, action="append", help="one for --workflow")
    agent.on_start.insert(0, check_flags)  # First, so that a worker is asked nothing at all.


def check_flags(agent: Agent) -> None:
    options = agent.options
    ours = [flag for flag in chosen_flags(agent) if flag.startswith("--work")]
    if ours and options.prompt is not None:
        raise SetupError(f"{ours[0]} takes no prompt. Drop -p; a workflow takes --arg NAME=VALUE.")
    if options.arg and options.workflow is None:
        raise SetupError("--arg is for a workflow. Add --workflow NAME.")
    if options.worker is not None:
        if not options.worker or not shared_url(agent):
            raise SetupError(f"A worker needs a name, and {URL} set to a PostgreSQL database.")
        agent.display.attended = False


def run(agent: Agent) -> Outcome:
    """run a workflow, and print its result"""
    id = runs_of(agent).start(agent.options.workflow, dict(agent.options.arg or []), "workflow")
    agent.display.note(f"Started {id}")
    return runs_of(agent).follow(id, agent.cancel)


def status(agent: Agent) -> Outcome:
    """show a run's steps"""
    return Outcome("finished", runs_of(agent).describe(agent.options.workflow_status))


def resume(agent: Agent) -> Outcome:
    """go on with a run that stopped, failed or was cancelled"""
    runs_of(agent).resume(agent.options.workflow_resume)
    return runs_of(agent).follow(agent.options.workflow_resume, agent.cancel)


def cancel(agent: Agent) -> Outcome:
    """stop a run, wherever it is running"""
    runs_of(agent).cancel(agent.options.workflow_cancel)
    return Outcome("finished", runs_of(agent).describe(agent.options.workflow_cancel))


def work_for_others(agent: Agent) -> Outcome:
    """take steps from the shared queue until stopped"""
    runs_of(agent)
    agent.display.say(f"The worker {agent.options.worker} is ready. Ctrl-C stops it.")
    agent.cancel.wait()
    return Outcome("cancelled", problem="Stopped. Under this name again, it takes up its steps.")


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, like base=main, not {text!r}")
    return name, value
