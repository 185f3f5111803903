"""The three ways in which the kernel meets the world: a display, a wire to a model, a system."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from threading import Event
from typing import IO, Any, TypeVar
from weakref import WeakValueDictionary

from common.inbox import Notice
from common.types import Block, Halt, Output

T = TypeVar("T")
Response = dict[str, Any]  # as in the Messages API: content, stop_reason and usage
Process = subprocess.Popen[bytes]
Suggest = Callable[[str], list[str]]  # given the start of a line, the ways in which it can go on


class Display:
    """Shows, and asks. This one is silent and has nobody to ask; an adapter overrides it."""

    attended = False  # is there somebody to ask?
    progress_only = False  # the caller prints the answer itself
    width = 80

    def __init__(self) -> None:
        self.completions: list[str] = []  # what Tab offers at the prompt
        self.suggest: Suggest = lambda typed: []  # and what else, given what is typed so far
        self.shortcuts: dict[str, str] = {}  # by key: the line that it stands for

    def say(self, text: str = "", style: str = "") -> None:
        """Show a line."""

    def note(self, text: str) -> None:
        self.say(text, "dim")

    def warn(self, text: str) -> None:
        self.say(text, "yellow")

    def error(self, text: str) -> None:
        self.say(text, "red")

    def stream(self, piece: str, thinking: bool = False) -> None:
        """Show the next piece of a reply."""

    def end_stream(self) -> None:
        """That block of the reply is over."""

    def show_call(self, call: Block, agent_name: str = "") -> None:
        """A call is about to run."""

    def show_output(self, output: Output, agent_name: str = "") -> None:
        """It has run."""

    def show_notice(self, notice: Notice, agent_name: str = "") -> None:
        """A notice has been taken from the inbox."""

    def ask(self, show: Callable[[], None], question: str, cancel: Event) -> str | None:
        """Call `show`, then put a question. None means that nobody answered."""
        return None

    def read(
        self, show: Callable[[], None], label: str, cancel: Event, suggest: Suggest | None = None
    ) -> str | None:
        """Like `ask`, for a line that grants nothing, so it may be piped in or typed ahead."""
        return self.ask(show, label, cancel)

    def take_typed(self, wanted: Callable[[str], bool]) -> list[str]:
        """The lines that were typed during this turn, up to the first that is not wanted."""
        return []

    @contextmanager
    def waiting(self, what: str) -> Iterator[None]:
        """Show that something is under way, for as long as the block lasts."""
        yield

    def watch(self, work: Callable[[], T], cancel: Event) -> T:
        """Do `work`, and set `cancel` if the user interrupts it."""
        return work()


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]  # as in the Messages API: model, system, tools, messages and so on
    cancel: Event
    display: Display
    sender: str = ""  # a child's name
    aside: bool = False  # a side call, which is no part of the conversation

    @property
    def screen(self) -> Display:
        """Where the reply streams to. A child's and a side call's are not shown."""
        return Display() if self.sender or self.aside else self.display


@dataclass(frozen=True)
class TemporaryFailure:
    """A failure that may be over by the next try."""

    cause: str
    wait: float = 0  # seconds that the server asked for


class Rejected(Halt):
    """The server will never take this request. `filtered` means that it objects to the words."""

    def __init__(self, problem: str, said: str, filtered: bool = False) -> None:
        super().__init__("failed", problem)
        self.said, self.filtered = said, filtered


class Wire:
    """Carries one request to a model. This one leads nowhere; an adapter overrides it."""

    window: int | None = None  # in tokens, if the server has told us
    provider, default_model = "anthropic", "own"  # The provider's prices apply.

    def connect(self) -> Any:
        """Do any slow loading now, so that the first request need not."""

    def send(self, request: Request) -> Response | TemporaryFailure:
        """Stream the reply to `request.screen`, and return it. Raises Halt if no try can work."""
        raise Halt("misconfigured", "This agent has no model. Open it with oneloop.open_agent.")


class System:
    """All that differs between systems. This one runs no program; an adapter overrides it."""

    managed_settings = Path("/managed-settings.json")  # what an administrator has decided
    runs_programs = False
    ignores_case = False  # are .env and .ENV always one file?
    apart: dict[str, Any] = {}  # Popen's options for a process that Ctrl-C must not reach
    new_group: dict[str, Any] = {}  # Popen's options for a process that `kill_group` will kill
    _locks: WeakValueDictionary[str, IO[bytes]] = WeakValueDictionary()
    scheduler = "the system's cron"
    no_input = "add `< /dev/null`"

    def find_bash(self) -> str:
        raise FileNotFoundError(f"there is no shell here. {self.how_to_get('bash')}")

    def shell(self, command: str) -> tuple[list[str], dict[str, str]]:
        """The program and the variables that run this command line."""
        return [self.find_bash(), "-c", command], {}

    def start(self, argv: list[str], **options: Any) -> Process:
        """Like Popen, but `kill_group` can later reach everything that the process starts."""
        if not self.runs_programs:
            raise FileNotFoundError(f"{argv[0]} cannot run here. {self.how_to_get(argv[0])}")
        self.finish_starting(process := subprocess.Popen(argv, **self.new_group, **options))
        return process

    def finish_starting(self, process: Process) -> None:
        """Call this on a process that was started with the options in `new_group`."""

    def kill_group(self, process: Process) -> None:
        """Kill the process and everything that it started, and wait until the process has gone."""

    def tied(self, argv: list[str]) -> list[str]:
        """For a program that a library starts: make it end if we are killed."""
        return argv

    def lock(self, file: IO[bytes]) -> bool:
        """Hold the file until it is closed. Returns False if somebody else holds it."""
        holder = self._locks.get(file.name)
        if holder is None or holder.closed:
            self._locks[file.name] = holder = file
        return holder is file

    def copy_owner(self, old: os.stat_result, new: Path) -> None:
        """Give a new file an old one's owner, if we may."""

    def drop_typed_keys(self) -> None:
        """Forget what has been typed and not yet read."""

    def check_name(self, path: str) -> None:
        """Raise ValueError if this would open something other than the file that it names."""

    def from_shell(self, word: str) -> str:
        """The path that this word means to bash."""
        return word

    def program_name(self, word: str) -> str:
        """The program that a command's first word starts, under its plainest name."""
        return PurePath(word).name

    def in_rules(self, path: PurePath) -> str:
        """An absolute path as rules know it: one slash first, and forward slashes all through."""
        return path.as_posix()

    def tidy_rule(self, pattern: str) -> str:
        """A rule's path pattern in that same form, however people write it on this system."""
        return pattern

    def how_to_get(self, program: str) -> str:
        return "That needs your own machine. Get the course, and start with: python run.py"
