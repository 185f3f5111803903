"""The checks for exercise s04. No command is really run."""

from typing import Any

from common.types import Output
from course.exercises.checking import Unmet, about, require

LAST_ONLY = "Using only the last reaction"


def ignore(text: str) -> None:
    return None


def fired(work: Any, hooks: list[Any], report: Any = ignore) -> Any:
    got = work.fire(hooks, "ls", report)
    expected = "a Reaction, even if no hook has anything to say."
    require(isinstance(got, work.Reaction), expected, f"you returned {got!r}.")
    return got


@about("fire")
def check_merging(work: Any) -> None:
    """fire merges the reactions, and any one hook can block."""
    got = fired(work, [])
    require(not (got.block or got.command), "with no hooks, Reaction().", f"you returned {got}.")
    given: list[str] = []
    reports: list[str] = []
    said = [work.Reaction("first", "a"), None, work.Reaction("second", "b"), work.Reaction()]
    got = fired(work, [lambda _, r=reaction: r for reaction in said], reports.append)
    require(
        got.block == "first",
        "of the blocks 'first' and 'second', with silent hooks after each, you keep 'first'.",
        f"your block is {got.block!r}.",
        "A later hook must not undo another's block.",
        LAST_ONLY if got.block in ("", "second") else "",
    )
    require(
        got.command == "b",
        "of the commands 'a' and 'b', with silent hooks after each, you keep 'b'.",
        f"your command is {got.command!r}.",
        "Every hook runs, even after a block.",
    )
    expected = "a hook may return None, and that is no failure."
    require(
        "NoneType" not in str(reports), expected, f"you reported: {', '.join(map(str, reports))}"
    )
    fired(work, [lambda _: work.Reaction(command="a"), given.append])
    values = " and ".join(map(repr, given)) or "nothing"
    require(set(given) == {"ls"}, "each hook is given the value, 'ls'.", f"one got {values}.")


@about("fire")
def check_a_crash(work: Any) -> None:
    """A hook that crashes is reported, and the others still run."""
    reports: list[str] = []
    try:
        got = fired(work, [lambda _: 1 / 0, lambda _: work.Reaction("no")], reports.append)
    except ZeroDivisionError:
        why = "One broken hook would end the whole turn."
        raise Unmet("fire catches a hook's exception.", "it came out of fire.", why) from None
    why = "A guard that fails silently guards nothing."
    require(reports, "you pass a message to report().", "nothing was reported.", why)
    expected = "the hook after the broken one still runs, and its block 'no' is kept."
    require(got.block == "no", expected, f"you returned {got}.")


def through_tool(work: Any, reaction: Any) -> tuple[Any, list[str]]:
    judged: list[str] = []
    given: list[str] = []

    def hook(command: str) -> Any:
        if not judged:
            given.append(command)
        return reaction

    def gate(command: str) -> Output:
        judged.append(command)
        return {"content": "from the gate"}

    output = work.around_tool([hook], gate, "ls", ignore)
    happened = "`inner` was called before any hook." if judged else "no hook ran."
    require(given, "you fire the hooks first.", happened, "The gate must judge what they leave.")
    require(given[0] == "ls", "the hook is given the command, 'ls'.", f"it got {given[0]!r}.")
    return output, judged


@about("around_tool")
def check_blocking(work: Any) -> None:
    """A blocked call never reaches the gate, and still gets its result."""
    for command in "", "rm x":
        output, judged = through_tool(work, work.Reaction("not on Fridays", command))
        require(not judged, "after a block, `inner` is not called.", "you called it.")
        text = str(output.get("content")) if isinstance(output, dict) else ""
        require(
            "PermissionError" in text and "not on Fridays" in text and output.get("is_error"),
            'an output with "is_error", and with PermissionError and the reason in its "content".',
            f"you returned {output!r}.",
            "A blocked call still needs its result (invariant 2).",
        )


@about("around_tool")
def check_rewriting(work: Any) -> None:
    """The gate judges the final input."""
    for reaction, wanted, case in (
        (None, "ls", "if the hook says nothing"),
        (work.Reaction(command="rm x"), "rm x", "if the hook changes 'ls' to that"),
    ):
        output, judged = through_tool(work, reaction)
        got = " and then ".join(map(repr, judged)) or "nothing"
        require(judged == [wanted], f"`inner` gets {wanted!r} once, {case}.", f"it got {got}.")
        same = isinstance(output, dict) and output.get("content") == "from the gate"
        expected = "you return the output that `inner` gave you."
        require(same and not output.get("is_error"), expected, f"you returned {output!r}.")


def through_turn(work: Any, good_enough: str) -> tuple[str, list[str]]:
    prompts: list[str] = []

    def loop(prompt: str) -> str:
        require(
            len(prompts) < work.MAX_SENT_BACK + 20,
            f"the agent is sent back at most MAX_SENT_BACK ({work.MAX_SENT_BACK}) times.",
            f"you were still calling `inner` after {len(prompts)} answers.",
            "Invariant 3: there is always an exit.",
            "Sending the agent back without a limit" if good_enough == "none" else "",
        )
        prompts.append(prompt)
        return f"answer {len(prompts)}"

    def hook(answer: str) -> Any:
        return None if answer == good_enough else work.Reaction(block="the tests fail")

    return work.around_turn([hook], loop, "Fix it.", ignore), prompts


@about("around_turn")
def check_going_on(work: Any) -> None:
    """A Stop hook sends the agent back with its reason, until it is content."""
    for runs in 1, 2:
        answer, prompts = through_turn(work, f"answer {runs}")
        require(
            len(prompts) == runs,
            f"the hook is content with answer {runs}, so that is the last call of `inner`.",
            f"you called it {len(prompts)} times.",
            "Fire the hooks on each new answer, and stop when none blocks.",
        )
        require(prompts[0] == "Fix it.", "the user's prompt comes first.", f"{prompts[0]!r} did.")
        require(answer == f"answer {runs}", "the last answer.", f"you returned {answer!r}.")
    expected = "the second prompt holds the hook's reason, 'the tests fail'."
    require("the tests fail" in str(prompts[1]), expected, f"it is {prompts[1]!r}.")


@about("around_turn")
def check_the_cap(work: Any) -> None:
    """A hook that is never content cannot hold the agent for ever."""
    answer, prompts = through_turn(work, "none")
    runs = 1 + work.MAX_SENT_BACK
    expected = f"{runs} calls of `inner`: one for the prompt, and MAX_SENT_BACK more."
    require(len(prompts) == runs, expected, f"you made {len(prompts)}.")
    expected = f"the last answer, 'answer {runs}'."
    require(answer == f"answer {runs}", expected, f"you returned {answer!r}.")
