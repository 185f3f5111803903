"""The checks of `oneloop build s06`."""

from collections.abc import Callable
from dataclasses import replace

from common.agent import Agent
from common.text import clip_line, text_of
from common.tools import dispatch
from common.types import Block, Message, Turn
from course.exercises.checking import about, require
from course.exercises.trial import Result, Trial
from oneloop.offline.script import Failure, Seen, Step, call
from s04_hooks.idea import Event, on
from s06_subagents import idea
from s06_subagents.idea import AgentType

TASK, PRIVATE = "Find the price of milk.", "My birthday is in May."
HELPER = AgentType("helper", "Helps.", "Be a good helper.")
READ = call("read_file", path="notes.txt")
HISTORY = "Passing on the parent's history"
LIST_OF_TOOLS = "Making a child read-only by its list of tools"


def child_of(parent: Agent, kind: AgentType) -> Agent:
    child = idea.make_child(parent, kind, "call-7")
    got = "the parent itself" if child is parent else repr(child)
    made = isinstance(child, Agent) and child.parent is parent
    require(made, "the agent that parent.child(...) made.", f"you returned {got}.")
    return child


def result_of(agent: Agent, block: Block) -> Result:
    output = dispatch(agent, block | {"id": "call-7"})
    return Result(text_of(output["content"]), bool(output.get("is_error")))


def send(trial: Trial, *replies: Step, agent_type: str = "general") -> Result:
    """Delegate to a child whose model gives these replies."""
    trial.api.script(*replies)
    trial.api.always("Nothing more.")
    return result_of(trial.agent, call("delegate", prompt=TASK, agent_type=agent_type))


def watch(trial: Trial) -> tuple[list[Agent], list[Event]]:
    """Two lists, which fill with the agent of each model call and with each SubagentStop event."""
    callers: list[Agent] = []
    stops: list[Event] = []

    def note(
        agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
    ) -> list[Block]:
        callers.append(agent)
        return inner(messages)

    trial.agent.around_model.append(note)
    on(trial.agent, "SubagentStop", stops.append)
    return callers, stops


@about("make_child")
def check_what_a_child_inherits(trial: Trial) -> None:
    """A child has its parent's gate, a fresh history, and no `delegate`."""
    parent = trial.start()
    parent.add_text(PRIVATE)
    child = child_of(parent, HELPER)
    require(
        not child.messages, "an empty history.", "the child already has messages.", mistake=HISTORY
    )
    expected, mistake = "the child has no `delegate`.", "Letting children delegate"
    require("delegate" not in child.tools, expected, "the child has that tool.", mistake=mistake)
    require(
        all(wrapper in child.around_tool for wrapper in parent.around_tool),
        "the child keeps all of its parent's `around_tool`: the gate and the hooks.",
        "some wrappers are gone, so the child could make a call that its parent may not make.",
        mistake="Building the child without the parent's wrappers",
    )
    names = child.name, child_of(parent, HELPER).name
    named = names[0] != names[1] and all("helper" in name for name in names)
    require(
        named, "names like helper-1 and helper-2.", "the names are {!r} and {!r}.".format(*names)
    )
    linked = child.conversation.about["call"] == "call-7"
    why = "A trace uses the id to show the child under the call that started the child."
    require(
        linked, "parent.child(...) is given call_id.", "the child has no link to the call.", why
    )


@about("make_child")
def check_the_type(trial: Trial) -> None:
    """A type sets the child's tools, steps, model and prompt. The parent does not change."""
    parent = trial.start("--max-steps", "10")
    parent.instructions.append("Prices are in cents.")
    parent.model_id = "claude-big"
    before = set(parent.tools), parent.max_steps, parent.model_id, parent.system_prompt()
    kind = replace(HELPER, tools=("Read", "glob"), max_steps=3, model="claude-small")
    child = child_of(parent, kind)
    after = set(parent.tools), parent.max_steps, parent.model_id, parent.system_prompt()
    for field, old, new in zip(("tools", "steps", "model", "prompt"), before, after, strict=True):
        require(old == new, "the parent stays as it is.", f"you changed its {field}.")
    require(
        set(child.tools) == {"read_file", "glob"},
        "read_file and glob, for a type that allows Read and glob.",
        f"the child has {', '.join(child.tools) or 'no tools'}.",
        "Read is one of read_file's aliases.",
    )
    for allowed in 3, 99:
        steps = child_of(parent, replace(kind, max_steps=allowed)).max_steps
        expected = f"{min(allowed, 10)} steps, if the parent has 10 and the type has {allowed}."
        require(steps == min(allowed, 10), expected, f"the child has {steps}.")
    expected = f"the type's model, {kind.model!r}."
    require(child.model_id == kind.model, expected, f"the child has {child.model_id!r}.")
    for whose, text in ("type's prompt", kind.prompt), ("parent's instructions", "in cents"):
        expected = f"the child's system prompt holds the {whose}."
        require(text in child.system_prompt(), expected, f"the text {text!r} is missing.")


@about("make_child")
def check_read_only(trial: Trial) -> None:
    """A read-only child can read, and cannot write even with bash. Another child can write."""
    parent = trial.start("--permission-mode", "acceptEdits")
    reader = child_of(parent, replace(HELPER, read_only=True))
    result = result_of(reader, call("bash", command="echo x > scribble"))
    require(
        result.failed and "you are read-only" in result.text,
        "the gate refuses `echo x > scribble`, because the child is read-only.",
        f"the child got {result}.",
        "look_only must go around the gate, so it comes later in the child's `around_tool`.",
        "" if idea.look_only in reader.around_tool else LIST_OF_TOOLS,
    )
    result = result_of(reader, READ)
    require(not result.failed, "a read-only child can read a file.", f"the call gave {result}.")
    for who, agent in ("the parent", parent), ("a child of another type", child_of(parent, HELPER)):
        result = result_of(agent, call("write_file", path=f"{agent.name}new.txt", content="x"))
        require(not result.failed, f"{who} can still write a file.", f"the call gave {result}.")


