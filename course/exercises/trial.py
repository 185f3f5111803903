"""A trial is a silent demo: the real agent, with a learner's file in it, and scripted replies."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from common.client.model import Model
from common.ports import T
from common.runtime.display.terminal import Terminal
from common.start.launch import Build
from common.start.workspace import SAMPLE
from common.text import clip_line, text_in
from common.types import Block, Outcome, Status
from course.demos.demo import Demo
from course.exercises.checking import require
from oneloop.offline.script import Seen
from oneloop.offline.scripted import Scripted


class Recorder(Terminal):
    def __init__(self) -> None:
        super().__init__()
        self.console.file = self.screen = io.StringIO()
        self.console.is_interactive = self.attended = False
        self.asked: list[str] = []

    def ask(self, show: Callable[[], None], question: str, cancel: Event) -> str | None:
        start = self.screen.tell()
        answer = super().ask(show, question, cancel)
        self.asked.append(self.screen.getvalue()[start:])
        return answer

    def watch(self, work: Callable[[], T], cancel: Event) -> T:
        return work()


@dataclass(frozen=True)
class Result:
    """A call's result, as the model was sent it."""

    text: str
    failed: bool

    def __str__(self) -> str:
        return f"the {'error' if self.failed else 'result'} {clip_line(self.text, 300)!r}"


class Trial(Demo):
    """What a check of `oneloop build` works with. Its workspace is the sample project, less git."""

    terminal: Recorder

    @property
    def shown(self) -> str:
        return self.terminal.screen.getvalue()

    @property
    def asked(self) -> list[str]:
        """Each question that the user was asked, with what was shown for it."""
        return self.terminal.asked

    def model(self) -> Model:
        return Scripted(self.api)

    def _expect(self, status: Status, outcome: Outcome) -> Outcome:
        return outcome  # How a turn ended is for the check to judge.

    def use(self, *calls: Block, answers: Sequence[str] = (), mistake: str = "") -> list[Result]:
        """A turn in which the model makes these calls in one reply, and then answers."""
        sent: list[Block] = []

        def done(seen: Seen) -> str:
            sent.extend(block for block in seen.blocks if block["type"] == "tool_result")
            return "Done."

        outcome = self.turn("Go.", list(calls), done, answers=answers)
        require(
            outcome.status == "finished" and len(sent) == len(calls),
            "each call gets its result, and the turn goes on to its answer.",
            ended(outcome),
            mistake=mistake,
        )
        return [Result(text_in(block), bool(block.get("is_error"))) for block in sent]


def ended(outcome: object) -> str:
    """How a turn ended, in words for `happened`."""
    if not isinstance(outcome, Outcome):
        return f"the turn gave {outcome!r}, which is no Outcome."
    return f"the turn ended as {outcome.status!r}. {outcome.problem or outcome.answer}".strip()


@contextmanager
def on_trial(build: Build) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="oneloop-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        trial = Trial(build, [], Recorder(), scratch / "kept", scratch)
        trial.api.pace = 0
        shutil.copytree(SAMPLE, trial.workspace, ignore=shutil.ignore_patterns("__pycache__"))
        with trial.running:
            yield trial
