"""The notes: one Markdown file each, which a person may edit at any time."""

import os
import re
import shutil
import time
import unicodedata
from pathlib import Path

from common.agent import Agent
from common.text import shorten

MAX_NOTE = 2_000  # characters


class Skipped(set[str]):
    """The warnings that have been given. The notes are looked at for every prompt."""


class Notes:
    def __init__(self, agent: Agent) -> None:
        self.folder = agent.folders.store / "memory"
        self.warn, self._skipped = agent.display.warn, agent.shared(Skipped)

    def stamps(self) -> dict[str, int]:
        """Each note's name, and when it last changed."""
        stamps = {}
        for entry in self._entries():
            try:
                if entry.name.endswith(".md") and entry.is_file():
                    entry.name.encode()  # Or neither the index nor the model could be given it.
                    stamps[entry.name[:-3]] = entry.stat().st_mtime_ns
            except UnicodeError:
                self._skip(entry.path, "has a name that is not UTF-8", "Rename it.")
            except OSError as error:
                self._cannot_read(entry.path, error)
        return stamps

    def _entries(self) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(self.folder))
        except OSError as error:
            self._cannot_read(self.folder, error)
            return []

    def _cannot_read(self, path: Path | str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # Another process may have just removed it.
            self._skip(path, f"cannot be read ({error.strerror})", "Mend it, or move it away.")

    def _skip(self, path: Path | str, why: str, cure: str) -> None:
        if (warning := f"{path} {why}, so it is skipped. {cure}") not in self._skipped:
            self._skipped.add(warning)
            self.warn(warning)

    def latest(self) -> list[str]:
        stamps = self.stamps()
        return sorted(stamps, key=lambda name: (-stamps[name], name))

    def read(self, name: str, limit: int = MAX_NOTE) -> str:
        file = self.folder / f"{name}.md"
        try:
            return shorten(file.read_text(encoding="utf-8-sig").strip(), limit)
        except UnicodeError:
            self._skip(file, "is not UTF-8 text", "Save it again as UTF-8.")
        except OSError as error:
            self._cannot_read(file, error)
        return ""

    def forget(self, name: str) -> str:
        file = self.file(name)
        if not file.exists():
            raise LookupError(f"there is no note {name!r}. Find its name with recall.")
        self.keep_a_copy(file)
        file.unlink()
        return f"Forgot the note {file.stem}."

    def file(self, name: str) -> Path:
        if name in self.stamps():  # A person may have given it any name.
            return self.folder / f"{name}.md"
        name = unicodedata.normalize("NFC", name).strip().lower().removesuffix(".md")
        if not re.fullmatch(r"\w[\w .-]{0,59}", name):
            raise ValueError(f"{name!r} is no name for a note. Use up to 60 letters, digits or -.")
        return self.folder / f"{name.replace(' ', '-')}.md"

    def keep_a_copy(self, file: Path) -> None:
        """The model can be wrong about what is out of date."""
        (self.folder / "old").mkdir(exist_ok=True)
        shutil.copy(file, self.folder / "old" / f"{file.stem}.{time.time_ns()}.md")
