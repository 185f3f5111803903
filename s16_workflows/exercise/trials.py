"""The checks of `oneloop build s16`. They need no DBOS, and the demo uses the real DBOS."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from common.agent import Agent
from common.formats.typed import ASK_FOR_JSON
from common.types import Block, Halt, Message
from course.exercises.checking import Unmet, about, require
from course.exercises.trial import Trial
from oneloop.offline.script import Seen, call
from s16_workflows.idea import MAX_STEPS, OR_FAIL, Flow, Journal, Order, Step, order_for, run_step

TWICE = "Allowing one name twice"
TASK = "Count the prices."


@dataclass
class Finding:
    step: str


class Pretend(Journal):
    """A journal in which the step that started last ends first."""

    def __init__(self, names: str = "", limit: int = 4, failing: str = "") -> None:
        self.steps, self.limit, self.failing = steps_named(*names), limit, failing
        self.started: list[str] = []
        self.ended: list[str] = []

    def run_all(self) -> Any:
        return Flow(self).each(self.steps, self.limit)

    def running(self) -> list[str]:
        return [name for name in self.started if name not in self.ended]

    def start(self, name: str, order: Order) -> None:
        left = self.steps[len(self.started) :]
        require(name not in self.started, "each step starts once.", f"{name!r} started again.")
        require(
            name in [step.name for step in left],
            "a step starts under its own name, step.name.",
            f"you started a step as {name!r}.",
            "A resumed run finds a finished step only by its name.",
            "Naming steps by the time, or at random" if isinstance(name, str) else "",
        )
        expected = f"the steps start in their order, so {left[0].name!r} is next."
        require(name == left[0].name, expected, f"you started {name!r}.")
        require(order == order_for(left[0]), "the order is order_for(step).", f"it is {order!r}.")
        self.started.append(name)
        expected, now = f"at most {self.limit} steps run at a time.", self.running()
        require(len(now) <= self.limit, expected, f"{listed(now)} were all running.")

    def wait_for_any(self, names: list[str]) -> str:
        now = self.running()
        require(
            now and sorted(names, key=str) == sorted(now),
            f"you wait for just the names of the steps that are running: {listed(now)}.",
            f"you waited for {listed(list(names))}.",
            "A step that has ended would be given again at once. A wait for nothing never ends.",
        )
        require(
            len(now) == self.limit or len(self.started) == len(self.steps),
            f"{self.limit} steps run at a time, while there are more to start.",
            f"you waited with only {listed(now)} running.",
            "A free place must go to the next step at once, or one slow step delays the others.",
        )
        self.ended.append(now[-1])
        return now[-1]

    def result(self, name: str) -> Any:
        expected = "you ask for a step's result after wait_for_any has given its name."
        require(name in self.ended, expected, f"you asked for the result of {name!r} too early.")
        if name == self.failing:
            raise RuntimeError(f"the step {name} failed.")
        return {"step": name}


class PretendDBOS:
    """The part of the module `dbos` that `Journal.start` uses."""

    def __init__(self) -> None:
        self.DBOS, self.SetWorkflowID = self, self.set_id
        self.list_workflows: Any = lambda **which: []
        self.rows: dict[str, tuple[object, ...]] = {}  # by id: the queue, function and arguments
        self.next_id = ""
        self.id_before_the_crash = ""

    @contextmanager
    def set_id(self, id: str) -> Iterator[None]:
        self.next_id = id
        yield
        self.next_id = ""

    def enqueue_workflow(self, queue: str, function: object, *args: object) -> Any:
        id = self.id_before_the_crash or self.next_id or f"made-up-{len(self.rows)}"
        self.rows.setdefault(id, (queue, function, *args))
        return SimpleNamespace(workflow_id=id, get_workflow_id=lambda: id)


def steps_named(*names: str) -> list[Step[Finding]]:
    return [Step(name, f"Look at {name}.", Finding) for name in names]


def listed(names: list[Any]) -> str:
    return ", ".join(map(repr, names)) or "none"


def raised(kind: type[Exception], action: Callable[[], object]) -> Exception | None:
    try:
        action()
    except kind as error:
        return error
    return None


def accepts(flow: Flow, case: str, *names: str, limit: int = 4) -> None:
    error = raised(ValueError, lambda: flow._check(steps_named(*names), limit))
    require(not error, f"no error for {case}.", f"you raised {error!r}.")


def refuses(flow: Flow, case: str, *names: str, limit: int = 4, mistake: str = "") -> None:
    error = raised(ValueError, lambda: flow._check(steps_named(*names), limit))
    require(error, f"a ValueError for {case}.", "you raised none.", mistake=mistake)


def one_step(agent: Agent, cancel: Event, agent_type: str = "general") -> Any:
    order = order_for(Step("count", TASK, int, agent_type)) | {"origin": "cron"}
    return run_step(agent, "count", order, cancel)


@about("Flow._check")
def check_names(trial: Trial) -> None:
    """Each step of a run has a plain name of its own."""
    accepts(flow := Flow(Pretend()), "plain names", "find", "Fix-1", "app.py", "a_b", "x" * 60)
    refuses(flow, "a name that an earlier call used", "new", "find", mistake=TWICE)
    refuses(Flow(Pretend()), "a name that is twice in one list", "a", "b", "a", mistake=TWICE)
    accepts(Flow(Pretend()), "a name that only another run has used", "find")
    for name in "a/b", "two words", "", "x" * 61:
        refuses(Flow(Pretend()), f"the name {name!r}", "fine", name)


@about("Flow._check")
def check_limits(trial: Trial) -> None:
    """A run has at most MAX_STEPS steps, and `limit` is at least 1."""
    refuses(Flow(Pretend()), "a limit of 0", "a", limit=0)
    accepts(flow := Flow(Pretend()), "a limit of 1", "first", limit=1)
    names = [f"step-{number}" for number in range(MAX_STEPS + 1)]
    accepts(flow, f"exactly {MAX_STEPS} steps in a run", *names[2:])
    refuses(flow, f"one more step, after {MAX_STEPS} in earlier calls", "last")
    refuses(Flow(Pretend()), f"{len(names)} steps in one list", *names)


@about("Flow.each")
def check_side_by_side(trial: Trial) -> None:
    """Steps run side by side, up to the limit. Their results are typed, and in their order."""
    for names, limit in ("a", 4), ("abc", 4), ("abcde", 2), ("", 4):
        journal = Pretend(names, limit)
        got, wanted = journal.run_all(), [Finding(name) for name in names]
        expected = f"all {len(names)} steps run to their end."
        require(len(journal.ended) == len(names), expected, f"{len(journal.ended)} did.")
        require(
            isinstance(got, list) and all(isinstance(result, Finding) for result in got),
            "a list in which each result has its step's type. Here that is Finding.",
            f"you returned {got!r}.",
            "The journal holds plain JSON, and from_json(step.returns, value) gives the type.",
        )
        by_end = got == [Finding(name) for name in journal.ended]
        require(
            got == wanted,
            f"the results of {listed(list(names))}, in that order.",
            f"you returned the results of {listed([result.step for result in got])}.",
            mistake="Returning results in the order in which they end" if by_end else "",
        )


@about("Flow.each")
def check_failures(trial: Trial) -> None:
    """A bad list starts nothing. A failed step is raised, but only after the others have run."""
    journal = Pretend("a/")
    refused = raised(ValueError, journal.run_all) and not journal.started
    expected = "a ValueError for the name '/', before any step starts."
    require(refused, expected, f"you started {listed(journal.started)}.", "Call self._check first.")
    journal = Pretend("abcde", 2, failing="b")
    require(
        raised(RuntimeError, journal.run_all),
        "the error of the step 'b' comes out of `each`.",
        "`each` returned as if all was well.",
        "The workflow must not go on without that result.",
    )
    require(
        len(journal.ended) == 5,
        "all five steps run to their end, though 'b' fails.",
        f"only {listed(journal.ended)} did.",
        mistake="Raising at the first failure",
    )


@about("Journal.start")
def check_the_lookup(trial: Trial) -> None:
    """A step goes on the queue under the id RUN/NAME, so a resumed run finds the step again."""
    engine: Any = SimpleNamespace(runs_queue="runs", steps_queue="steps", run="run", step="step")
    journal, dbos = Journal(engine, "review-1", "cron"), PretendDBOS()
    with patch.dict(sys.modules, dbos=dbos):
        error = raised(RuntimeError, lambda: journal.start("bugs", {"prompt": TASK}))
        expected, why = "one step, with the id 'review-1/bugs'.", "DBOS finds a step by its id."
        happened = f"the ids are {listed(list(dbos.rows))}."
        require(list(dbos.rows) == ["review-1/bugs"], expected, happened, why)
        require(not error, "no error for a new step.", f"you raised {error!r}.")
        got = dbos.rows["review-1/bugs"]
        wanted = "steps", "step", "bugs", {"prompt": TASK, "origin": "cron"}
        require(got == wanted, f"DBOS.enqueue_workflow is given {wanted}.", f"it was given {got}.")

        dbos.id_before_the_crash = "review-1/bugs"
        error = raised(RuntimeError, lambda: journal.start("bugs", {"prompt": TASK}))
        require(not error, "no error if the run asks for 'bugs' again.", f"you raised {error!r}.")
        error = raised(RuntimeError, lambda: journal.start("tests", {"prompt": TASK}))
        expected = "a RuntimeError if the run asks for 'tests' where the journal has 'bugs'."
        require(error, expected, "you raised none.", "The step 'tests' would never be started.")


@about("run_step")
def check_the_child(trial: Trial) -> None:
    """A step is a child of the given type, which is told what to do and how to answer."""
    askers: list[Agent] = []

    def watch(agent: Agent, inner: Callable[[list[Message]], list[Block]], sent: Any) -> Any:
        askers.append(agent)
        return inner(sent)

    agent, cancel = trial.start("--sandbox", "off", "--permission-mode", "acceptEdits"), Event()
    agent.around_model.append(watch)
    trial.api.script(call("write_file", path="canary", content="x"), "3")
    one_step(agent, cancel, "explorer")
    child = askers[0] if askers else agent
    require(child is not agent, "a child asks the model.", "no child did.", "Use make_child.")
    expected = "a step of the type 'explorer' cannot write."
    require(not trial.read("canary"), expected, "it wrote a file.", 'Use order["agent_type"].')
    require(child.name == "count", "the child is named 'count'.", f"it is {child.name!r}.")
    why = "Otherwise, cancelling the run would not stop its steps."
    require(child.cancel is cancel, "child.cancel is the given event.", "it is another event.", why)
    origin, why = child.turn.origin, "The origin tells the gate whether a user is there to ask."
    require(origin == "cron", "the turn has the order's origin, 'cron'.", f"it is {origin!r}.", why)

    prompt = Seen(trial.api.requests[0]).text
    happened = f"it is {prompt!r}."
    require(prompt.startswith("[Step count]"), "the prompt starts with [Step count].", happened)
    parts = {"the order's prompt": TASK, "ASK_FOR_JSON": ASK_FOR_JSON, "OR_FAIL": OR_FAIL}
    for part, text in (parts | {"the schema, as JSON text": '"integer"'}).items():
        require(text in prompt, f"the prompt holds {part}.", happened)


@about("run_step")
def check_the_answer(trial: Trial) -> None:
    """Only an answer that fits the schema is a result."""
    agent = trial.start("--sandbox", "off")
    why = "Give typed_turn a function that calls read_answer."
    for replies in ["3"], ['"three"', "3"]:
        trial.api.script(*replies)
        expected = f"the number 3, if the child answers {' and then '.join(replies)}."
        try:
            got = one_step(agent, Event())
        except (Halt, ValueError) as error:
            raise Unmet(expected, f"you raised {error!r}.", why) from None
        require(got == 3, expected, f"you returned {got!r}.", why)
    trial.api.script("FAILED: there are no prices.")
    why = "Otherwise the journal saves the step as finished, and a resumed run skips the step."
    failure = raised(Exception, lambda: one_step(agent, Event()))
    require(failure, "an error, if the child answers FAILED.", "you raised none.", why)
