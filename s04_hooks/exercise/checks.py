"""The checks for exercise s04. No command is really run."""

from typing import Any

from common.types import Output


def ignore(text: str) -> None:
    return None


def check_merging(work: Any) -> None:
    """fire merges the reactions, and any one hook can block."""
    assert work.fire([], "ls", ignore) == work.Reaction(), "With no hooks, return Reaction()."
    said = [work.Reaction("first", "a"), None, work.Reaction("second", "b"), work.Reaction()]
    got = work.fire([lambda value, r=reaction: r for reaction in said], "ls", ignore)
    assert got == work.Reaction("first", "b"), (
        f"The hooks said {said}. Keep the first block and the last command, not {got}. "
        "A hook with nothing to say must not undo another's block."
    )


def check_a_crash(work: Any) -> None:
    """A hook that crashes is reported, and the others still run."""
    reports: list[str] = []
    try:
        got = work.fire([lambda _: 1 / 0, lambda _: work.Reaction("no")], "ls", reports.append)
    except ZeroDivisionError:
        raise AssertionError("One hook's exception ended the whole turn. Catch it.") from None
    assert len(reports) == 1, "Report the crash once: a guard that fails silently guards nothing."
    assert got.block == "no", f"The hook after the broken one blocked, but you returned {got}."


def through_tool(work: Any, reaction: Any) -> tuple[Any, list[str]]:
    judged = []

    def gate(command: str) -> Output:
        judged.append(command)
        return {"content": "from the gate"}

    return work.around_tool([lambda _: reaction], gate, "ls", ignore), judged


def check_blocking(work: Any) -> None:
    """A blocked call never reaches the gate, and still gets its result."""
    output, judged = through_tool(work, work.Reaction(block="not on Fridays"))
    assert not judged, "The hook blocked the call, but you passed it to inner."
    assert output and output.get("is_error") and "not on Fridays" in output["content"], (
        f"The model needs an error result with the hook's reason. You returned {output}."
    )


def check_rewriting(work: Any) -> None:
    """The gate judges the final input."""
    for reaction, wanted in ((None, "ls"), (work.Reaction(command="rm x"), "rm x")):
        output, judged = through_tool(work, reaction)
        assert judged == [wanted], f"After {reaction}, inner should get {wanted!r} once: {judged}"
        assert output == {"content": "from the gate"}, "Return the output that inner gave you."


def through_turn(work: Any, good_enough: str) -> tuple[str, list[str]]:
    prompts: list[str] = []

    def loop(prompt: str) -> str:
        assert len(prompts) < 20, "Invariant 3: there is always an exit. Use MAX_SENT_BACK."
        prompts.append(prompt)
        return f"answer {len(prompts)}"

    def hook(answer: str) -> Any:
        return None if answer == good_enough else work.Reaction(block="the tests fail")

    return work.around_turn([hook], loop, "Fix it.", ignore), prompts


def check_going_on(work: Any) -> None:
    """A Stop hook sends the agent back with its reason, until it is content."""
    answer, prompts = through_turn(work, "answer 2")
    assert len(prompts) == 2 and prompts[0] == "Fix it.", (
        f"The hook objected to the first answer alone, so expect two prompts. Got: {prompts}"
    )
    assert "the tests fail" in prompts[1], f"Put the hook's reason in the prompt: {prompts[1]!r}"
    assert answer == "answer 2", f"Return the last answer, not {answer!r}."


def check_the_cap(work: Any) -> None:
    """A hook that is never content cannot hold the agent for ever."""
    answer, prompts = through_turn(work, "none")
    runs = 1 + work.MAX_SENT_BACK
    assert len(prompts) == runs, f"Expected the turn and each retry, {runs} in all: {prompts}"
    assert answer == f"answer {runs}", f"Return the last answer, not {answer!r}."