@about("delegate")
def check_only_the_answer(trial: Trial) -> None:
    """The child gets only its prompt, and the parent gets only the answer."""
    trial.start().add_text(PRIVATE)
    result = send(trial, ["I will look.", READ], "It is 110 cents.", agent_type="explorer")
    require(trial.api.requests, "the child is run.", f"no model was asked, and you gave {result}.")
    first = trial.api.requests[0]
    expected, happened = (
        "the child starts from its prompt alone.",
        "the child got the parent's messages.",
    )
    require(PRIVATE not in str(first), expected, happened, mistake=HISTORY)
    require(
        TASK in str(first["messages"]),
        "the child is sent `prompt`.",
        "the request lacks the prompt.",
    )
    tools = [tool["name"] for tool in first.get("tools", [])]
    expected = "a child of the type that was asked for, `explorer`."
    require("write_file" not in tools, expected, "the child has write_file, which explorers lack.")
    whole = not result.failed and result.text.strip() == "It is 110 cents."
    require(whole, "just the answer, 'It is 110 cents.'", f"the parent got {result}.")
    result = send(trial, agent_type="nobody")
    expected = "an unknown type gives an error that lists the types."
    require(result.failed and "explorer" in result.text, expected, f"the parent got {result}.")


@about("delegate")
def check_what_is_passed_on(trial: Trial) -> None:
    """The child gets its stop hook, the call's id and the turn's origin."""
    trial.start().turn = Turn("Check the prices.", "schedule")
    callers, stops = watch(trial)
    result = send(trial, "It is 110 cents.")
    require(not result.failed, "the child finishes.", f"the parent got {result}.")
    expected = "a SubagentStop hook runs once, when the child finishes."
    why = "The child must have been through add_stop_hook before it runs."
    require(len(stops) == 1, expected, f"the hook ran {len(stops)} times.", why)
    child = callers[0]
    expected = "the child's turn has its parent's origin, here 'schedule'."
    require(child.turn.origin == "schedule", expected, f"the origin is {child.turn.origin!r}.")
    linked = child.conversation.about["call"] == "call-7"
    require(linked, "make_child is given call.id.", "the child has no link to the call.")


@about("delegate")
def check_a_child_that_stops(trial: Trial) -> None:
    """A failure is an error that keeps the findings. Ctrl-C is an interruption."""

    def press_ctrl_c(seen: Seen) -> Step:
        trial.agent.cancel.set()
        return READ

    trial.start()
    result = send(trial, ["It may be in app.py.", READ], Failure(402))
    expected = "an error, when the child's model fails with a 402."
    require(
        result.failed,
        expected,
        f"the parent got {result}.",
        "The parent would take that text for an answer.",
    )
    for what, text in ("the outcome's problem", "402"), ("findings(child)", "It may be in app.py."):
        require(text in result.text, f"the error holds {what}.", f"the parent got {result}.")
    result = send(trial, press_ctrl_c)
    require(
        result.text.startswith("ERROR: InterruptedError"),
        "an InterruptedError, after Ctrl-C.",
        f"the parent got {result}.",
        "Call stop_if_cancelled(agent) before you look at the outcome.",
    )


@about("delegate", "last_words")
def check_the_cap(trial: Trial) -> None:
    """Out of steps, a child is asked for a report, which returns with a label."""
    trial.start("--max-steps", "2").turn = Turn("Check the prices.", "schedule")
    callers, stops = watch(trial)
    result = send(trial, READ, READ, "I found only notes.")
    require(
        not result.failed and result.text.lstrip().lower().startswith("[incomplete"),
        'a result that starts with "[Incomplete".',
        f"the parent got {result}.",
        mistake="" if result.failed else "Returning unfinished work with no label",
    )
    last = Seen(trial.api.requests[-1]).text
    happened = f"the child was sent {clip_line(last, 80)!r}." if last else "no prompt was sent."
    require(idea.WRAP_UP in last, "the child is sent WRAP_UP.", happened)
    require("I found only notes." in result.text, "the child's report.", f"you gave {result}.")
    why = "Empty the child's `around_turn`, or a hook may send the child back to work."
    require(not stops, "no stop hook around the last step.", "the hook ran.", why)
    origin, expected = callers[-1].turn.origin, "the last step keeps the origin 'schedule'."
    require(origin == "schedule", expected, f"the origin is {origin!r}.")


@about("last_words")
def check_the_last_step(trial: Trial) -> None:
    """The last step is one step, with no tools. Without a report, the findings return."""
    trial.start("--max-steps", "2", "--permission-mode", "acceptEdits")
    write = call("write_file", path="late.txt", content="x")
    result = send(trial, ["It may be in app.py.", READ], READ, write)
    require(not trial.read("late.txt"), "no tool runs in the last step.", "write_file ran.")
    extra = len(trial.api.requests) - 2
    require(extra == 1, "one more step after the cap.", f"there were {extra}.")
    expected = "the child's earlier findings, since the last step brought no answer."
    require("It may be in app.py." in result.text, expected, f"the parent got {result}.")
    require(
        idea.WRAP_UP not in result.text,
        expected,
        "the findings hold WRAP_UP, so you collected them too late.",
    )
