"""A solution to exercise s04."""

from collections.abc import Callable
from dataclasses import dataclass

from common.types import Output

MAX_SENT_BACK = 3


@dataclass
class Reaction:
    block: str = ""  # a reason
    command: str = ""  # to run in place of the model's


Hooks = list[Callable[[str], Reaction | None]]
Report = Callable[[str], None]


def fire(hooks: Hooks, value: str, report: Report) -> Reaction:
    merged = Reaction()
    for hook in hooks:
        try:
            reaction = hook(value) or Reaction()
        except Exception as error:
            report(f"A hook failed: {error}")
            continue
        merged = Reaction(merged.block or reaction.block, reaction.command or merged.command)
    return merged


def around_tool(
    hooks: Hooks, inner: Callable[[str], Output], command: str, report: Report
) -> Output:
    reaction = fire(hooks, command, report)
    if reaction.block:
        return {"content": f"ERROR: PermissionError: {reaction.block}", "is_error": True}
    return inner(reaction.command or command)


def around_turn(hooks: Hooks, inner: Callable[[str], str], prompt: str, report: Report) -> str:
    answer = inner(prompt)
    for _ in range(MAX_SENT_BACK):
        reaction = fire(hooks, answer, report)
        if not reaction.block:
            break
        answer = inner(reaction.block)
    return answer
