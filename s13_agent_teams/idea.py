"""Several loops run at once, each in its own worktree, and share tasks and mail.

A subagent ends with its answer, and its parent waits for it. A teammate is a child that keeps
running on its own thread. The agent that you talk to is the lead. The lead starts a teammate and
does not wait. The teammate reads its mail, or else takes a task from the board, or else sleeps.

Two agents that write in one folder would undo each other's work. So each teammate's workspace is a
git worktree: a second checkout, on its own branch. The lead brings that branch's commits into
your branch with the tool teammate_merge.
"""

from pathlib import Path
from sqlite3 import Row
from threading import Thread
from typing import Annotated

from annotated_types import Len, MinLen

from common.agent import Agent
from common.inbox import Notice
from common.runtime.saved.damage import Unusable
from common.tools import Call, Effect, tool
from common.types import Halt
from s10_task_graph.idea import LEAD, board_of, briefing
from s13_agent_teams.details.git import git, merge
from s13_agent_teams.details.limits import commit_first, count_step, stay_home
from s13_agent_teams.details.plan import Plans, hold_changes
from s13_agent_teams.details.post import MAX_MAIL, Post, join, new_mail, origin_for, save_mail
from s13_agent_teams.details.team import Team, share_ctrl_c, sign_off, tidy_up
from s13_agent_teams.details.worktree import Worktree

SHUTDOWN = Notice("Please stop.", "shutdown", when_idle=True)  # teammate_shutdown sends this.
LOOK_AGAIN = 0.25  # seconds. Another program can make a task ready, but it cannot wake us.
SHARED_TOOLS = ("task_list", "task_update", "send_message")
ROLE = """You are {name}, a teammate, in a git worktree of your own. The agent named lead gives you
work by mail and as tasks. For each task: do it, commit, and call task_update. Then end your turn
with a short report, which goes to lead. You are woken when there is more."""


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
    agent.shared(Team).check_room(agent, name)
    child, worktree = agent.child(name, call.id), Worktree(agent, name)  # The child keeps our gate.
    child.workspace = open_worktree(worktree)
    child.instructions.append(ROLE.format(name=name))
    child.add_tools(*(agent.tools[shared] for shared in SHARED_TOOLS if shared in agent.tools))
    child.around_model.append(count_step)  # Two teammates could wake each other for ever.
    child.around_tool += [stay_home, commit_first]
    if require_plan:
        agent.shared(Plans)[name] = "needed"
        child.add_tools(plan_submit)
        child.around_tool.append(hold_changes)

    join(child)  # From now on, mail can reach the teammate.
    send(agent, name, prompt)
    thread = Thread(target=Teammate(agent, child, worktree).live, daemon=True)
    share_ctrl_c(agent, child, thread)
    thread.start()
    return f"{name} is at work on {worktree.branch}. {worktree.starting_point}"


def open_worktree(worktree: Worktree) -> Path:
    with worktree.preparing():  # This makes the branch from HEAD, and cleans up after any crash.
        if not worktree.is_whole():  # An earlier teammate of this name may have left its work.
            add = "worktree", "add", "-ff", "--no-checkout"  # git may still list a deleted folder.
            git(worktree.project, *add, str(worktree.folder), worktree.branch)
            worktree.check_out()
    return worktree.folder


@tool(lambda args: Effect("external"))
def teammate_merge(agent: Agent, name: str) -> str:
    """Merge a teammate's commits into the user's branch. A conflict changes nothing."""
    worktree = Worktree(agent, name)
    said = merge_back(worktree)
    return said if name in agent.shared(Post).agents else f"{said} {worktree.close()}"


def merge_back(worktree: Worktree) -> str:
    commits = worktree.commits_to_merge()  # This raises if somebody else's would come along.
    changes = merge(worktree.project, worktree.branch)  # It is computed before any file changes.
    return worktree.describe(commits, changes)


@tool(lambda args: Effect("bookkeeping"))
def send_message(agent: Agent, to: str, text: Annotated[str, Len(1, MAX_MAIL)]) -> str:
    """Send mail to a teammate, or to lead. It wakes one that is idle."""
    send(agent, to, text)
    return "Sent."


