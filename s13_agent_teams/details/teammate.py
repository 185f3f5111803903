"""A teammate's dealings with its lead, its worktree and its plan."""

from sqlite3 import Row

from common.agent import Agent
from common.inbox import Notice
from common.runtime.saved.damage import Unusable
from s10_task_graph.details.board import Board
from s10_task_graph.details.tasks import LEAD, board_of, briefing
from s13_agent_teams import idea
from s13_agent_teams.details import mail
from s13_agent_teams.details.plan import Plans
from s13_agent_teams.details.worktree import Worktree


class Teammate(idea.Teammate):
    board: Board

    def __init__(self, lead: Agent, agent: Agent, worktree: Worktree) -> None:
        super().__init__(agent, board_of(agent))
        self.lead, self.worktree = lead, worktree
        self.active = True

    def mail_or_task(self) -> Notice | Row | None:
        """The lead must know whether to wait for us, so we tell it what we found."""
        with self.agent.shared(mail.Post).lock:  # So that no mail arrives as we declare it idle.
            if work := super().mail_or_task():
                self.lead.inbox.expect(self.agent.name)
            else:
                self.lead.inbox.stop_expecting(self.agent.name)
            return work

    def awaits_approval(self) -> bool:
        return self.agent.shared(Plans).get(self.agent.name) == "submitted"

    def prepare(self, task: Row) -> Notice:
        """A task builds on those that it needs, so their commits are merged in first."""
        board = board_of(self.agent)
        owners = {needed["owner"] for needed in board.needed_by(task["id"])}
        problems = self.worktree.catch_up(sorted(owners - {LEAD}))
        return Notice("\n".join([briefing(board, task), *problems]), "task")

    def report(self, text: str, wake: bool = True) -> None:
        try:
            mail.send(self.agent, LEAD, text, wake)
        except Unusable as error:  # The lead is waiting, and must still hear.
            self.agent.display.warn(f"{self.agent.name}'s report is not saved. {error}")
            if wake:
                self.lead.inbox.put(Notice(f"[mail] From {self.agent.name}: {text}", "mail"))

    def leave(self, why: str) -> None:
        """However it ends, its task goes back and its work is kept."""
        self.doing, said = "stopped", [why]
        try:
            for id in self.board.held():
                note = f"{self.agent.name} stopped half-way. See {self.worktree.folder}"
                self.board.update(id, "pending", note)
                said.append(f"The task {id} is free again.")
            said.append(self.worktree.close())
        except Exception as error:
            said.append(f"Tidying up failed ({error}). See {self.worktree.folder}")
        with self.agent.shared(mail.Post).lock:
            try:
                # After Ctrl-C, waking the lead would start the work up again.
                if interrupted := self.agent.cancel.is_set():
                    self.agent.display.warn(f"{self.agent.name}: {' '.join(said)}")
                self.report(" ".join(said), wake=not interrupted)
            finally:
                self.active = False
                del self.agent.shared(mail.Post).agents[self.agent.name]
                self.lead.inbox.stop_expecting(self.agent.name)
