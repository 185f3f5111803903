"""Compaction's flag, its event for hooks, and /compact."""

from common.agent import Agent
from common.services import window
from common.services.kept import Kept
from common.types import Halt, Outcome
from s04_hooks.idea import Event, Hooks, fire
from s05_todo.idea import checklist
from s08_compaction.details import spill
from s08_compaction.details.keep import files_touched, skills_loaded
from s08_compaction.idea import compact


def set_up(agent: Agent) -> None:
    spill.set_up(agent)
    window.set_up(agent)
    agent.shared(Kept).update({"Files touched": files_touched, "Your plan": checklist})
    agent.shared(Kept).update({"Skills that you had loaded": skills_loaded, "hook": start_again})
    agent.shared(Hooks).events.append("PreCompact")
    agent.slash_commands["/compact"] = compact_on_demand


def start_again(agent: Agent) -> str:
    """A summary starts a new history, so a hook can add again what it adds at any start."""
    return "" if agent.parent else fire(Event("SessionStart", agent, subject="compact")).context


def compact_on_demand(agent: Agent, focus: str) -> Outcome | None:
    """swap the history for a summary; add words to say what matters"""
    try:
        if not compact(agent, "manual", focus):
            agent.display.note("Nothing was compacted.")
    except Halt as halt:
        return Outcome(halt.reason, problem=str(halt))
    return None