@tool(lambda args: Effect("bookkeeping"))
def plan_submit(agent: Agent, plan: Annotated[str, Len(1, 8_000)]) -> str:
    """Send your plan to lead, and end your turn. Until it is approved, you can only look."""
    agent.shared(Plans)[agent.name] = "submitted"
    send(agent, LEAD, f"Here is my plan, for plan_review.\n{plan}")
    return "Sent. The verdict will wake you."


def send(sender: Agent, to: str, text: str, wake: bool = True) -> None:
    """Mail is saved first and delivered second, so a crash cannot lose it."""
    post = sender.shared(Post)
    with post.lock:
        save_mail(sender, to, text)
        if wake:
            deliver(post.agents[to])


def deliver(reader: Agent) -> None:
    """Mail is a notice in the reader's inbox. Like a job's notice, it wakes an idle agent."""
    with reader.shared(Post).lock:
        for sender, text, mark_taken in new_mail(reader):
            origin = origin_for(reader, sender)
            reader.inbox.put(Notice(f"[mail] From {sender}: {text}", origin, claim=mark_taken))


class Teammate:
    def __init__(self, lead: Agent, agent: Agent, worktree: Worktree) -> None:
        self.lead, self.agent, self.worktree, self.board = lead, agent, worktree, board_of(agent)
        self.tried: set[str] = set()  # A teammate never claims again a task that it gave back.

    def live(self) -> None:
        """Nobody waits for this thread, so the thread itself must report how it ended."""
        try:
            self.work_until_asked_to_stop()
        except Halt as halt:
            self.leave(f"I have stopped. {halt}")
        except Exception as error:
            self.leave(f"I have crashed ({type(error).__name__}: {error}).")
        else:
            self.leave("I have stopped, as you asked.")

    def work_until_asked_to_stop(self) -> None:
        while not self.agent.cancel.is_set():
            with self.agent.shared(Post).lock:  # No mail can arrive while we decide to be idle.
                work = self.mail_or_task()
                self.agent.shared(Team).note_busy(self.agent, work is not None)
            if work is SHUTDOWN:
                return
            if work is None:
                self.agent.inbox.wait(LOOK_AGAIN)  # Sleeping calls no model, so it costs nothing.
            else:
                self.take_turn(work if isinstance(work, Notice) else self.prepare(work))
        raise Halt("cancelled", "Interrupted.")

    def mail_or_task(self) -> Notice | Row | None:
        """Mail comes first, because the mail may say to do something else, or to stop."""
        if notice := self.agent.inbox.take():
            return notice
        if self.board.held() or self.agent.shared(Plans).get(self.agent.name) == "submitted":
            return None  # The teammate must first finish its task, or get its plan reviewed.
        # Our code claims the task, and not the model. The board gives a task to only one teammate.
        if task := self.board.claim_next(skip=self.tried):
            self.tried.add(task["id"])
        return task

    def prepare(self, task: Row) -> Notice:
        """A task uses the work of the tasks that it needs, so we merge their commits first."""
        owners = {needed["owner"] for needed in self.board.needed_by(task["id"])}
        problems = self.worktree.catch_up(sorted(owners - {LEAD}))
        return Notice("\n".join([briefing(self.board, task), *problems]), "task")

    def take_turn(self, notice: Notice) -> None:
        """The model does the work, commits it, and completes the task with task_update."""
        self.agent.display.show_notice(notice, self.agent.name)
        outcome = self.agent.run(
            notice.text, origin_for(self.agent, self.agent.name, notice.origin)
        )
        if outcome.status not in ("finished", "out_of_steps"):
            raise Halt(outcome.status, outcome.problem)
        held = "".join(f"\nI still hold {id}, and wait for your word." for id in self.board.held())
        self.report((outcome.answer or outcome.problem) + held)

    def report(self, text: str, wake: bool = True) -> None:
        try:
            send(self.agent, LEAD, text, wake)
        except Unusable as error:  # The mail's file is damaged, but the lead must still be told.
            self.agent.display.warn(f"{self.agent.name}'s report is not saved. {error}")
            if wake:
                self.lead.inbox.put(Notice(f"[mail] From {self.agent.name}: {text}", "mail"))

    def leave(self, why: str) -> None:
        """Put the task back on the board. Remove the worktree only if no work would be lost."""
        said = f"{why} {tidy_up(self.board, self.worktree)}"
        with sign_off(self.agent, said):  # After Ctrl-C, waking the lead would restart the work.
            self.report(said, wake=not self.agent.cancel.is_set())
