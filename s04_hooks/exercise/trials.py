"""The checks of `oneloop build s04`. Every hook is a Python function."""

import json
from collections.abc import Callable
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

from common.agent import Agent
from common.marks import UNATTENDED
from common.text import text_of
from common.tools import Call, dispatch
from common.types import Block, Output
from course.exercises.checking import about, require
from course.exercises.trial import Trial
from oneloop.offline.script import call
from s04_hooks import idea
from s04_hooks.idea import Event, Hooks, Reaction, on

LAST_ONLY = "Using only the last reaction"
QUIET = Reaction()


def say(agent: Agent, event: str, *reactions: Reaction, matcher: str = "") -> None:
    def hook(reaction: Reaction) -> idea.Function:
        return lambda event: reaction

    for reaction in reactions:
        on(agent, event, hook(reaction), matcher)


def merged(*reactions: Reaction, agent: Agent | None = None) -> Reaction:
    say(agent := agent or Agent(), "Stop", *reactions)
    got = idea.fire(Event("Stop", agent))
    require(isinstance(got, Reaction), "a Reaction.", f"you returned {got!r}.")
    return got


def start(trial: Trial, *flags: str) -> list[Call]:
    """The list fills with the calls that are given to `inner`."""
    passed: list[Call] = []

    def watch(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
        passed.append(call)
        return inner(call)

    trial.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Edit(./no.txt)"]}}))
    wrappers = trial.start("--trust", *flags).around_tool
    wrappers.insert(wrappers.index(idea.tool_events), watch)
    return passed


def write(path: str) -> Block:
    return call("write_file", path=path, content="new")


@about("fire")
def check_blocks(trial: Trial) -> None:
    """Only the hooks that want an event run, and a single hook is enough to block."""
    say(agent := Agent(), "SessionEnd", Reaction(block="not mine"))
    got = merged(agent=agent)
    expected = "if no hook wants the event, the reaction is empty."
    require(not any(vars(got).values()), expected, f"you returned {got}.")
    for field in "block", "context":
        one, two = (Reaction(t) if field == "block" else Reaction("", t) for t in ("one", "two"))
        text = getattr(merged(QUIET, QUIET), field)
        require(not text, f"no {field}, if two hooks say nothing.", f"it is {text!r}.")
        text = getattr(merged(one, QUIET, two, QUIET), field)
        require(
            isinstance(text, str) and text.strip() == "one\ntwo",
            f"the {field}s 'one' and 'two' are joined by a newline. Silent hooks add nothing.",
            f"your {field} is {text!r}.",
            mistake=LAST_ONLY if text in ("", "two") else "",
        )


@about("fire")
def check_hooks_run_together(trial: Trial) -> None:
    """The hooks of one event run at the same time."""
    agent, both = Agent(), Barrier(2, timeout=2.5)

    def meet(event: Event) -> None:
        with suppress(BrokenBarrierError):
            both.wait()

    on(agent, "Stop", meet)
    on(agent, "Stop", meet)
    merged(agent=agent)
    why = "Give all the hooks to run_all in one list."
    require(not both.broken, "two hooks run at once.", "the second hook waited for the first.", why)


@about("fire")
def check_disagreement(trial: Trial) -> None:
    """The last new input is used, "ask" beats "allow", and a halt is kept."""
    first = Reaction(args={"path": "a"})
    for last in {"path": "b"}, {}:
        args = merged(first, Reaction(args=last), QUIET).args
        require(args == last, f"the last new input, {last}.", f"your args are {args!r}.")
    ask, allow = Reaction(permission="ask"), Reaction(permission="allow")
    for pair, wanted in ((ask, allow), "ask"), ((allow, ask), "ask"), ((allow, QUIET), "allow"):
        got = merged(*pair).permission
        said = " and then ".join(reaction.permission or "nothing" for reaction in pair)
        require(got == wanted, f"{wanted!r}, if two hooks say {said}.", f"you gave {got!r}.")

    hooks = (agent := Agent()).shared(Hooks)
    for case, reactions in {
        "after two hooks halt with those words": [Reaction(halt="one"), Reaction(halt="two")],
        "even after an event with no halt": [QUIET],
        "even after a later halt": [Reaction(halt="three")],
    }.items():
        hooks.registered.clear()
        merged(*reactions, agent=agent)
        kept = str(hooks.halt).split() == ["one", "two"]
        require(kept, f"hooks.halt holds 'one' and 'two' {case}.", f"it is {hooks.halt!r}.")


@about("tool_events")
def check_before_a_call(trial: Trial) -> None:
    """A block or a halt stops a call, which still gets its result. Other calls run."""
    passed = start(trial, "--permission-mode", "acceptEdits")
    (got,) = trial.use(call("read_file", path="notes.txt"))
    require("till" in got.text, "with no hook, notes.txt is read.", f"the model got {got}.")
    expected, why = "with no hook, nothing is added.", "Give from_hooks each text by itself."
    require("[hook]" not in got.text, expected, f"the result ends {got.text[-40:]!r}.", why)
    require(len(passed) == 1, "one call of `inner`.", f"there were {len(passed)}.")
    for kind, reaction in ("block", Reaction("not today")), ("halt", Reaction(halt="not today")):
        trial.agent.shared(Hooks).registered.clear()
        say(trial.agent, "PreToolUse", reaction, matcher="Write")
        output = dispatch(trial.agent, write("new.txt") | {"id": kind})
        require(not trial.read("new.txt"), f"after a {kind}, the call does not run.", "it ran.")
        text = text_of(output["content"])
        require(
            output.get("is_error") and "PermissionError" in text and "not today" in text,
            f"after a {kind}, a PermissionError that holds the hook's reason, 'not today'.",
            f"the output is {output!r}.",
        )


@about("tool_events")
def check_a_new_input(trial: Trial) -> None:
    """A hook can change the input. The gate, the user and the model all see the new input."""
    passed = start(trial, "--permission-mode", "acceptEdits")
    agent, after = trial.agent, list[Call | None]()
    agent.around_tool.append(lambda agent, inner, call: inner(call.marked(UNATTENDED, True)))
    say(agent, "PreToolUse", Reaction(args={"path": "other.txt", "content": "changed"}))
    on(agent, "PostToolUse", lambda event: after.append(event.call))
    text = text_of(dispatch(agent, write("new.txt") | {"id": "toolu_01"})["content"])
    require(passed, "`inner` is given the changed call.", f"it was not called. The output: {text}")
    path, target = passed[0].args.get("path"), passed[0].effect.target
    require(
        path == "other.txt",
        "a hook changes the path to other.txt, so `inner` is given that call.",
        f"it was given {path}.",
        "The gate is in `inner`, and it must judge what will really run.",
    )
    require(
        target == "other.txt",
        "the changed call's effect is an edit of other.txt.",
        f"its effect still names {target}.",
        "The gate judges the effect. Make the new call with `check`.",
        "Changing the input, but keeping the old effect",
    )
    require(UNATTENDED in passed[0].marks, "the changed call keeps its marks.", "they were lost.")
    told = "other.txt" in text.partition("[hook]")[2]
    require(told, "the model reads the new input, after [hook].", f"the output is {text!r}.")
    require("other.txt" in trial.shown, "the user is shown the new input.", "it was not shown.")
    saw = ", ".join(seen.effect.target for seen in after if seen) or "no call"
    require(saw == "other.txt", "PostToolUse is about the call that ran.", f"it was about {saw}.")
    say(agent, "PreToolUse", Reaction(args={}))
    dispatch(agent, write("new.txt") | {"id": "toolu_02"})
    require(not trial.read("new.txt"), "even {} replaces the input.", "the old input was used.")


@about("tool_events")
def check_a_permission(trial: Trial) -> None:
    """A hook can say "allow" or "ask", but a rule still wins."""
    start(trial)
    say(trial.agent, "PreToolUse", Reaction(permission="allow"), matcher="Write")
    say(trial.agent, "PreToolUse", Reaction(permission="ask"), matcher="Read")
    got, _ = trial.use(write("yes.txt"), write("no.txt"))
    why = "Mark the call with ADVICE and a Decision, and give `inner` the marked call."
    require(not got.failed, 'after "allow", an edit runs unasked.', f"the model got {got}.", why)
    require(not trial.read("no.txt"), 'a deny rule outranks "allow".', "the denied edit ran.", why)
    trial.use(call("read_file", path="notes.txt"))
    require(trial.asked, 'after "ask", even a read asks.', "the user was not asked.", why)


@about("tool_events")
def check_after_a_call(trial: Trial) -> None:
    """PostToolUse follows a call that worked, and the model reads what the hooks said."""
    start(trial)
    outputs: list[Output | None] = []
    say(trial.agent, "PreToolUse", Reaction(context="the context from before"))
    say(trial.agent, "PostToolUse", Reaction("the block from after", "the context from after"))
    on(trial.agent, "PostToolUse", lambda event: outputs.append(event.output))
    good, bad = trial.use(*(call("read_file", path=path) for path in ("notes.txt", "none.txt")))
    expected = "a call that works fires PostToolUse, and a call that fails does not."
    require(len(outputs) == 1, expected, f"it was fired {len(outputs)} times.")
    require("till" in str(outputs), "that event holds the output.", f"it holds {outputs[0]!r}.")
    kept = "till" in good.text and not good.failed
    require(kept, "a call that has run keeps its output, and is not an error.", f"it got {good}.")
    for words in "the context from before", "the block from after", "the context from after":
        labelled = words in good.text.partition("[hook]")[2]
        require(labelled, f"the model reads {words}, labelled [hook].", f"it got {good}.")
    kept = bad.failed and "the context from before" in bad.text
    require(kept, "a failed call stays an error, with the context from before.", f"it got {bad}.")


@about("tool_events")
def check_an_interruption(trial: Trial) -> None:
    """After Ctrl-C in a hook, the call does not reach `inner`."""
    passed = start(trial)
    on(trial.agent, "PreToolUse", lambda event: event.agent.cancel.set())
    trial.turn("Go.", write("new.txt"))
    why = "Call stop_if_cancelled(agent) after you fire the event."
    require(not passed, "`inner` is not called.", "it was called.", why)
