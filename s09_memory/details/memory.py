"""/memory, and looking for facts when the user leaves."""

from common.agent import Agent
from common.runtime.saved.damage import needs_a_file
from s09_memory.details.notes import Notes
from s09_memory.details.reflect import reflect
from s09_memory.idea import index_of, label, search


def set_up(agent: Agent) -> None:
    agent.on_leave.append(reflect)
    agent.slash_commands["/memory"] = show_notes


@needs_a_file
def show_notes(agent: Agent, query: str) -> None:
    """the notes; add words to search them"""
    notes = Notes(agent)
    found = [label(name, text) for name, text in search(notes, query, 10).items()]
    agent.display.say(("\n\n".join(found) if query else index_of(notes)) or "No notes.")
    agent.display.note(f"Each is a file that you can edit or delete, in {notes.folder}")
