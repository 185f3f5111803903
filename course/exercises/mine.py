"""`--mine`: the learner's files in my_agent/, imported in place of ours."""

import ast
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import common.agent
from common.agent import Agent
from common.installed import ONELOOP
from common.installed import ROOT as ROOT
from common.loop import agent_loop
from common.ports import Display
from course.exercises.mistakes import Watch

FOLDER = "my_agent"
IN_THE_COURSE = ROOT / FOLDER
CHAPTER = re.compile(r"s\d\d_")
IMPORTED = re.compile(rb"(?m)^from ((?:common|s\d\d_)[\w.]*) import")
EDITION = "# Edition 0.4"  # Each file that `build` hands out has this line.


def chapters() -> list[str]:
    return sorted(path.parent.name for path in ROOT.glob("s[0-9][0-9]_*/idea.py"))


def folder_here(name: str) -> Path:
    """An editor or a shell is often opened in the folder itself."""
    return Path("." if Path.cwd().name == name else name)


def is_finished(file: Path) -> bool:
    source = file.read_bytes()
    with suppress(SyntaxError, ValueError):
        source = ast.unparse(ast.parse(source)).encode()  # without its comments
    return b"NotImplementedError" not in source


def original_of(chapter: str) -> Path:
    return ROOT / "common/loop.py" if chapter == chapters()[0] else ROOT / chapter / "idea.py"


def why_outdated(file: Path) -> str:
    """If the file was written for an earlier edition's page: what to tell the learner."""

    def signatures(text: bytes) -> set[tuple[str, ...]]:
        found = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
        outer = (f for f in found if f.col_offset == 0 or f.name == "__init__")
        return {(f.name, *(a.arg for a in f.args.args + f.args.kwonlyargs)) for f in outer}

    text, chapter = file.read_bytes(), file.name.partition(".")[0]
    with suppress(SyntaxError, ValueError):
        ours, theirs = signatures(original_of(chapter).read_bytes()), signatures(text)
        paths = (ROOT / name.decode().replace(".", "/") for name in IMPORTED.findall(text))
        has_moved = any(not (path.exists() or path.with_suffix(".py").exists()) for path in paths)
        if EDITION.encode() not in text and theirs and (has_moved or not ours <= theirs):
            step = f"run `{ONELOOP} build {chapter[:3]} --reset`, or press Start over on the site"
            return f"it is from an earlier edition. To upgrade, {step}. That keeps the old file too"
    return ""


class Mine(Watch):
    """An import finder. It gives a chapter's file where that chapter's idea is asked for."""

    def __init__(self, files: Sequence[Path], skipped: Sequence[str] = ()) -> None:
        super().__init__()
        self.ideas = {f"{file.stem}.idea": file for file in files}
        self.skipped = skipped

    @classmethod
    def found(cls) -> "Mine":
        """The finished files here, or else in the course's folder: you work on other projects."""
        folder = next((f for f in (folder_here(FOLDER), IN_THE_COURSE) if f.is_dir()), None)
        files, skipped = [], []
        for file in sorted(folder.glob("s[0-9]*.py")) if folder else []:
            if file.stem not in chapters():
                if ".old-" not in file.name:
                    skipped.append(f"{file}: no chapter has that name")
            elif why := why_outdated(file):
                skipped.append(f"{file}: {why}")
            elif is_finished(file):
                files.append(file)
            else:
                skipped.append(f"{file}: it is not finished, since it holds NotImplementedError")
        return cls(files, skipped)

    def explain_crash(self, error: Exception) -> str:
        cause = self.explain(error)
        cause = "" if cause in self.mistakes else f"{cause}\n"  # A mistake has been shown already.
        return f"{cause}Your code broke this turn. The conversation is kept."

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.ideas else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.load(self.ideas[module.__name__], module)

    @contextmanager
    def in_place(self, code: Path) -> Iterator[Callable[[Agent], None]]:
        with self.importing():
            yield self.load_chapter(code)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Import every chapter afresh, with the learner's files. Then put our modules back."""
        ours, our_hook = forget_chapters(), threading.excepthook
        sys.meta_path.insert(0, self)
        threading.excepthook = lambda _: None  # The watch has reported it, with the line.
        try:
            yield
        finally:
            self.over = True
            sys.meta_path.remove(self)
            forget_chapters()
            sys.modules.update(ours)
            vars(common.agent)["agent_loop"], threading.excepthook = agent_loop, our_hook

    def load_chapter(self, code: Path) -> Callable[[Agent], None]:
        """Returns the `build` in this code.py."""
        # The first chapter's exercise is the loop itself.
        if file := self.ideas.pop(f"{chapters()[0]}.idea", None):
            sys.modules["my_loop"] = loop = ModuleType("my_loop")
            self.load(file, loop)
            vars(common.agent)["agent_loop"] = loop.agent_loop
        spec = spec_from_file_location("my_wiring", code)
        assert spec and spec.loader
        sys.modules[spec.name] = wiring = module_from_spec(spec)
        spec.loader.exec_module(wiring)
        build: Callable[[Agent], None] = wiring.build
        return build


def forget_chapters() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if CHAPTER.match(name)}


def in_use() -> Mine | None:
    return next((finder for finder in sys.meta_path if isinstance(finder, Mine)), None)


def announce(display: Display) -> None:
    """Say whose code runs. From now on, its mistakes are shown here."""
    if not (mine := in_use()):
        return
    mine.display = display
    if files := sorted(mine.files.values()):
        names = ", ".join(file.stem for file in files)
        display.say(f"Your own code, from {files[0].resolve().parent}: {names}", "green")
    else:
        display.warn(f"{FOLDER}/ has no finished file for this chapter, so all the code is ours.")
        display.warn(f"`{ONELOOP} build` hands one out.")
    for why in mine.skipped:
        display.warn(f"Skipped {why}.")
