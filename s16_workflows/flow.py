"""What a workflow is written with. Its function is run again from the top on every resume."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
MAX_STEPS = 200  # in one run


@dataclass(frozen=True)
class Step(Generic[T]):
    name: str  # A finished step is found again by this, so it must be the same on every run.
    prompt: str
    returns: type[T]
    agent_type: str = "general"


class Journal(Protocol):
    """The engine's side. Starting a step that has already finished does nothing."""

    def start(self, name: str, order: dict[str, Any]) -> None: ...
    def wait_for_any(self, names: list[str]) -> str: ...
    def result(self, name: str) -> Any: ...


class Flow:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._names: set[str] = set()

    def step(self, name: str, prompt: str, returns: type[T], agent_type: str = "general") -> T:
        """Run one agent, and return its answer as a value of the type `returns`."""
        return self.each([Step(name, prompt, returns, agent_type)])[0]

    def each(self, steps: Sequence[Step[T]], limit: int = 4) -> list[T]:
        """Run these steps, at most `limit` at a time. The results are in the steps' order."""
        from pydantic import TypeAdapter

        self._check(steps, limit)
        waiting = list(steps)
        running: list[str] = []
        while waiting or running:
            while waiting and len(running) < limit:
                step = waiting.pop(0)
                schema = TypeAdapter(step.returns).json_schema()
                order = {"prompt": step.prompt, "schema": schema, "agent_type": step.agent_type}
                self._journal.start(step.name, order)
                running.append(step.name)
            running.remove(self._journal.wait_for_any(running))
        # A failure is raised only now, so it does not cost us the steps beside it.
        return [TypeAdapter(s.returns).validate_python(self._journal.result(s.name)) for s in steps]

    def _check(self, steps: Sequence[Step[T]], limit: int) -> None:
        if limit < 1 or len(self._names) + len(steps) > MAX_STEPS:
            raise ValueError(f"a run has at most {MAX_STEPS} steps, and limit must be 1 or more.")
        for step in steps:
            if step.name in self._names or not re.fullmatch(r"[\w.-]{1,60}", step.name):
                cure = "Give each step its own name, of letters, digits, dots and hyphens."
                raise ValueError(f"a step cannot be named {step.name!r}. {cure}")
            self._names.add(step.name)
