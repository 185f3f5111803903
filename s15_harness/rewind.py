"""Going back to an earlier moment of the conversation: to its files, its history and its state."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from common.agent import Agent
from common.types import Halt, Message
from s15_harness.details.undo_store import Undo, open_store
from s15_harness.idea import note_changes, take_back


@dataclass
class Moment:
    history: list[Message]
    state: dict[str, Any]
    turns: int  # how many turns /undo knew of


def now(agent: Agent) -> Moment:
    return Moment(list(agent.messages), deepcopy(agent.state), len(agent.shared(Undo).turns))


def rewind(agent: Agent, moment: Moment) -> None:
    """/undo would not do. After a turn that changed nothing, it would take back an earlier turn."""
    for turn in reversed(agent.shared(Undo).turns[moment.turns :]):
        with open_store(agent) as store:
            note_changes(store)
            files = store.changes(turn)
        if agent.workspace in files:
            raise Halt("failed", "This try's files were not all copied, so it cannot be undone.")
        if files:
            take_back(agent, turn, files)
    agent.state.clear()
    agent.state.update(deepcopy(moment.state))
    agent.conversation.replace(moment.history)
    agent.turn = replace(agent.turn)  # To whatever watches it, what follows is a new turn.
