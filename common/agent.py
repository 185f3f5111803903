"""The agent: what the loop needs, and the seams where chapters attach their mechanisms."""

from __future__ import annotations

import copy
import platform
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, TypeVar, cast

from common.loop import agent_loop
from common.runtime.commands import start_command
from common.runtime.conversation import Conversation
from common.runtime.flags import standard_flags
from common.runtime.inbox import Inbox
from common.runtime.model import Model
from common.runtime.stop_reasons import last_answer
from common.runtime.terminal import Terminal
from common.runtime.text import clean
from common.tools import Call, Tool, one_at_a_time
from common.types import Block, Halt, Message, Outcome, Output, Turn

In = TypeVar("In")
Out = TypeVar("Out")
# A wrapper is called as wrapper(agent, inner, value). It decides whether and how to call inner.
Wrapper = Callable[["Agent", Callable[[In], Out], In], Out]

ROLE = """You are a coding agent at work in {workspace}, on {system}.
Use your tools to look before you answer and to check what you change. Keep answers short."""


class Agent:
    # Filled in after `build`, once the flags are parsed.
    options: Namespace
    model: Model
    model_id: str
    max_steps: int
    terminal: Terminal
    conversation: Conversation
    workspace: Path  # where tools act
    project: Path  # whose settings apply; differs from the workspace only in a worktree
    home: Path  # ONELOOP_HOME, where all state is kept
    store: Path  # this project's folder in it
    user_home: Path  # where the user's own settings are; a demo has an empty one

    def __init__(self) -> None:
        # What the model is told.
        self.tools: dict[str, Tool] = {}
        self.instructions: list[str] = []  # sections of the system prompt
        self.not_inherited: set[str] = set()  # the tools that children do not get

        # The four seams. A later wrapper goes around the earlier ones.
        self.around_tool: list[Wrapper[Call, Output]] = []
        self.around_model: list[Wrapper[list[Message], list[Block]]] = []
        self.around_turn: list[Wrapper[Turn, Outcome]] = []
        self.inbox = Inbox()

        # How tools run.
        self.run_calls: Callable[[Agent, list[Block]], Iterable[Output]] = one_at_a_time
        self.start_command = start_command
        self.read_only_roots: list[Path] = []  # folders outside the workspace that may be read
        self.max_output = 50_000  # characters in one result
        self.command_output = 10_000  # bytes kept from each end of a command's stdout and stderr

        # What the user is offered.
        self.flags = standard_flags()
        self.slash_commands: dict[str, Callable[[Agent, str], Outcome | None]] = {}
        self.one_offs: dict[str, Callable[[Agent], Outcome]] = {}  # by flag: work in place of -p
        self.warnings: dict[str, str] = {}  # shown at the start; by topic, so one can be lifted
        self.on_start: list[Callable[[Agent], None]] = []
        self.on_leave: list[Callable[[Agent], None]] = []  # when the user ends a conversation
        self.on_close: list[Callable[[Agent], None]] = []

        self.name = ""  # only children have one
        self.parent: Agent | None = None
        self.turn = Turn("")  # the one under way
        self.cancel = Event()  # set by Ctrl-C; children share it and running tools watch it
        self._shared: dict[type, object] = {}

    @property
    def messages(self) -> list[Message]:
        return self.conversation.messages

    @property
    def state(self) -> dict[str, Any]:
        """JSON values that are saved with the conversation."""
        return self.conversation.state

    def shared(self, kind: type[Out]) -> Out:
        """The one object of this class that the agent and its children share. It is not saved."""
        if kind not in self._shared:
            self._shared.setdefault(kind, kind())  # setdefault, because two threads may race here
        return cast(Out, self._shared[kind])

    def add_tools(self, *tools: Tool, inherited: bool = True) -> None:
        self.tools.update({tool.name: tool for tool in tools})
        self.not_inherited |= {tool.name for tool in tools if not inherited}

    def add_text(self, text: str) -> None:
        """Append a user message. The API joins it to a user message just before it."""
        if text.strip():
            self.messages.append(
                {"role": "user", "content": [{"type": "text", "text": clean(text)}]}
            )

    def system_prompt(self) -> str:
        role = ROLE.format(workspace=self.workspace, system=platform.system())
        return clean("\n\n".join([role, *self.instructions]))

    def wrap(
        self, wrappers: list[Wrapper[In, Out]], core: Callable[[Agent, In], Out]
    ) -> Callable[[In], Out]:
        inner: Callable[[In], Out] = partial(core, self)
        for wrapper in wrappers:
            inner = partial(wrapper, self, inner)
        return inner

    def run(self, prompt: str, origin: str = "user") -> Outcome:
        """Carry out one turn, from a prompt to its answer."""
        self.turn = Turn(clean(prompt), origin)
        try:
            outcome = self.wrap(self.around_turn, Agent._run_loop)(self.turn)
            if outcome.problem:
                self.conversation.add_problem(outcome.problem)
            return outcome
        finally:
            self.conversation.save()

    def _run_loop(self, turn: Turn) -> Outcome:
        self.add_text(turn.prompt)
        try:
            status = agent_loop(self.messages, self.ask_model, self.run_tools, self.max_steps)
            if status == "out_of_steps" and self.cancel.is_set():
                raise Halt("cancelled", "Interrupted.")
        except Halt as halt:
            if halt.reason == "cancelled":  # Or the next turn would take the request up again.
                self.add_text("[The user interrupted this request.]")
            return Outcome(halt.reason, problem=str(halt))
        if status == "finished":
            return Outcome(status, last_answer(self.messages))
        cure = "Ask it to go on, or raise --max-steps."
        return Outcome(status, problem=f"Stopped at the step cap ({self.max_steps}). {cure}")

    def ask_model(self, messages: list[Message]) -> list[Block]:
        """Return a reply that is fit to append, or raise Halt."""
        for notice in self.inbox.drain():
            self.terminal.show_notice(notice, self.name)
            self.add_text(notice.text)
        return self.wrap(self.around_model, Agent._send)(messages)

    def _send(self, messages: list[Message]) -> list[Block]:
        saved = self.conversation
        if not saved.system:  # Fixed from now on: the cache and thinking signatures depend on it.
            saved.fix(self.system_prompt(), [tool.schema() for tool in self.tools.values()])
        saved.save()
        return self.model.ask(self, messages, saved.system, saved.tools)

    def run_tools(self, calls: list[Block]) -> list[Output]:
        """Return one output for each call, in the calls' order. This never raises."""
        self.conversation.save()
        outputs: list[Output] = []
        running = iter(self.run_calls(self, calls))
        for call in calls:
            self.terminal.show_call(call, self.name)
            with self.terminal.waiting("running"):
                outputs.append(next(running))
            self.terminal.show_output(outputs[-1], self.name)
        return outputs

    def child(self, name: str, call_id: str = "") -> Agent:
        """An agent with these tools and wrappers, and a fresh history, state and inbox."""
        child = copy.copy(self)
        child.name, child.parent = name, self
        child.tools = {n: tool for n, tool in self.tools.items() if n not in self.not_inherited}
        child.instructions = list(self.instructions)
        child.around_tool, child.around_model = list(self.around_tool), list(self.around_model)
        child.read_only_roots = list(self.read_only_roots)
        child.around_turn = []  # These belong to the user's turn, which a child is only part of.
        child.inbox = Inbox()
        child.conversation = self.conversation.child(name, call_id)
        return child
