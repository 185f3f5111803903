"""When the steps are known, code runs them, and a finished step never runs again.

A model that is told to do five steps may do two. A workflow is a Python function, so it does them
all. Here, a step is one child agent's whole work, whose answer must be of a given type:

    def run(flow):
        bugs = flow.step("find", "List the bugs in app.py.", list[str])
        return flow.each([Step(f"fix-{n}", f"Fix {bug}", bool) for n, bug in enumerate(bugs)])

A journal on disk holds each finished step's result under its name. After a crash we do not try to
go on from the middle of the function. It is run again from the top: finished steps answer at once
from the journal, and only the rest call a model. So the function must ask for the same steps each
time, and may not read the clock or the disk itself. A step that failed or was cut short starts
afresh, on the files as it left them.

The function is a file in .claude/workflows/. The model starts it with the tool workflow_run, or
the user does, with --workflow NAME. `/workflows resume ID` goes on with a run that stopped.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic, Protocol, TypeVar

from common.agent import Agent
from common.runtime.formats.typed import ASK_FOR_JSON, typed_turn
from s06_subagents.idea import AgentTypes, make_child

T = TypeVar("T")
Order = dict[str, Any]  # a step as JSON; the journal adds the `origin` of the run's turn
MAX_STEPS = 200  # in one run
FAILED = "FAILED:"
OR_FAIL = (
    f"If you cannot do the task, for instance because a call is refused, say {FAILED} and why."
)


@dataclass(frozen=True)
class Step(Generic[T]):
    name: str  # A finished step is found again by this, so it must be the same on every run.
    prompt: str
    returns: type[T]
    agent_type: str = "general"


class Journal(Protocol):
    """One run's steps, in a database."""

    def start(self, name: str, order: Order) -> None:
        """Have `run_step` carry it out on another thread, unless it has finished before."""

    def wait_for_any(self, names: list[str]) -> str:
        """The name of the first of these steps to end, well or badly."""

    def result(self, name: str) -> Any:
        """An ended step's answer, as JSON. It raises if the step failed."""


class Flow:
    """What a workflow's function is given."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._names: set[str] = set()

    def step(self, name: str, prompt: str, returns: type[T], agent_type: str = "general") -> T:
        """Run one agent, and return its answer as a value of the type `returns`."""
        return self.each([Step(name, prompt, returns, agent_type)])[0]

    def each(self, steps: Sequence[Step[T]], limit: int = 4) -> list[T]:
        """Run these steps, at most `limit` at a time. The results are in the steps' order."""
        self._check(steps, limit)
        waiting = list(steps)
        running: list[str] = []
        while waiting or running:
            while waiting and len(running) < limit:
                step = waiting.pop(0)
                self._journal.start(step.name, order_for(step))
                running.append(step.name)
            running.remove(self._journal.wait_for_any(running))
        # A failure is raised only now, so it does not cost us the steps beside it.
        return [as_returned(step, self._journal.result(step.name)) for step in steps]

    def _check(self, steps: Sequence[Step[T]], limit: int) -> None:
        if limit < 1 or len(self._names) + len(steps) > MAX_STEPS:
            raise ValueError(f"a run has at most {MAX_STEPS} steps, and limit must be 1 or more.")
        for step in steps:  # A second step of one name would be given the first one's result.
            if step.name in self._names or not re.fullmatch(r"[\w.-]{1,60}", step.name):
                cure = "Give each step its own name, of letters, digits, `_`, `.` and `-`."
                raise ValueError(f"a step cannot be named {step.name!r}. {cure}")
            self._names.add(step.name)


def order_for(step: Step[T]) -> Order:
    from pydantic import TypeAdapter  # It is slow to import, and most runs have no workflow.

    schema = TypeAdapter(step.returns).json_schema()
    return {"prompt": step.prompt, "schema": schema, "agent_type": step.agent_type}


def as_returned(step: Step[T], value: Any) -> T:
    from pydantic import TypeAdapter

    return TypeAdapter(step.returns).validate_python(value)


def run_step(
    agent: Agent,
    name: str,
    order: Order,
    cancel: Event,
    *,
    # An answer's JSON, if it fits this schema. An answer that starts with FAILED fails the step.
    read: Callable[[str, dict[str, Any]], Any],
) -> Any:
    """A child on the same loop, behind the same gate. If we die in here, it all runs again."""
    child = make_child(agent, agent.shared(AgentTypes).named(order["agent_type"]))
    child.name, child.cancel = name, cancel
    schema = json.dumps(order["schema"])
    prompt = f"[Step {name}] {order['prompt']}\n\n{ASK_FOR_JSON}\n{schema}\n{OR_FAIL}"
    # An answer that does not fit is sent back once. After that, the step fails.
    return typed_turn(child, prompt, order["origin"], lambda text: read(text, order["schema"]))
