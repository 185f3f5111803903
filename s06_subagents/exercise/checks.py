"""The checks for exercise s06."""

from copy import deepcopy
from typing import Any

from common.types import Block, Message


def run_child(work: Any, *names: str, max_steps: int = 5) -> tuple[str, list[list[Message]]]:
    """The model calls these tools, one in each step, and then answers."""
    sent: list[list[Message]] = []

    def model(messages: list[Message]) -> list[Block]:
        sent.append(deepcopy(messages))
        if len(sent) > len(names):
            return [{"type": "text", "text": "It is in app.py."}]
        call = {"type": "tool_use", "id": str(len(sent)), "name": names[len(sent) - 1], "input": {}}
        return [{"type": "text", "text": f"clue {len(sent)}"}, call]

    tools = {"read": lambda args: "a long file", "delegate": lambda args: "a grandchild"}
    answer = work.delegate("Find it.", model, tools, max_steps)
    assert "delegate" in tools, "You took `delegate` from the parent too. Copy the dict."
    return answer, sent


def check_a_fresh_history(work: Any) -> None:
    """Each child starts with its prompt and nothing else."""
    wanted = [{"role": "user", "content": [{"type": "text", "text": "Find it."}]}]
    for _ in range(2):
        _, sent = run_child(work)
        assert sent[:1] == [wanted], f"The first request should be {wanted}, not {sent[:1]}."


def check_only_the_answer(work: Any) -> None:
    """The child's tools run, and only its answer returns."""
    answer, sent = run_child(work, "read")
    assert "a long file" in str(sent[-1]), "The child never saw the result of its call."
    assert answer == "It is in app.py.", f"Return the last reply's text alone, not {answer!r}."


def expect_an_error(work: Any, name: str) -> None:
    result = run_child(work, name)[1][-1][-1]["content"][0]
    assert result.get("is_error"), f"A call to {name} needs an error result, not {result}."


def check_an_unknown_tool(work: Any) -> None:
    """A call to a tool that does not exist gets an error result."""
    expect_an_error(work, "no_such_tool")


def check_no_grandchildren(work: Any) -> None:
    """A child cannot delegate."""
    expect_an_error(work, "delegate")


def check_the_cap(work: Any) -> None:
    """At its cap, a child's findings come back marked incomplete."""
    answer, sent = run_child(work, "read", "read", "read", max_steps=2)
    assert len(sent) == 2, "Pass max_steps on to the loop."
    assert answer.startswith(work.INCOMPLETE), "The parent would take this for a full answer."
    assert "clue 1" in answer and "clue 2" in answer, f"Its findings are lost: {answer!r}"
