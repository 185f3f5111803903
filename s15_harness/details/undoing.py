"""Choosing the turn that /undo takes back, the order of its files, and what the user is told."""

import os
import secrets
import stat
from datetime import datetime
from pathlib import Path

from common.agent import Agent
from common.formats.answers import is_yes
from common.text import shorten
from s02_tool_use.idea import real_path
from s15_harness.details.contents import Change, content_of, put
from s15_harness.details.undo_store import Store, Undo

MAX_NAMED = 40
NO_COPY = "/undo has no copy of what is ignored, very large or unreadable."
PASSED_OVER = "This is an earlier turn. Later commands changed no file that /undo covers."
HAS_A_GAP = (
    "Nothing was undone, because the latest turn's copies could not all be saved. "
    "Type /undo again for what was saved of that turn, or else for the turn before."
)


def latest_changes(agent: Agent, store: Store, name: str) -> tuple[str, dict[Path, Change]]:
    """Never another program's work. A turn that cannot be taken back is offered only once."""
    undo, name = agent.shared(Undo), name.removeprefix("@").strip("\"'")
    named = real_path(agent, name), Path(os.path.abspath(agent.workspace / name))
    for turn, conversation in store.turns().items():
        if conversation == agent.conversation.id or turn in undo.turns:
            files = store.changes(turn)
            if name and agent.workspace not in files:
                files = {p: c for p, c in files.items() if any(map(p.is_relative_to, named))}
            untouched = (content_of(path) == change.after for path, change in files.items())
            if files and (name or turn not in undo.tried or any(untouched)):
                later = set(
                    undo.turns[undo.turns.index(turn) + 1 :] if turn in undo.turns else undo.turns
                )
                if not name and later & undo.begun:
                    agent.display.warn(PASSED_OVER)
                undo.begun -= {turn, *later}
                return turn, files
    return "", {}


def why_there_are_none(agent: Agent, store: Store) -> str:
    other = next((id for id in store.turns().values() if id != agent.conversation.id), None)
    hint = f" An earlier one has some: /resume {other}" if other else ""
    return f"There is no edit to undo in this conversation.{hint}"


def in_a_safe_order(files: dict[Path, Change]) -> list[tuple[Path, Change]]:
    """A new folder is emptied before it is removed, and an old one is made before it is filled."""
    new = sorted((path for path in files if not files[path].before), reverse=True)
    return [(path, files[path]) for path in [*new, *sorted(files.keys() - new)]]


class Report:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.restored, self.done = agent, list[str](), list[Path]()
        name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}"
        self.folder = agent.folders.store.resolve() / "undone" / name
        self.lines, self.warnings = list[str](), list[str]()

    def name_of(self, path: Path) -> Path:
        inside = path.is_relative_to(self.agent.workspace)
        return path.relative_to(self.agent.workspace) if inside else path

    def copy_of(self, path: Path) -> Path:
        copy = self.folder / self.name_of(path).relative_to(self.name_of(path).anchor)
        for folder in reversed(
            copy.parents
        ):  # The copy of a read-only folder is still to be filled.
            if folder.is_relative_to(self.folder) and folder.is_dir() and not folder.is_symlink():
                folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
        return copy

    def without_users_own(self, files: dict[Path, Change]) -> dict[Path, Change]:
        """With nobody to ask, nobody was at the keyboard to have changed them either."""
        unsure = [path for path, change in files.items() if change.unsure and change.has_copies]
        names = shorten(", ".join(str(self.name_of(path)) for path in unsure), 2_000)
        why = f"These changed during a job or after a crash, so they may be your own work: {names}"
        display, question = self.agent.display, "Take them back too? [y]es, [n]o: "
        answer = unsure and display.ask(lambda: display.warn(why), question, self.agent.cancel)
        if unsure and self.agent.cancel.is_set():
            return {}
        if not isinstance(answer, str) or is_yes(answer):
            return files
        self.done += unsure
        return {path: files[path] for path in files.keys() - unsure}

    def can_restore(self, path: Path, change: Change) -> bool:
        """If it never can be, this says why."""
        if not change.has_copies:
            self.leave(path, NO_COPY)
        elif not path.is_relative_to(self.agent.workspace):
            put(self.copy_of(path), change.before)
            earlier = f" Its earlier text is in {self.copy_of(path)}" if change.before else ""
            self.leave(path, f"it is outside the workspace.{earlier}")
        elif content_of(path) != change.before:
            return True
        self.done.append(path)
        return False

    def leave(self, path: Path, why: object) -> None:
        self.warnings.append(f"{self.name_of(path)} is left as it is: {why}")

    def add(self, path: Path, change: Change) -> None:
        part = " Its earlier edits stay, as something else changed it then." * change.partial
        self.restored.append(name := self.name_of(path).as_posix())
        self.lines.append(f"{'Restored' if change.before else 'Removed'} {name}.{part}")
        self.done.append(path)

    def show(self) -> None:
        display = self.agent.display
        for line in self.lines[:MAX_NAMED]:
            display.say(line)
        if more := self.lines[MAX_NAMED:]:
            display.say(f"… and {len(more):,} more.")
        for line in self.warnings:
            display.warn(line)
        display.note(
            "Only the workspace's files are undone: no commit, no branch, nothing outside."
        )
        if self.restored:
            display.note(f"What /undo replaced is kept in {self.folder}")
