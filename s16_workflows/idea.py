"""When the steps are known, code runs them, and a finished step never runs again.

A model that is told to do five steps may do two. A workflow is a Python function, so it does all
five. In a workflow, one step is the whole work of one child agent, which must give a typed answer:

    def run(flow):
        bugs = flow.step("find", "List the bugs in app.py.", list[str])
        return flow.each([Step(f"fix-{n}", f"Fix {bug}", bool) for n, bug in enumerate(bugs)])

A journal on disk holds the result of each finished step, under the step's name. The library DBOS
keeps that journal. After a crash, we run the function again from the top. Each finished step gives
its result from the journal at once, and only the other steps call a model. So the function must ask
for the same steps each time, and it must not read the clock or the disk itself.

The function is a file in .claude/workflows/ or in bundled/. The model starts it with the tool
workflow_run, or the user starts it with --workflow NAME. DBOS is slow to import, so we import it
only when needed.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic, TypeVar

from common.agent import Agent
from common.formats.typed import ASK_FOR_JSON
from common.services.typed_turn import typed_turn
from s06_subagents.idea import AgentTypes, make_child
from s16_workflows.details.answers import FAILED, as_json, from_json, read_answer, schema_of
from s16_workflows.details.library import Library
from s16_workflows.details.watching import Watcher, refuse_if_changed

T = TypeVar("T")
Order = dict[str, Any]  # what a run or a step must do, as JSON that the journal can hold
MAX_STEPS = 200  # in one run
OR_FAIL = (
    f"If you cannot do the task, for instance because a call is refused, say {FAILED} and why."
)


@dataclass(frozen=True)
class Step(Generic[T]):
    name: str  # The journal finds a finished step by its name, so the name must never change.
    prompt: str
    returns: type[T]
    agent_type: str = "general"


class Engine:
    """Gives DBOS two functions. DBOS calls them from its queues, and saves what they return."""

    def __init__(self, agent: Agent, pool: str) -> None:
        from dbos import DBOS, WorkflowSerializationFormat

        self.runs_queue, self.steps_queue, self.watcher = f"{pool}-runs", f"{pool}-steps", Watcher()
        saved_as = WorkflowSerializationFormat.PORTABLE  # This means JSON. The default is pickle.

        @DBOS.workflow(name="run", serialization_type=saved_as)
        def run(order: Order) -> Any:
            function = agent.shared(Library).function(order["workflow"], order["args"])
            return as_json(function(Flow(Journal(self, str(DBOS.workflow_id), order["origin"]))))

        @DBOS.workflow(name="step", serialization_type=saved_as)
        def step(name: str, order: Order) -> Any:
            def work() -> Any:
                return self.watcher.until_cancelled(lambda stop: run_step(agent, name, order, stop))

            return DBOS.run_step({"name": "agent"}, work)

        self.run, self.step = run, step

    def resume(self, run: str) -> None:
        """Forget each step that did not finish, and run the function again from the top."""
        from dbos import DBOS

        for step in DBOS.list_workflows(workflow_id_prefix=f"{run}/", load_input=False):
            if step.status != "SUCCESS":
                DBOS.delete_workflow(step.workflow_id)
        DBOS.rewind_workflow(run, queue_name=self.runs_queue)


@dataclass
class Journal:
    """The steps of one run. DBOS knows each step by the id RUN/NAME."""

    engine: Engine
    run: str
    origin: str

    def start(self, name: str, order: Order) -> None:
        from dbos import DBOS, SetWorkflowID

        id, order = f"{self.run}/{name}", order | {"origin": self.origin}
        refuse_if_changed(id, order)  # The old answer to an edited prompt would be a wrong answer.
        # DBOS looks this id up in the journal. If the id is already there, nothing runs again.
        with SetWorkflowID(id):
            step = DBOS.enqueue_workflow(self.engine.steps_queue, self.engine.step, name, order)
        if step.get_workflow_id() != id:  # The journal has another step at this point of the run.
            raise RuntimeError("the workflow's steps have changed since it started.")

    def wait_for_any(self, names: list[str]) -> str:
        """The journal also saves which step ended first, so a second run sees the same order."""
        from dbos import DBOS

        return DBOS.run_step({"name": "wait"}, self.engine.watcher.first_to_end, self.run, names)

    def result(self, name: str) -> Any:
        """Read the step's answer from the journal. The step may have run now, or before a crash."""
        from dbos import DBOS

        try:
            return DBOS.get_result(f"{self.run}/{name}")
        except Exception as error:
            raise RuntimeError(f"the step {name} failed: {error}") from None


class Flow:
    """The object that a workflow's function gets as its argument."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._names: set[str] = set()

    def step(self, name: str, prompt: str, returns: type[T], agent_type: str = "general") -> T:
        """Run one agent, and return its answer as a value of the type `returns`."""
        return self.each([Step(name, prompt, returns, agent_type)])[0]

    def each(self, steps: Sequence[Step[T]], limit: int = 4) -> list[T]:
        """Run these steps, at most `limit` at a time. The results are in the order of the steps."""
        self._check(steps, limit)
        waiting = list(steps)
        running: list[str] = []
        while waiting or running:
            while waiting and len(running) < limit:
                step = waiting.pop(0)
                self._journal.start(step.name, order_for(step))
                running.append(step.name)
            running.remove(self._journal.wait_for_any(running))
        # We raise a step's failure only now, so that the other steps still finish and are saved.
        return [from_json(step.returns, self._journal.result(step.name)) for step in steps]

    def _check(self, steps: Sequence[Step[T]], limit: int) -> None:
        if limit < 1 or len(self._names) + len(steps) > MAX_STEPS:
            raise ValueError(f"a run has at most {MAX_STEPS} steps, and limit must be 1 or more.")
        for step in steps:  # A second step with the same name would get the first step's result.
            if step.name in self._names or not re.fullmatch(r"[\w.-]{1,60}", step.name):
                cure = "Give each step its own name, of letters, digits, `_`, `.` and `-`."
                raise ValueError(f"a step cannot be named {step.name!r}. {cure}")
            self._names.add(step.name)


def order_for(step: Step[T]) -> Order:
    return {"prompt": step.prompt, "schema": schema_of(step.returns), "agent_type": step.agent_type}


def run_step(agent: Agent, name: str, order: Order, cancel: Event) -> Any:
    """A step is a child agent with the same gate. After a crash, it restarts from its prompt."""
    child = make_child(agent, agent.shared(AgentTypes).named(order["agent_type"]))
    child.name, child.cancel = name, cancel
    schema = order["schema"]
    prompt = f"[Step {name}] {order['prompt']}\n\n{ASK_FOR_JSON}\n{json.dumps(schema)}\n{OR_FAIL}"
    # If the answer does not fit the schema, the child is asked once more. Then the step fails.
    return typed_turn(child, prompt, order["origin"], lambda text: read_answer(text, schema))
