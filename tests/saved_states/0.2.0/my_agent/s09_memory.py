"""Notes outlive the conversation, and come back when a prompt matches them.

The model learns nothing between conversations, so it writes notes: one Markdown file each, kept
with the project's state. They come back in two places, because the start of a request must never
change. A short list goes into the system prompt, once. What matches a prompt joins that prompt.

When the user leaves, details/reflect.py makes one side call, to note what the model did not.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Protocol

from annotated_types import Len

from common.agent import Agent
from common.text import clip_line, count, text_of
from common.tools import Effect, tool
from common.types import Outcome, Turn

MAX_NOTE = 2_000  # characters
MAX_LISTED = 30  # notes in the system prompt
MAX_RECALLED = 3  # notes added to one prompt
INSTRUCTIONS = "Your latest notes from earlier conversations, which may be out of date:"


class Notebook(Protocol):
    def latest(self) -> list[str]:
        """The names of all the notes, the newest first."""

    def read(self, name: str) -> str:
        """A note's text."""

    def save(self, name: str, text: str) -> str:
        """Write a note, over any that has this name. Returns what to tell the model."""


NotesOf = Callable[[Agent], Notebook]
# The notes that share words with a query, by name: the best first, up to a limit. Words such as
# "the" and "who" do not count.
Search = Callable[[Agent, str, int], dict[str, str]]


# details/memory.py has two more tools: `recall` searches the notes, and `forget` removes one.
@tool(lambda args: Effect("bookkeeping"))
def remember(
    agent: Agent,
    name: Annotated[str, "Like test-command. An existing name corrects that note."],
    text: Annotated[str, Len(1, MAX_NOTE)],
    *,
    notes_of: NotesOf,
) -> str:
    """Save a note for later conversations in this project: a preference, a correction, or a fact
    that the files do not show. Never save secrets, or the state of the present task."""
    return notes_of(agent).save(name, text)


def list_notes(agent: Agent, *, notes_of: NotesOf) -> None:
    """Once, at the start. The system prompt must not change when the notes do."""
    if index := index_of(notes_of(agent)):
        agent.instructions.append(f"{INSTRUCTIONS}\n{index}")


def index_of(notes: Notebook) -> str:
    """A short line for each, and only so many: every request carries this."""
    names = notes.latest()
    lines = [clip_line(f"- {name}: {notes.read(name)}", 100) for name in names[:MAX_LISTED]]
    if len(names) > MAX_LISTED:
        lines.append(f"… and {count(len(names) - MAX_LISTED, 'older note')}, which recall can find")
    return "\n".join(lines)


def add_matches(
    agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn, *, search: Search
) -> Outcome:
    """What depends on the prompt goes into the prompt's own message, at the end of the history."""
    typed = agent.turn.prompt  # By now, hooks may have added their own words to `turn.prompt`.
    found = search(agent, typed, MAX_RECALLED)
    earlier = "\n".join(text_of(message["content"]) for message in agent.messages) if found else ""
    # A note that is in the history already would only be paid for twice.
    new = {name: text for name, text in found.items() if label(name, text) not in earlier}
    if new:
        agent.display.note(f"Recalled: {', '.join(new)}")
    recalled = [label(name, text) for name, text in new.items()]
    return inner(replace(turn, prompt="\n\n".join([turn.prompt, *recalled])))


def label(name: str, text: str) -> str:
    """So that the model does not take a note for the user's words."""
    return f"[Your note {name}, from memory]\n{text}"
