"""The agent: what the loop needs, and the seams where chapters attach their mechanisms."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from threading import Event, RLock
from typing import Any, TypeVar, cast

from common.inbox import Inbox
from common.loop import agent_loop
from common.repeats import Repeats
from common.runtime.client.stop_reasons import last_answer
from common.runtime.start.flags import standard_flags
from common.seams import In, Out, wrap
from common.surroundings import Surroundings
from common.text import clean
from common.tools import Call, Tool, one_at_a_time
from common.types import Block, Halt, Message, Outcome, Output, Turn

T = TypeVar("T")
Wrapper = Callable[["Agent", Callable[[In], Out], In], Out]  # wrapper(agent, inner, value)

ROLE = """You are a coding agent at work in {workspace}, on {system}.
Use your tools to look before you answer and to check what you change. Keep answers short."""


class Agent(Surroundings):
    def __init__(self) -> None:
        super().__init__()  # the model, the display, the conversation, folders and flags

        # What the model is told.
        self.role: str | None = None  # in place of ROLE
        self.instructions: list[str] = []  # more sections of the system prompt
        self.tools: dict[str, Tool] = {}
        self.not_inherited: set[str] = set()  # the tools that children do not get

        # The four seams. A later wrapper goes around the earlier ones.
        self.around_tool: list[Wrapper[Call, Output]] = []
        self.around_model: list[Wrapper[list[Message], list[Block]]] = []
        self.around_turn: list[Wrapper[Turn, Outcome]] = []
        self.inbox = Inbox()

        self.run_calls: Callable[[Agent, list[Block]], Iterable[Output]] = one_at_a_time
        self.max_steps = 25  # model calls in one turn
        self.max_output = 50_000  # characters in one result

        self.name = ""  # only children have one
        self.parent: Agent | None = None
        self.turn = Turn("")  # the one under way
        self.cancel = Event()  # set by Ctrl-C; children share it and running tools watch it
        self._at_work, self._turn_lock = False, RLock()
        self._repeats = Repeats()
        self._shared: dict[type, object] = {}

    # One turn, from the outside in.

    def run(self, prompt: str, origin: str = "user") -> Outcome:
        """Carry out one turn, from a prompt to its answer."""
        with self._alone(), self.at_work():
            self.turn = Turn(clean(prompt), origin)
            outcome = self.wrap(self.around_turn, Agent._run_loop)(self.turn)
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
            if halt.reason == "cancelled":  # Or the next turn would take the request up again.
                self.add_text("[The user interrupted this request.]")
            return Outcome(halt.reason, problem=str(halt))
        except BaseException as error:  # The caller may catch it and go on with this history.
            if isinstance(error, KeyboardInterrupt):
                self.cancel.set()
            self.conversation.answer_open_calls()
            raise
        if status == "finished":
            return Outcome(status, last_answer(self.messages))
        cure = "Ask it to go on, or raise --max-steps."
        return Outcome(status, problem=f"Stopped at the step cap ({self.max_steps}). {cure}")

    def ask_model(self, messages: list[Message]) -> list[Block]:
        """Return a reply that is fit to append, or raise Halt."""
        self._repeats.stop_if_stuck(messages)
        for notice in self.inbox.drain():
            self.display.show_notice(notice, self.name)
            self.add_text(notice.text)
        return self.wrap(self.around_model, Agent._send)(messages)

    def _send(self, messages: list[Message]) -> list[Block]:
        saved = self.conversation
        # Fixed from now on. The server caches the start of a request, and signs the model's
        # thinking with all that came before it. So what was once sent must never change.
        if not saved.system:
            saved.fix(self.system_prompt(), [tool.schema() for tool in self.tools.values()])
        saved.save()
        return self.model.ask(self, messages, saved.system, saved.tools)

    def run_tools(self, calls: list[Block]) -> list[Output]:
        """Return one output for each call, in the calls' order. This never raises."""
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
    def _alone(self) -> Iterator[None]:
        """A second turn would put its prompt between a call of the first turn and its result."""
        if self.conversation.open_calls() or not self._turn_lock.acquire(blocking=False):
            raise RuntimeError("this agent is in a turn. Wait for it, or use agent.inbox.put.")
        try:
            yield
        finally:
            self._turn_lock.release()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """New work is not stopped by an old Ctrl-C. However it ends, it is saved."""
        was_at_work, self._at_work = self._at_work, True
        if not was_at_work and not self.parent:
            self.cancel.clear()
        try:
            yield
        finally:
            self._at_work = was_at_work
            self.conversation.save()

    # What mechanisms use.

    def wrap(
        self, wrappers: list[Wrapper[In, Out]], core: Callable[[Agent, In], Out]
    ) -> Callable[[In], Out]:
        return wrap(self, wrappers, core)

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
            self._shared.setdefault(kind, kind())  # setdefault, because two threads may race here
        return cast(T, self._shared[kind])

    def add_tools(self, *tools: Tool, inherited: bool = True) -> None:
        self.tools.update({tool.name: tool for tool in tools})
        self.not_inherited |= {tool.name for tool in tools if not inherited}

    def add_text(self, text: str) -> None:
        """Append a user message. The API joins it to a user message just before it."""
        if text.strip():
            block = {"type": "text", "text": clean(text)}
            self.messages.append({"role": "user", "content": [block]})

    def system_prompt(self) -> str:
        role = self.role or ROLE.format(workspace=self.workspace, system=platform.system())
        return clean("\n\n".join([role, *self.instructions]))

    def child(self, name: str, call_id: str = "") -> Agent:
        """An agent with these tools and wrappers, and a fresh history, state and inbox."""
        child = copy(self)
        for field, value in vars(self).items():  # So that no change to it reaches its parent.
            if isinstance(value, list | dict | set) and value is not self._shared:
                setattr(child, field, copy(value))
        child.name, child.parent, child._turn_lock = name, self, RLock()
        child.flags, child.options = standard_flags(), copy(self.options)
        child.tools = {n: tool for n, tool in self.tools.items() if n not in self.not_inherited}
        child.around_turn = []  # These belong to the user's turn, which a child is only part of.
        child.inbox, child.conversation = Inbox(), self.conversation.child(name, call_id)
        return child
