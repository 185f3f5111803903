"""Notes outlive the conversation, and come back when a prompt matches them.

The model learns nothing between conversations, so it writes notes. Each note is a Markdown file in
the project's saved state. Notes come back in two ways, because the start of a request must never
change. A short list of notes goes into the system prompt, once. And the notes that match a prompt
are added to the end of that prompt.

When the user leaves, details/reflect.py makes one side call to find facts that were not noted.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from annotated_types import Len

from common.agent import Agent
from common.runtime.saved.files import write_text
from common.text import clip_line, count, text_of
from common.tools import Effect, tool
from common.types import Outcome, SetupError, Turn
from s09_memory.details.index import open_index, search_words
from s09_memory.details.notes import MAX_NOTE, Notes

MAX_LISTED = 30  # notes in the system prompt
MAX_RECALLED = 3  # notes that are added to one prompt
INSTRUCTIONS = "Your latest notes from earlier conversations, which may be out of date:"
# SQLite's full-text search ranks a note higher if it holds more of the words, and rarer words.
BEST_MATCHES = """SELECT name FROM files JOIN
    (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?) AS best
    ON files.id = best.rowid ORDER BY best.rank"""


# The effect names the notes, because they outlast the conversation. So plan mode refuses this call.
@tool(lambda args: Effect("bookkeeping", "notes"))
def remember(
    agent: Agent,
    name: Annotated[str, "Like test-command. An existing name corrects that note."],
    text: Annotated[str, Len(1, MAX_NOTE)],
) -> str:
    """Save a note for later conversations in this project: a preference, a correction, or a fact
    that the files do not show. Never save secrets, or the state of the present task."""
    return save_note(Notes(agent), name, text)


def save_note(notes: Notes, name: str, text: str) -> str:
    file = notes.file(name)  # This refuses a name that could lead out of the notes' folder.
    is_correction = file.exists()
    if is_correction:  # The model may be wrong about what is out of date.
        notes.keep_a_copy(file)
    write_text(file, text.strip() + "\n")
    return f"{'Corrected' if is_correction else 'Saved'} the note {file.stem}."


@tool(lambda args: Effect("bookkeeping"))
def recall(agent: Agent, query: str) -> str:
    """Search your notes by their words."""
    found = search(Notes(agent), query, 5)
    return "\n\n".join(label(name, text) for name, text in found.items()) or "No note matches."


@tool(lambda args: Effect("bookkeeping", "notes"))
def forget(agent: Agent, name: str) -> str:
    """Remove a note that is no longer true."""
    return Notes(agent).forget(name)


def search(notes: Notes, query: str, limit: int) -> dict[str, str]:
    """The notes that share words with the query, by name, with the best match first."""
    words = search_words(query)  # This leaves out words such as "the" and "who".
    if not words or not notes.folder.is_dir():
        return {}
    # Without the quotes, SQLite would read a word such as NOT as its own syntax.
    any_word = " OR ".join(f'"{word}"' for word in words)
    with open_index(notes) as db:  # This first indexes each file that has changed.
        names = [row["name"] for row in db.execute(BEST_MATCHES, (any_word, limit))]
    return {name: text for name in names if (text := notes.read(name))}


def list_notes(agent: Agent) -> None:
    """This runs once, at the start. The system prompt must not change when the notes change."""
    if index := index_of(Notes(agent)):
        agent.instructions.append(f"{INSTRUCTIONS}\n{index}")


def index_of(notes: Notes) -> str:
    """One short line for each of the latest notes. Every request holds this list."""
    names = notes.latest()
    lines = [clip_line(f"- {name}: {notes.read(name)}", 100) for name in names[:MAX_LISTED]]
    if len(names) > MAX_LISTED:
        lines.append(f"… and {count(len(names) - MAX_LISTED, 'older note')}, which recall can find")
    return "\n".join(lines)


def add_matches(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    """Add the notes that match the prompt to the prompt's own message."""
    typed = agent.turn.prompt  # We skip the words that hooks have added to `turn.prompt`.
    try:
        found = search(Notes(agent), typed, MAX_RECALLED)
    except (OSError, SetupError) as error:  # A damaged index must not stop every prompt.
        agent.display.warn(f"No notes were recalled. {error}")
        found = {}
    earlier = "\n".join(text_of(message["content"]) for message in agent.messages) if found else ""
    # If a note is in the history already, adding it again would only cost tokens.
    new = {name: text for name, text in found.items() if label(name, text) not in earlier}
    if new:
        agent.display.note(f"Recalled: {', '.join(new)}")
    recalled = [label(name, text) for name, text in new.items()]
    return inner(replace(turn, prompt="\n\n".join([turn.prompt, *recalled])))


def label(name: str, text: str) -> str:
    """Without the label, the model could think that the note is part of the user's prompt."""
    return f"[Your note {name}, from memory]\n{text}"
