"""The lead's side: starting teammates, merging their work, and stopping them."""

from contextlib import suppress
from threading import Event
from typing import Annotated

from annotated_types import MinLen

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.database import check_file
from common.runtime.system.threads import in_thread
from common.tools import Call, Effect, tool
from s08_compaction.details.keep import Kept
from s10_task_graph.details.tasks import task_list, task_update
from s13_agent_teams.details import limits, mail, plan
from s13_agent_teams.details.teammate import Teammate
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import SHUTDOWN

MAX_TEAMMATES = 6
ROLE = """You are {name}, a teammate, in a git worktree of your own. The agent named lead gives you
work by mail and as tasks. For each task: do it, commit, and call task_update. Then end your turn
with a short report, which goes to lead. You are woken when there is more."""
INHERITED = (
    "It does NOT start from HEAD. It takes up this unmerged work of an earlier teammate of that "
    "name, and a merge would bring it. If you do not want that work, spawn another name."
)


class Team(dict[str, Teammate]):
    def __init__(self) -> None:
        self.cancel = Event()  # not the lead's, which is cleared again at its next turn

    def active(self) -> list[Teammate]:
        return [teammate for teammate in self.values() if teammate.active]


def attach(agent: Agent) -> None:
    agent.add_tools(*TOOLS, inherited=False)
    set_up(agent)


def set_up(agent: Agent) -> None:
    mail.attach(agent)
    agent.shared(Kept)["The team"] = roster
    agent.slash_commands["/team"] = show_team
    agent.on_close.append(stop_everyone)


@tool(lambda args: Effect("external"))
def teammate_spawn(
    agent: Agent,
    call: Call,
    name: Annotated[str, "Lower-case letters, digits and -."],
    prompt: Annotated[str, MinLen(1)],
    require_plan: Annotated[bool, "It can only look until you approve its plan."] = False,
) -> str:
    """Start an agent that works alongside you, in its own git worktree made from HEAD. It claims
    ready tasks from the board by itself and reports by mail, which wakes you: do not poll."""
    team = agent.shared(Team)
    if name in agent.shared(mail.Post).agents:
        raise ValueError(f"the name {name} is taken.")
    if len(team.active()) >= MAX_TEAMMATES:
        raise RuntimeError(f"a team has at most {MAX_TEAMMATES} teammates. Shut one down.")
    check_file(mail.database(agent), mail.SCHEMA)  # Now, while there is nothing to undo.
    if team.cancel.is_set():
        team.cancel = Event()

    child, worktree = agent.child(name, call.id), Worktree(agent, name)
    child.workspace, child.cancel = worktree.open(), team.cancel
    shared_tools = task_list.name, task_update.name, mail.send_message.name
    child.add_tools(*(agent.tools[name] for name in shared_tools if name in agent.tools))
    child.instructions.append(ROLE.format(name=name))
    limits.attach(child, worktree)
    plan.require(child, require_plan)

    teammate = team[name] = Teammate(agent, child, worktree)
    mail.join(child)
    mail.send(agent, name, prompt)
    teammate.thread.start()
    in_thread(pass_on_ctrl_c, teammate)
    said = f"{name} is at work on {worktree.branch}. It sees only what has been committed."
    return f"{said}\n{INHERITED}\n{worktree.inherited}" if worktree.inherited else said


@tool(lambda args: Effect("external"))
def teammate_merge(agent: Agent, name: str) -> str:
    """Merge a teammate's commits into the user's branch. A conflict changes nothing."""
    worktree = Worktree(agent, name)
    said = worktree.merge_back()
    return said if name in agent.shared(mail.Post).agents else f"{said} {worktree.close()}"


@tool(lambda args: Effect("bookkeeping"))
def teammate_shutdown(agent: Agent, name: str) -> str:
    """Ask a teammate to stop once its turn is over. Work that is not merged is kept."""
    with agent.shared(mail.Post).lock:
        mail.teammate_named(agent, name).inbox.put(SHUTDOWN)
        agent.inbox.expect(name)
    return f"{name} will confirm by mail."


TOOLS = teammate_spawn, teammate_merge, teammate_shutdown, plan.plan_review


def pass_on_ctrl_c(teammate: Teammate) -> None:
    while teammate.active and not teammate.agent.cancel.is_set():
        if teammate.lead.cancel.wait(0.1):
            teammate.agent.cancel.set()


def stop_everyone(agent: Agent) -> None:
    team = agent.shared(Team)
    team.cancel.set()
    for teammate in team.values():
        teammate.thread.join(10)


def roster(agent: Agent) -> str:
    lines = []
    for name, teammate in agent.shared(Team).items():
        tasks = ", the board cannot be read"
        with suppress(Unusable):  # Compaction asks for this, and must not depend on the board.
            tasks = "".join(f", holds {id}" for id in teammate.board.held())
        verdict = f", plan {state}" if (state := agent.shared(plan.Plans).get(name)) else ""
        lines.append(f"{name}: {teammate.doing}{tasks}{verdict} ({teammate.worktree.branch})")
    return "\n".join(lines)


def show_team(agent: Agent, _: str) -> None:
    """who is doing what"""
    agent.display.say(roster(agent) or "No team.")
