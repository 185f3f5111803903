"""A few small additions make the agent ready for daily work.

A harness is all the code around the model. This page adds two things that you would miss on your
first day of real work, and builds them from seams that you already know. details/ has a few more.

Project instructions: a file named AGENTS.md or CLAUDE.md joins the system prompt, so that you need
not repeat your project's rules in each conversation.

Undo: before a call can change any file, we save a copy of each file that the call may change. After
the call, we note which files differ from their copies. `/undo` puts those copies back.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.damage import Unusable, needs_a_file
from common.services.disk import one_writer
from common.text import shorten
from common.tools import Call
from common.types import Outcome, Output, Turn
from s15_harness.details import scopes, undoing
from s15_harness.details.contents import Change, Content, content_of, put
from s15_harness.details.instructions import instruction_texts, nearest_first
from s15_harness.details.undo_store import Store, Undo, open_store, or_note_a_gap

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
MAX_INSTRUCTIONS = 40_000  # characters in all, because every request holds them


def load_instructions(agent: Agent) -> None:
    """This runs once, at the start, because the first request freezes the system prompt."""
    project, room = agent.folders.project, MAX_INSTRUCTIONS
    # `instruction_texts` reads each file that exists, and any file that it names with @path.
    texts = dict(instruction_texts(agent, list(places_to_look(agent))))
    for path in nearest_first(texts, project):  # The most specific files get the room first.
        if len(texts[path]) > room:
            limit = f"instructions are limited to {MAX_INSTRUCTIONS:,} characters in all"
            agent.display.warn(f"{path} is skipped: {limit}. Move some into a skill.")
            texts[path] = ""
        room -= len(texts[path])
    loaded = []
    for path, text in texts.items():
        name = path.relative_to(project) if path.is_relative_to(project) else path
        if text:
            agent.instructions.append(f"Instructions from {name}:\n{text}")
            loaded.append(str(name))
    if loaded:
        agent.display.note(f"Instructions: {', '.join(loaded)}")


def places_to_look(agent: Agent) -> Iterator[tuple[Path, Path]]:
    """Each file, with the folder that it must stay inside. The most specific file comes last."""
    home, project = agent.folders.user_home, agent.folders.project
    yield home / ".claude/CLAUDE.md", home
    upwards = [project, *project.parents]
    top = next((folder for folder in upwards if (folder / ".git").exists()), project)
    for folder in reversed(upwards[: upwards.index(top) + 1]):
        names = CLAUDE_FILES if (folder / "CLAUDE.md").exists() else ("AGENTS.md", *CLAUDE_FILES)
        for name in names:
            yield folder / name, top


def begin_turn(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    """One /undo reverses all the changes that followed one of the user's prompts."""
    if turn.origin == "user":
        scopes.stop_following_jobs(agent)
        agent.shared(Undo).new_turn()
    outcome = inner(turn)
    if scopes.has_late_writers(agent):
        with suppress(Unusable), open_store(agent) as store:
            note_changes(store, scopes.allow_for_stop_hooks(agent, store))
    return outcome


def copy_first(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """code.py puts this wrapper inside the gate, so it sees only the calls that really run."""
    # An edit may change one file, and a command may change any file in the workspace.
    if scope := scopes.scope_of(agent, call):
        with or_note_a_gap(agent), open_store(agent) as store:  # This is one transaction.
            note_changes(store)  # A job or a crash may have left an earlier call's changes.
            store.copy(scope)
            agent.shared(Undo).running[agent, call.id] = store.begin(scope)
    return inner(call)  # The copies are on the disk now, so even a crash cannot lose them.


def record(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """This wrapper goes outside the hooks. A hook that formats a file is part of the call."""
    try:
        return inner(call)
    finally:
        if ended := scopes.end_call(agent, call):
            # If this fails, the call stays open in the store, and the next look finds its changes.
            with suppress(Unusable), open_store(agent) as store:
                note_changes(store, ended)


def note_changes(store: Store, ended: str = "") -> None:
    for turn, path, before, after in store.changes_of_calls(ended):
        store.keep(turn, path, combine(store.change(turn, path), before, after))


def combine(earlier: Change | None, before: Content | None, after: Content | None) -> Change:
    """A turn has one Change for each file, however often it changes that file."""
    if earlier and earlier.after == before:
        return Change(earlier.before, after, earlier.partial)
    # If the user saved the file between two calls, undo must go back only to the user's text.
    return Change(before, after, partial=earlier is not None)


@needs_a_file
def undo(agent: Agent, name: str) -> Outcome | None:
    """take back the latest turn's changes; /undo PATH takes back only that file's"""
    scopes.stop_following_jobs(agent)
    with open_store(agent) as store:
        note_changes(store)
        turn, files = undoing.latest_changes(agent, store, name)
        if agent.workspace in files:  # To take back half of a turn would be a nasty surprise.
            store.forget(turn, agent.workspace)
            return Outcome("refused", problem=undoing.HAS_A_GAP)
        if not files and name:
            return Outcome("refused", problem=f"There is no edit of {name} to undo.")
        if not files:
            agent.display.say(undoing.why_there_are_none(agent, store))
            return None
    take_back(agent, turn, files)
    return None


def take_back(agent: Agent, turn: str, files: dict[Path, Change]) -> None:
    report = undoing.Report(agent)
    agent.shared(Undo).new_turn()
    for path, change in undoing.in_a_safe_order(report.without_users_own(files)):
        try:
            if report.can_restore(path, change):
                with one_writer(agent):
                    restore(path, change, copy=report.copy_of(path))
                report.add(path, change)
        except OSError as error:
            report.leave(path, error)
            agent.shared(Undo).tried.add(turn)
    report.show()
    if report.restored:
        # We cannot edit the history, where the model still sees its changes. So we tell the model.
        names = shorten(", ".join(report.restored), 2_000)
        agent.add_text(f"[The user undid your latest changes to {names}.]")
    with open_store(agent) as store:
        for path in report.done:
            store.forget(turn, path)


def restore(path: Path, change: Change, copy: Path) -> None:
    """Put back one file. Undoing must never destroy the user's own work."""

    def refuse_if_changed() -> None:
        if content_of(path) != change.after:
            raise OSError("it has changed since the agent changed it.")

    refuse_if_changed()
    if change.after:  # The user may have saved it while a command ran, so we keep what we replace.
        put(copy, change.after)
    put(path, change.before, last_check=refuse_if_changed)
