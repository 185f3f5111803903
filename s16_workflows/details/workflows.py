"""How the model and the user reach workflows. DBOS is started only when one of them does."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING, Any

from common.agent import Agent
from common.inbox import Notice
from common.services.kept import Kept
from common.text import shorten
from common.threads import in_thread
from common.tools import Effect, tool
from common.types import Outcome, SetupError
from s14_mcp.idea import add_tools
from s16_workflows.details import database
from s16_workflows.details.library import Library, load_workflows
from s16_workflows.idea import Engine

if TYPE_CHECKING:
    from s16_workflows.details.runs import Runs

MAX_NOTICE = 20_000  # characters
ENGINE = Lock()  # DBOS is one global object.
USAGE = "Use /workflows alone, or with status, resume or cancel and a run's id."


class Started:
    def __init__(self) -> None:
        self.runs: Runs | None = None
        self.watched: set[str] = set()
        self.running, self.lock = ExitStack(), Lock()


def set_up_commands(agent: Agent) -> None:
    agent.on_start += [load_workflows, describe_workflows]
    agent.on_close.append(lambda agent: agent.shared(Started).running.close())
    agent.shared(Kept)["Your workflows"] = lambda agent: " ".join(agent.shared(Started).watched)
    agent.slash_commands["/workflows"] = slash_command


@tool(lambda args: Effect("external"))
def workflow_run(agent: Agent, name: str, args: dict[str, Any] | None = None) -> str:
    """Start a workflow: fixed steps, each an agent. You are told its result, so do not poll."""
    id = runs_of(agent).start(name, args or {}, agent.turn.origin)
    watch(agent, id)
    return f"{id} has started."


@tool(lambda args: Effect("bookkeeping"))
def workflow_status(agent: Agent, id: str) -> str:
    """Show a run's steps, and its result if it has one."""
    return runs_of(agent).describe(id)


TOOLS = workflow_run, workflow_status


def watch(agent: Agent, id: str) -> None:
    """As with a job, the end comes through the inbox."""
    watched, runs = agent.shared(Started).watched, runs_of(agent)

    def follow() -> None:
        try:
            outcome = runs.follow(id, agent.cancel)
            if outcome.status != "cancelled":  # Waking the agent might start the work up again.
                text = outcome.problem or f"{id} is done.\n{outcome.answer}"
                agent.inbox.put(Notice(f"[workflow] {shorten(text, MAX_NOTICE)}", "workflow"), id)
            elif outcome.problem:
                agent.display.warn(outcome.problem)
        finally:
            watched.discard(id)
            agent.inbox.stop_expecting(id)

    if id not in watched:
        watched.add(id)
        agent.inbox.expect(id)
        in_thread(follow)


def runs_of(agent: Agent) -> Runs:
    started = agent.shared(Started)
    with started.lock, ExitStack() as running:
        if started.runs is None:
            add_tools(agent)  # Steps get the MCP tools too.
            with agent.display.waiting("starting the workflow engine"):
                started.runs = start_engine(agent, running)
            started.running = running.pop_all()
        return started.runs


def slash_command(agent: Agent, words: str) -> Outcome | None:
    """list the workflows and their runs; add status, resume or cancel, and an id"""
    try:
        match words.split():
            case []:
                agent.display.say(overview(agent))
            case ["status", id]:
                agent.display.say(runs_of(agent).describe(id))
            case ["resume", id]:
                runs_of(agent).resume(id)
                watch(agent, id)
            case ["cancel", id]:
                runs_of(agent).cancel(id)
                agent.display.say(runs_of(agent).describe(id))
            case _:
                raise SetupError(USAGE)
    except SetupError as error:
        return Outcome("misconfigured", problem=str(error))
    return None


def overview(agent: Agent) -> str:
    return f"{agent.shared(Library).listing()}\n\n{runs_of(agent).listing()}"


def describe_workflows(agent: Agent) -> None:
    listing = agent.shared(Library).listing()
    if offered := agent.tools.get(workflow_run.name):  # A deny rule may have removed the tool.
        description = f"{offered.description} The workflows:\n{listing}"
        agent.add_tools(replace(offered, description=description))


def start_engine(agent: Agent, running: ExitStack) -> Runs:
    if not find_spec("dbos"):
        cure = "On Windows for ARM, install Python for x64, delete .venv, and set up again."
        raise SetupError(f"Workflows need DBOS, which is not installed. {cure}")
    from dbos import DBOS

    from s16_workflows.details.runs import Runs

    if not ENGINE.acquire(blocking=False):
        cure = "Close that agent first, or give this one a process of its own."
        raise SetupError(f"Another agent in this process is using the workflow engine. {cure}")
    running.callback(ENGINE.release)
    url = database.shared_url(agent)
    pool, name = database.claim_pool(agent, url, running)
    running.callback(DBOS.destroy, destroy_registry=True)
    engine = Engine(agent, pool)
    database.launch(agent, url, name, (engine.runs_queue, engine.steps_queue), running)
    running.callback(engine.watcher.close)
    if url and not agent.options.worker:
        agent.display.note("Runs go to the shared queue, and wait there for a --worker.")
    return Runs(agent, engine)
