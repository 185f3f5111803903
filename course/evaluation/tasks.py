"""A task is a folder with `instruction.md`, an optional `files/`, and `check.py`."""

from dataclasses import dataclass
from pathlib import Path

from common.runtime.display.keyboard import MAX_PROMPT
from common.types import SetupError
from course.evaluation import bundled

PARTS = ("instruction.md", "check.py")
MAX_EARLIER = 4_000  # characters; they must fit on a command line


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path

    @property
    def instruction(self) -> str:
        return (self.folder / "instruction.md").read_text(encoding="utf-8-sig").strip()

    @property
    def earlier(self) -> list[str]:
        """The prompts that come before the instruction."""
        file = self.folder / "earlier.txt"
        text = file.read_text(encoding="utf-8-sig") if file.is_file() else ""
        return [line.strip() for line in text.splitlines() if line.strip()]

    @property
    def check(self) -> Path:
        return self.folder / "check.py"

    def why_broken(self) -> str:
        """Empty if the task is fit to run."""
        for part in PARTS:
            if not (self.folder / part).is_file():
                return f"it has no {part}"
        try:
            compile(self.check.read_bytes(), "check.py", "exec")
            if not 0 < len(self.instruction) <= MAX_PROMPT:
                return f"instruction.md must hold 1 to {MAX_PROMPT:,} characters"
            if len("".join(self.earlier)) > MAX_EARLIER:
                return f"earlier.txt must hold at most {MAX_EARLIER:,} characters"
        except UnicodeError:
            return "instruction.md or earlier.txt is not UTF-8 text. Save it again as UTF-8"
        except (SyntaxError, ValueError) as error:
            return f"check.py is not valid Python: {error}"
        return ""


def find_tasks(names: list[str], scratch: Path) -> list[Task]:
    """Each name is a folder, or else a bundled half or task, which is unpacked in `scratch`."""
    folders: list[Path] = []
    for name in names or bundled.HALVES:
        if names and (folder := Path(name).expanduser()).is_dir():
            folders += task_folders(folder.resolve())
        elif chosen := bundled.named(name):
            folders += [bundled.unpack(task, scratch / task) for task in chosen]
        else:
            others = f"or one of: {', '.join([*bundled.sets(), *bundled.named('tuning')])}"
            raise SetupError(
                f"There is no folder or bundled task {name!r}. Name a folder, {others}."
            )
    folders = list(dict.fromkeys(folders))
    plain = [folder.name for folder in folders]
    return [Task(f.name if plain.count(f.name) == 1 else f.as_posix(), f) for f in folders]


def task_folders(folder: Path) -> list[Path]:
    found = tasks_under(folder)
    if not found:
        raise SetupError(f"{folder} holds no task. A task is a folder with {' and '.join(PARTS)}.")
    return found


def tasks_under(folder: Path, depth: int = 3) -> list[Path]:
    if any((folder / part).exists() for part in PARTS):
        return [folder]
    inner = sorted(path for path in folder.iterdir() if path.is_dir()) if depth else []
    return [task for path in inner if path.name[0] != "." for task in tasks_under(path, depth - 1)]
