"""The lead's other tools, /team, and keeping in touch with the team around each turn."""

from collections.abc import Callable
from contextlib import suppress

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.runs import Run
from common.services.kept import Holds, Kept
from common.tools import Effect, tool
from common.types import Outcome, Turn
from s10_task_graph.idea import LEAD, Board
from s13_agent_teams.details.plan import Plans
from s13_agent_teams.details.post import Post, database, join, or_warn, teammate_named
from s13_agent_teams.details.team import Team
from s13_agent_teams.details.worktree import branch_of
from s13_agent_teams.idea import SHUTDOWN, deliver, send

AT_WORK = "Teammates report to this conversation. Have them shut down, or press Ctrl-C."


def set_up(agent: Agent) -> None:
    agent.on_start.append(join)
    agent.shared(Kept)["The team"] = roster
    agent.shared(Holds).append(lambda agent: AT_WORK if agent.shared(Team).active() else "")
    agent.slash_commands["/team"] = show_team
    agent.on_close.append(stop_everyone)


@tool(lambda args: Effect("bookkeeping"))
def teammate_shutdown(agent: Agent, name: str) -> str:
    """Ask a teammate to stop once its turn is over. Work that is not merged is kept."""
    with agent.shared(Post).lock:
        teammate_named(agent, name).inbox.put(SHUTDOWN)
        agent.inbox.expect(name)
    return f"{name} will confirm by mail."


@tool(lambda args: Effect("bookkeeping"))
def plan_review(agent: Agent, name: str, approve: bool, feedback: str = "") -> str:
    """Approve or reject the plan that a teammate has submitted."""
    if agent.shared(Plans).get(name) != "submitted":
        raise LookupError(f"{name} has no plan that is waiting for a verdict.")
    verdict = "approved" if approve else "rejected, so submit another"
    with agent.shared(Post).lock:
        agent.shared(Plans)[name] = "approved" if approve else "needed"
        send(agent, name, f"Your plan is {verdict}. {feedback}")  # Either verdict wakes it.
    return "Sent."


TOOLS = teammate_shutdown, plan_review


def keep_in_touch(lead: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    if database(lead).exists():
        with or_warn(lead):
            deliver(lead)  # Some mail may be left from before a crash or a Ctrl-C.
    outcome, post = inner(turn), lead.shared(Post)
    with post.lock:  # The turn may have made tasks ready, so wait until each teammate has looked.
        for name in post.agents.keys() - {LEAD}:
            lead.inbox.expect(name)
    return outcome


def stop_everyone(agent: Agent) -> None:
    team = agent.shared(Team)
    team.cancel.set()
    for thread in team.threads:
        thread.join(10)


def roster(agent: Agent) -> str:
    lines = []
    for name, doing in agent.shared(Team).doing.items():
        tasks = ", the board cannot be read"
        with suppress(Unusable):  # Compaction asks for the roster, and must work without a board.
            held = Board(agent.folders.store, agent.shared(Run), name).held()
            tasks = "".join(f", holds {id}" for id in held)
        verdict = f", plan {state}" if (state := agent.shared(Plans).get(name)) else ""
        lines.append(f"{name}: {doing}{tasks}{verdict} ({branch_of(name)})")
    return "\n".join(lines)


def show_team(agent: Agent, _: str) -> None:
    """who is doing what"""
    agent.display.say(roster(agent) or "No team.")
