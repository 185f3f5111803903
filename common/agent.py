"""The agent: what the loop needs, and the places where chapters attach their mechanisms."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event, RLock
from typing import Any, TypeVar, cast

from common.flags import standard_flags
from common.inbox import Inbox
from common.loop import agent_loop
from common.ports import Display, Process
from common.repeats import Repeats
from common.runtime.client.model import Model
from common.runtime.formats.stop_reasons import last_answer
from common.runtime.saved.conversation import Conversation
from common.runtime.system.commands import start_command
from common.seams import In, Out, wrap
from common.text import clean
from common.tools import Call, Tool, one_at_a_time
from common.types import Block, Halt, Message, Outcome, Output, Turn

T = TypeVar("T")
Wrapper = Callable[["Agent", Callable[[In], Out], In], Out]  # wrapper(agent, inner, value)
Callback = Callable[["Agent"], None]

ROLE = """You are a coding agent at work in {workspace}, on {system}.
Use your tools to look before you answer and to check what you change. Keep answers short."""
NOWHERE = Path(os.devnull)

# Nobody can answer a program that we start, so no editor, pager or password prompt may open.
NEVER_WAIT = {
    **dict.fromkeys(["EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"], "true"),
    **dict.fromkeys(["PAGER", "GIT_PAGER"], "cat"),
    "GIT_TERMINAL_PROMPT": "0",
}


@dataclass
class Folders:
    """The folders that an agent uses beside its workspace."""

    project: Path = Path()  # the folder whose settings apply; usually the workspace
    home: Path = NOWHERE  # ONELOOP_HOME, which holds everything that we save
    store: Path = NOWHERE  # this project's folder inside `home`
    user_home: Path = NOWHERE  # the user's home folder; in a demo, an empty folder
    readable: list[Path] = field(default_factory=list)  # more folders that tools may read


class Agent:
    def __init__(self) -> None:
        # The model, and what it is told.
        self.model, self.model_id = Model(), ""
        self.role: str | None = None  # the start of the system prompt, in place of ROLE
        self.instructions: list[str] = []  # more sections of the system prompt
        self.tools: dict[str, Tool] = {}
        self.display = Display()
        self.conversation = Conversation(NOWHERE, {}, self.display.warn)

        # The seams. In each list of wrappers, a later wrapper goes around the earlier ones.
        self.around_tool: list[Wrapper[Call, Output]] = []
        self.around_model: list[Wrapper[list[Message], list[Block]]] = []
        self.around_turn: list[Wrapper[Turn, Outcome]] = []
        self.inbox = Inbox()

        # Where and how tools run.
        self.workspace, self.folders = Path(), Folders()
        self.run_calls: Callable[[Agent, list[Block]], Iterable[Output]] = one_at_a_time
        self.start_command: Callable[[Agent, str], Process] = start_command
        self.env = dict(NEVER_WAIT)  # more environment variables for the programs that we start

        # Limits.
        self.max_steps = 25  # model calls in one turn
        self.max_output = 50_000  # characters in one result
        self.command_output = 10_000  # bytes that are kept from each end of a command's output

        # What the user can type, and what happens when a conversation starts and ends.
        self.flags = standard_flags()
        self.options = self.flags.parse_args([])  # the flags' values
        self.slash_commands: dict[str, Callable[[Agent, str], Outcome | None]] = {}
        self.one_offs: dict[str, Callable[[Agent], Outcome]] = {}  # flags that do work and exit
        self.warnings: dict[str, str] = {}  # These are shown at the start.
        self.on_start: list[Callback] = []
        self.on_leave: list[Callback] = []  # The user has ended a conversation at the keyboard.
        self.on_resume: list[Callback] = []  # The user has gone back to a saved conversation.
        self.on_close: list[Callback] = []

        # This agent's own work. Only a child has a name and a parent.
        self.name, self.parent = "", cast("Agent | None", None)
        self.turn = Turn("")  # the turn that is under way
        self.cancel = Event()  # Ctrl-C sets this event, which children share and tools check.
        self._at_work, self._turn_lock, self._repeats = False, RLock(), Repeats()
        self._shared: dict[type, object] = {}

    # The methods of one turn, from the outermost to the innermost.

    def run(self, prompt: str, origin: str = "user") -> Outcome:
        """Carry out one turn, from a prompt to its answer."""
        with self._one_turn_at_a_time(), self.at_work():
            self.turn, self.inbox.origin = Turn(clean(prompt), origin), origin
            outcome = wrap(self, self.around_turn, Agent._run_loop)(self.turn)
            if outcome.problem:
                self.conversation.add_problem(outcome.problem)
            return outcome

    def _run_loop(self, turn: Turn) -> Outcome:
        self.add_text(turn.prompt)
        self._repeats = Repeats()
        try:
            status = agent_loop(self.messages, self.ask_model, self.run_tools, self.max_steps)
            if status == "out_of_steps" and self.cancel.is_set():
                raise Halt("cancelled", "Interrupted.")
        except Halt as halt:
            if halt.reason == "cancelled":  # Without a note, the model would continue the request.
                self.add_text("[The user interrupted this request.]")
            return Outcome(halt.reason, problem=str(halt))
        except BaseException as error:  # The caller may catch the error and use this history again.
            if isinstance(error, KeyboardInterrupt):
                self.cancel.set()
            self.conversation.answer_open_calls()
            raise
        if status == "finished":
            return Outcome(status, last_answer(self.messages))
        cure = "Ask it to go on, or raise --max-steps."
        return Outcome(status, problem=f"Stopped at the step cap ({self.max_steps}). {cure}")

    def ask_model(self, messages: list[Message]) -> list[Block]:
        """Return the model's reply, or raise Halt to end the turn."""
        self._repeats.stop_if_stuck(messages)  # A model may make the same call for ever.
        for notice in self.inbox.drain():
            self.display.show_notice(notice, self.name)
            self.add_text(notice.text)
        return wrap(self, self.around_model, Agent._send)(messages)

    def _send(self, messages: list[Message]) -> list[Block]:
        saved = self.conversation
        # The system prompt and the tools cannot change after the first request. The server caches
        # the start of a request, and signs the model's thinking with all that came before the
        # thinking. So we must never change what we have already sent.
        if not saved.system:
            saved.fix(self.system_prompt(), [tool.schema() for tool in self.tools.values()])
        saved.save()
        return self.model.ask(self, messages, saved.system, saved.tools)

    def run_tools(self, calls: list[Block]) -> list[Output]:
        """Return one output for each call, in the order of the calls."""
        self.conversation.save()
        outputs: list[Output] = []
        running = iter(self.run_calls(self, calls))
        for call in calls:
            self.display.show_call(call, self.name)
            with self.display.waiting("running"):
                outputs.append(next(running))
            self.display.show_output(outputs[-1], self.name)
        return self._repeats.note(calls, outputs, waiting=bool(self.inbox.expected() or self.inbox))

    @contextmanager
    def _one_turn_at_a_time(self) -> Iterator[None]:
        """A second turn would put its prompt between a call of the first turn and its result."""
        if self.conversation.open_calls() or not self._turn_lock.acquire(blocking=False):
            raise RuntimeError("this agent is in a turn. Wait for it, or use agent.inbox.put.")
        try:
            yield
        finally:
            self.inbox.origin = "user"
            self._turn_lock.release()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Forget any earlier Ctrl-C, and save the conversation no matter how the work ends."""
        was_at_work, self._at_work = self._at_work, True
        if not was_at_work and not self.parent:
            self.cancel.clear()
        try:
            yield
        finally:
            self._at_work = was_at_work
            self.conversation.save()

    # What mechanisms use.

    @property
    def messages(self) -> list[Message]:
        return self.conversation.messages

    @property
    def state(self) -> dict[str, Any]:
        """JSON values that are saved with the conversation."""
        return self.conversation.state

    def shared(self, kind: type[T]) -> T:
        """The one object of this class that the agent and its children share. It is not saved."""
        if kind not in self._shared:
            self._shared.setdefault(kind, kind())  # Two threads may get here at the same time.
        return cast(T, self._shared[kind])

    def add_tools(self, *tools: Tool, inherited: bool = True) -> None:
        """With `inherited=False`, the agent's children do not get these tools."""
        for tool in tools:
            self.tools[tool.name] = tool if inherited else replace(tool, inherited=False)

    def add_text(self, text: str) -> None:
        """Append a user message. The API joins two user messages in a row into one."""
        if text.strip():
            block = {"type": "text", "text": clean(text)}
            self.messages.append({"role": "user", "content": [block]})

    def system_prompt(self) -> str:
        role = self.role or ROLE.format(workspace=self.workspace, system=platform.system())
        return clean("\n\n".join([role, *self.instructions]))

    def child(self, name: str, call_id: str = "") -> Agent:
        """A new agent with the same tools and wrappers, and an empty history, state and inbox."""
        child = copy(self)
        for key, value in vars(self).items():  # A change to the child must not reach its parent.
            if isinstance(value, list | dict) and value is not self._shared:
                setattr(child, key, copy(value))
        child.name, child.parent, child._turn_lock = name, self, RLock()
        child.folders = replace(self.folders, readable=list(self.folders.readable))
        child.flags, child.options = standard_flags(), copy(self.options)
        child.tools = {key: tool for key, tool in self.tools.items() if tool.inherited}
        child.around_turn = []  # Turn wrappers apply to the user's turn, and not to a child's turn.
        child.inbox, child.conversation = Inbox(), self.conversation.child(name, call_id)
        return child
