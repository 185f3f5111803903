"""Finding a student's answers, in folders and in zips. Nothing here writes or follows a link."""

import os
import re
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from course.exercises.build import BuildExercise
from course.exercises.mine import chapters
from course.exercises.progress import KINDS
from oneloop.chapters import find_chapter

MAX_BYTES = 1_000_000
CAPSTONE = "capstone"
# A browser names a second download "s03_permissions (1).py".
ANSWER = re.compile(rf"({'|'.join(chapters())}|agent)( ?\(\d+\))?\.py", re.I)
NOT_WORK = re.compile(r"\..*|__MACOSX|venv|node_modules|saved_states|common")


@dataclass(frozen=True)
class HandedIn:
    name: str  # its path in the student's folder, with forward slashes
    text: bytes  # at most one byte more than MAX_BYTES
    changed: float

    @property
    def exercise(self) -> str:
        """Such as "build s03". The folder tells the kind, and for a loose file its text does."""
        path = PurePosixPath(self.name.lower())
        if path.name.startswith("agent"):
            return CAPSTONE
        chapter = find_chapter(path.name[:3])
        verbs = [kind.verb for kind in KINDS if kind.folder == path.parent.name]
        commands = re.findall(rb"(check|build|challenge) " + chapter.short.encode(), self.text)
        verbs += [command.decode() for command in commands]
        names = [name.rpartition(".")[2] for name in BuildExercise(chapter).to_write()]
        has_them = all(f"def {name}(".encode() in self.text for name in names)
        is_page = has_them and re.search(rb"# Edition|common\.agent", self.text)
        verbs.append("build" if is_page else "check")
        return f"{verbs[0]} {chapter.short}"


def find_answers(student: Path) -> tuple[dict[str, HandedIn], list[str]]:
    """The answer to each exercise, and what could not be read. Of two copies, the newer counts."""
    found: list[HandedIn] = []
    problems = []
    for file in files_in(student):
        name = file.name if file == student else file.relative_to(student).as_posix()
        try:
            if file.suffix.lower() == ".zip":
                found += in_zip(file, name)
            else:
                with file.open("rb") as stream:
                    found.append(HandedIn(name, stream.read(MAX_BYTES + 1), file.stat().st_mtime))
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            problems.append(f"{name} cannot be read ({error}). Ask for it again.")
    found.sort(key=lambda answer: (answer.changed, len(answer.name)))
    return {answer.exercise: answer for answer in found}, problems


def files_in(student: Path) -> Iterator[Path]:
    if student.is_file():
        yield student
    for folder, folders, names in os.walk(student):
        folders[:] = [name for name in folders if not NOT_WORK.fullmatch(name)]
        for file in (Path(folder, name) for name in names):
            wanted = ANSWER.fullmatch(file.name) or file.suffix.lower() == ".zip"
            if wanted and file.is_file() and not file.is_symlink():
                yield file


def in_zip(file: Path, name: str) -> Iterator[HandedIn]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            *folders, last = parts = re.split(r"[/\\]", member.filename)
            if ANSWER.fullmatch(last) and not any(map(NOT_WORK.fullmatch, folders)):
                with archive.open(member) as stream:
                    changed = time.mktime((*member.date_time, 0, 0, -1))
                    yield HandedIn("/".join([name, *parts]), stream.read(MAX_BYTES + 1), changed)
