"""Playing a chapter's demo: scripted replies, and everything else for real."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from common.agent import Agent
from common.client.model import Model
from common.runtime.display.terminal import Terminal
from common.runtime.system.commands import lacking, without_keys
from common.start.launch import Build, chapter_of, opened
from common.start.prompts import respond
from common.start.turns import exit_code, take_turn
from common.start.workspace import copy_sample, lend_python
from common.types import INTERRUPTED, Outcome, Status
from common.waiting import wake
from course.exercises.mine import ROOT, Mine, in_use
from course.flags import prepare
from oneloop.offline.api import OfflineAPI
from oneloop.offline.script import Step


class DemoStopped(Exception):
    def __init__(self, why: str, code: int = 1) -> None:
        super().__init__(why)
        self.code = code


class CannotPlay(DemoStopped):
    """The machine lacks a program that the demo needs."""


class Demo:
    """What a chapter's `play(demo)` works with."""

    def __init__(
        self, build: Build, argv: Sequence[str], terminal: Terminal, home: Path, scratch: Path
    ) -> None:
        self.terminal = terminal
        self.scratch = scratch  # for files outside the workspace
        self.workspace = scratch / "shop"
        self.api = OfflineAPI(pace=0.02 if terminal.console.is_terminal else 0)
        self.answers: list[str] = []
        self.other_answers = "no"  # to any question that the script did not expect
        self.conversations: list[str] = []  # their ids
        self.scenes: list[str] = []  # what `say` has said
        self.labels: dict[str, str] = {}  # by conversation: the first scene that it took part in
        self.running = ExitStack()
        self._build, self._argv, self._home = build, argv, home
        self._first_scene, self._pace = 1, self.api.pace
        terminal.stand_in = lambda: self.answers.pop(0) if self.answers else self.other_answers

    def skip_to(self, scene: int) -> None:
        """A scene needs what the earlier scenes did, so those still play, unseen and at speed."""
        self._first_scene = scene
        if scene > 1:
            self.terminal.note(f"Playing the scenes before scene {scene}, without showing them.")
            self._show_or_hide()

    def _show_or_hide(self) -> None:
        hidden = self.terminal.console.quiet = max(len(self.scenes), 1) < self._first_scene
        self.api.pace = 0 if hidden else self._pace
        if self.conversations:
            self.agent.options.step = "--step" in self._argv and not hidden

    def say(self, text: str) -> None:
        self.scenes.append(text)
        if len(self.scenes) == self._first_scene > 1:
            self._show_or_hide()
        self.terminal.say()
        if "--step" in self._argv:
            self.terminal.note(f"--scene {len(self.scenes)} starts here.")
        self.terminal.say("\n".join(f"# {line}" for line in text.splitlines()), "bold blue")

    def write(self, path: str, text: str) -> None:
        (self.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (self.workspace / path).write_bytes(text.encode())

    def read(self, path: str) -> str:
        """A file's text, or nothing if there is no such file."""
        file = self.workspace / path
        return file.read_bytes().decode() if file.exists() else ""

    def start(self, *flags: str, build: Build | None = None) -> Agent:
        """Start a new conversation, with this chapter's wiring or an earlier one's."""
        self.running.close()
        if self.conversations:
            self.terminal.note("(a new conversation)")
        agent = self.agent = prepare(build or self._build, [*flags, *self._flags_for(build)])
        lend_python(agent, self.scratch / "bin")
        opening = opened(
            agent,
            chapter_of(self._build),
            model=self.model(),
            model_id="scripted",
            display=self.terminal,
            workspace=self.workspace,
            home=self.scratch / "state",
            user_home=self.scratch / "home",
            demos=self._home / "projects/demos/conversations",  # Kept, so that it can be traced.
        )
        self.conversations.append(agent.conversation.id)
        self.running.enter_context(opening)
        if self._first_scene > 1:
            self._show_or_hide()
        return agent

    def model(self) -> Model:
        return self.api.model()

    def _flags_for(self, build: Build | None) -> list[str]:
        """The user's flags. Another chapter's wiring may not know them all."""
        return [flag for flag in self._argv if build is None or flag == "--step"]

    def turn(
        self, prompt: str, *replies: Step, answers: Sequence[str] = (), ends: Status = "finished"
    ) -> Outcome:
        """Type a prompt or a command, with the model's replies and the user's answers."""
        self.api.script(*replies)
        self.answers = list(answers)
        self.terminal.say(f"> {prompt}", "bold")
        self._note_scene()
        return self._expect(ends, take_turn(self.agent, lambda: respond(self.agent, prompt)))

    def idle(self, *replies: Step) -> Outcome:
        """Type nothing. Once all background work is at rest, let the inbox wake the agent."""

        def wait_and_wake() -> Outcome:
            while self.agent.inbox.expected():
                if self.agent.cancel.wait(0.02):
                    return INTERRUPTED
            if notice := self.agent.inbox.take():
                return wake(self.agent, notice)
            return Outcome("failed" if replies else "finished")

        self.api.script(*replies)
        self._note_scene()
        return self._expect("finished", take_turn(self.agent, wait_and_wake))

    def _note_scene(self) -> None:
        """Save which scene this turn belongs to, so that a trace can be read by scene."""
        if self.scenes:
            scene = {"run": self.scratch.name, "number": len(self.scenes), "text": self.scenes[-1]}
            self.agent.state["scene"] = scene
            self.agent.conversation.save()
            self.labels.setdefault(self.agent.conversation.id, self.scenes[-1])

    def _expect(self, status: Status, outcome: Outcome) -> Outcome:
        if outcome.status != status:
            raise DemoStopped("The demo stops here.", exit_code(outcome) or 1)
        return outcome

    def new_process(self, scene: Callable[["Demo"], None]) -> subprocess.Popen[str]:
        """Close this conversation, and play a scene in another process with the same folders."""
        self.running.close()
        names = chapter_of(self._build), scene.__module__, scene.__name__
        own = list(mine.files) if (mine := in_use()) else []
        told = {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "SCENES": json.dumps(self.scenes)}
        return subprocess.Popen(
            [sys.executable, "-m", __name__, *names, self._home, self.scratch, *own],
            cwd=ROOT,
            env=without_keys() | told,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def relay(self, process: subprocess.Popen[str], until: str | None = None) -> str:
        """Show and return what that process prints, up to a line that holds `until`."""
        printed = ""
        with self.terminal.waiting("another process"):
            for line in process.stdout or []:
                self.terminal.say(f"│ {line.rstrip()}")
                printed += line
                if until and until in line:
                    break
        return printed

    def needs(self, *programs: str) -> None:
        for program in programs:
            if problem := lacking(program):
                raise CannotPlay(f"This demo needs {program}: {problem}")

    def lacks(self, program: str) -> bool:
        """Whether to leave out a scene that needs this program."""
        if problem := lacking(program):
            self.terminal.warn(f"A scene is skipped: {problem}")
        return bool(problem)

    def skips(self) -> bool:
        """Whether to leave out a scene that needs calls to run at the same time."""
        if stepping := "--step" in self._argv:
            self.terminal.note("--step runs calls one at a time, so this scene is skipped.")
        return stepping

    def check(self, claim: str, holds: object) -> None:
        if not holds:
            raise DemoStopped(f"✗ This should be true, and is not: {claim}")
        self.terminal.say(f"✓ {claim}", "green")


@contextmanager
def staged(build: Build, argv: Sequence[str], terminal: Terminal, home: Path) -> Iterator[Demo]:
    with tempfile.TemporaryDirectory(prefix="oneloop-", ignore_cleanup_errors=True) as scratch:
        demo = Demo(build, argv, terminal, home, Path(scratch).resolve())
        copy_sample(demo.workspace)
        with demo.running:
            yield demo


def play_scene(chapter: str, module: str, scene: str, home: str, scratch: str, *own: str) -> None:
    """The other end of `Demo.new_process`. `own` are the learner's files, if theirs are in use."""
    mine = Mine([Path(file) for file in own])
    with mine.in_place(ROOT / chapter / "code.py") as build:
        mine.display = terminal = Terminal()
        demo = Demo(build, [], terminal, Path(home), Path(scratch))
        demo.scenes = json.loads(os.environ.get("SCENES", "[]"))
        with demo.running:
            getattr(importlib.import_module(module), scene)(demo)


if __name__ == "__main__":
    play_scene(*sys.argv[1:])
