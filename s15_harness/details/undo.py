"""/undo: keep each file as it was before a turn's edits, and as they left it."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.files import write_bytes
from common.seams import watches
from common.tools import Call
from common.types import Outcome, Output, Turn
from s02_tool_use.details.disk import MAX_EDIT
from s02_tool_use.details.seen import changing
from s02_tool_use.idea import locate, real_path
from s15_harness.details import undo_store
from s15_harness.details.undo_store import Change, Content

Files = dict[Path, Change]


class Changes:
    def __init__(self) -> None:
        self.files: Files = {}  # of the last turn that changed any
        self.turns: list[str] = []  # the names of this run's turns that did
        self.new_turn = True
        self.unsettled: dict[tuple[Agent, str], Path] = {}  # by call, until its hooks have run
        self.tried: set[str] = set()  # the turns that /undo could not take back whole


@watches
def record(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    if call.effect.kind != "edit" or agent.workspace != agent.project:  # A worktree has git.
        return inner(call)
    changes, path = agent.shared(Changes), locate(agent, call)
    if path.is_file() and path.stat().st_size > MAX_EDIT:
        agent.display.warn(f"  {path.name} is over {MAX_EDIT:,} bytes, too big for /undo to keep.")
        return inner(call)
    before = content_of(path)
    output = inner(call)
    if (after := content_of(path)) != before:
        if changes.new_turn:
            changes.files, changes.new_turn = {}, False
            changes.turns.append(secrets.token_hex(8))
        earlier = changes.files.get(path)
        if earlier and earlier.after == before:
            earlier.after = after
        else:
            changes.files[path] = Change(before, after, partial=earlier is not None)
        changes.unsettled[agent, call.id] = path
        keep(agent, path)
    return output


def settle(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """A hook that formats the file is part of the edit, and not a change by the user."""
    changes, output = agent.shared(Changes), inner(call)
    path = changes.unsettled.pop((agent, call.id), None)
    if path in changes.files and (after := content_of(path)) != changes.files[path].after:
        changes.files[path].after = after
        keep(agent, path)
    return output


def keep(agent: Agent, path: Path) -> None:
    changes = agent.shared(Changes)
    try:
        undo_store.keep(agent, changes.turns[-1], path, changes.files[path])
    except Unusable as error:  # The edit is made, so it must not now look as if it failed.
        agent.display.warn(f"  /undo will not cover this edit. {error}")


def begin_turn(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    agent.shared(Changes).new_turn |= turn.origin == "user"
    return inner(turn)


def undo(agent: Agent, name: str) -> Outcome | None:
    """take back the latest turn's edits; /undo PATH takes back only that file's"""
    only = real_path(agent, name.removeprefix("@").strip("\"'")) if name else None
    try:
        saved = undo_store.turns(agent)
        for turn, conversation in saved.items():
            if files := to_take_back(agent, turn, conversation, only):
                take_back(agent, turn, files)
                return None
    except Unusable as error:
        return Outcome("failed", problem=str(error))
    if only:
        return Outcome("refused", problem=f"There is no edit of {name} to undo.")
    other = next((id for id in saved.values() if id != agent.conversation.id), None)
    hint = f" An earlier one has some: /resume {other}" if other else ""
    agent.display.say(f"There is no edit to undo in this conversation.{hint}")
    return None


def to_take_back(agent: Agent, turn: str, conversation: str, only: Path | None) -> Files:
    """Never another program's work. A file that cannot go back holds things up only once."""
    changes = agent.shared(Changes)
    if conversation != agent.conversation.id and turn not in changes.turns:
        return {}
    files = undo_store.changes_in(agent, turn)
    if only:
        return {path: change for path, change in files.items() if path == only}
    is_stuck = turn in changes.tried and not any(is_untouched(*each) for each in files.items())
    return {} if is_stuck else files


def take_back(agent: Agent, turn: str, files: Files) -> None:
    changes, restored = agent.shared(Changes), []
    changes.new_turn = True
    copies = agent.store / "undone" / f"{datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}"
    for path, change in files.items():
        inside = path.is_relative_to(agent.workspace)
        name = path.relative_to(agent.workspace) if inside else path
        try:
            with changing(agent, path):
                restore(path, change, copy=copies / name.relative_to(name.anchor))
        except OSError as error:
            agent.display.warn(f"{name} is left as it is: {error}")
            changes.tried.add(turn)
            continue
        undo_store.forget(agent, turn, path)
        restored.append(str(name))
        part = " Its earlier edits stay, as something else changed it then." * change.partial
        agent.display.say(f"{'Removed' if change.before is None else 'Restored'} {name}.{part}")
    agent.display.note("What commands did is not undone.")
    if restored:  # The history cannot be edited, so the model is told.
        agent.display.note(f"What /undo replaced is kept in {copies}")
        agent.add_text(f"[The user undid your latest edits to {', '.join(restored)}.]")


def restore(path: Path, change: Change, copy: Path) -> None:
    """The file's present text is copied first, since the user may have saved it during a hook."""

    def refuse_if_changed() -> None:
        if not is_untouched(path, change):
            raise OSError("it has changed since the agent's edit.")

    refuse_if_changed()
    write_bytes(copy, change.after or b"")
    if change.before is None:
        refuse_if_changed()
        path.unlink(missing_ok=True)
    else:
        write_bytes(path, change.before, refuse_if_changed)


def is_untouched(path: Path, change: Change) -> bool:
    with suppress(OSError):
        return path.resolve() == path and content_of(path) == change.after
    return False


def content_of(path: Path) -> Content:
    return path.read_bytes() if path.is_file() else None
