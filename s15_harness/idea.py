"""A few small additions make the agent ready for daily work.

A harness is all the code around the model. This page adds two things that you would miss on your
first day of real work, and builds them from seams that you already know. details/ has a few more.

Project instructions: a file named AGENTS.md or CLAUDE.md joins the system prompt, so that you need
not repeat your project's rules in each conversation.

Undo: we keep a copy of each file from before the agent edits it, and `/undo` puts the copies back.
"""

import secrets
from collections.abc import Callable, Iterator
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.files import write_bytes
from common.tools import Call
from common.types import Outcome, Output, Turn
from s02_tool_use.details.seen import changing
from s02_tool_use.idea import locate, real_path
from s15_harness.details import undo_store
from s15_harness.details.instructions import instruction_texts
from s15_harness.details.undo_store import Change, Changes, content_of, is_too_big, is_untouched

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
MAX_INSTRUCTIONS = 40_000  # characters in all, because every request holds them


def load_instructions(agent: Agent) -> None:
    """This runs once, at the start, because the first request freezes the system prompt."""
    project, room, loaded = agent.folders.project, MAX_INSTRUCTIONS, []
    # `instruction_texts` reads each file that exists, and any file that it names with @path.
    for path, text in instruction_texts(agent, list(places_to_look(agent))):
        name = path.relative_to(project) if path.is_relative_to(project) else path
        if len(text) > room:
            limit = f"instructions are limited to {MAX_INSTRUCTIONS:,} characters in all"
            agent.display.warn(f"{path} is skipped: {limit}. Move some into a skill.")
        elif text:
            agent.instructions.append(f"Instructions from {name}:\n{text}")
            room -= len(text)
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
    """One /undo reverses all the edits that followed one of the user's prompts."""
    if turn.origin == "user":
        agent.shared(Changes).new_turn = True
    return inner(turn)


def record(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """code.py puts this wrapper inside the gate, so it sees only the edits that really run."""
    if call.effect.kind != "edit" or agent.workspace != agent.folders.project:
        return inner(call)  # A teammate's edits are in a worktree, where git can undo them.
    changes, path = agent.shared(Changes), locate(agent, call)
    if is_too_big(agent, path):
        return inner(call)
    before = content_of(path)  # This is None if the file does not exist yet.
    output = inner(call)
    if (after := content_of(path)) != before:
        if changes.new_turn:
            changes.files, changes.new_turn = {}, False
            changes.turns.append(secrets.token_hex(8))
        earlier = changes.files.get(path)
        if earlier and earlier.after == before:  # A second edit keeps the turn's first copy.
            earlier.after = after
        else:
            changes.files[path] = Change(before, after, partial=earlier is not None)
        changes.unsettled[agent, call.id] = path
        undo_store.keep(agent, path)  # The copies are saved, so /undo also works after a restart.
    return output


def record_hooks_work(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """This wrapper goes outside the hooks. A hook that formats the file is part of the edit."""
    changes, output = agent.shared(Changes), inner(call)
    path = changes.unsettled.pop((agent, call.id), None)
    if path in changes.files and (after := content_of(path)) != changes.files[path].after:
        changes.files[path].after = after
        undo_store.keep(agent, path)
    return output


def undo(agent: Agent, name: str) -> Outcome | None:
    """take back the latest turn's edits; /undo PATH takes back only that file's"""
    only = real_path(agent, name.removeprefix("@").strip("\"'")) if name else None
    try:
        turn, files = undo_store.latest_edits(agent, only)
        if files:
            take_back(agent, turn, files)
        elif only:
            return Outcome("refused", problem=f"There is no edit of {name} to undo.")
        else:
            agent.display.say(undo_store.why_there_are_none(agent))
    except Unusable as error:
        return Outcome("failed", problem=str(error))
    return None


def take_back(agent: Agent, turn: str, files: dict[Path, Change]) -> None:
    changes, copies, restored = agent.shared(Changes), undo_store.new_folder(agent), []
    changes.new_turn = True
    for path, change in files.items():
        name = path.relative_to(agent.workspace) if path.is_relative_to(agent.workspace) else path
        try:
            with changing(agent, path):
                restore(path, change, copy=copies / name.relative_to(name.anchor))
        except OSError as error:
            agent.display.warn(f"{name} is left as it is: {error}")
            changes.tried.add(turn)
            continue
        undo_store.forget(agent, turn, path)
        restored.append(str(name))
        agent.display.say(change.describe_undoing(name))
    agent.display.note("What commands did is not undone.")
    if restored:
        agent.display.note(f"What /undo replaced is kept in {copies}")
        # We cannot edit the history, where the model still sees its edits. So we tell the model.
        agent.add_text(f"[The user undid your latest edits to {', '.join(restored)}.]")


def restore(path: Path, change: Change, copy: Path) -> None:
    """Put back one file. Undoing must never destroy the user's own work."""

    def refuse_if_changed() -> None:
        if not is_untouched(path, change):
            raise OSError("it has changed since the agent's edit.")

    refuse_if_changed()
    # The user may have saved the file while a hook ran, so we keep the text that we replace.
    write_bytes(copy, change.after or b"")
    if change.before is None:
        refuse_if_changed()
        path.unlink(missing_ok=True)
    else:
        write_bytes(path, change.before, last_check=refuse_if_changed)
