"""What a tool is, and the dispatcher that turns any call into exactly one output."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from common.runtime.schema import Arguments, Signature
from common.runtime.text import cap, clean
from common.types import Block, Output

if TYPE_CHECKING:
    from common.agent import Agent

Args = dict[str, Any]
ToolFunction = Callable[..., str | list[Block]]


@dataclass(frozen=True)
class Effect:
    """What a call would do. Scheduling and permissions go by this, never by a tool's name."""

    kind: Literal["read", "edit", "command", "external", "bookkeeping"]
    target: str = ""  # the path or the command
    preview: Callable[[str], str] | None = None  # for an edit: the new text, given the old


@dataclass(frozen=True)
class Call:
    """A tool_use block whose name and arguments have been checked."""

    id: str
    name: str
    args: Args
    effect: Effect
    marks: Mapping[str, Any] = field(default_factory=dict)  # from wrappers, for this call alone

    def marked(self, name: str, value: Any) -> Call:
        return replace(self, marks={**self.marks, name: value})


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Arguments
    effect: Callable[[Args], Effect]
    run: Callable[[Agent, Call], str | list[Block]]

    def schema(self) -> dict[str, Any]:
        """All that the model ever learns about this tool."""
        described = {"name": self.name, "description": self.description}
        return described | {"input_schema": self.arguments.schema()}


def tool(effect: Callable[[Args], Effect]) -> Callable[[ToolFunction], Tool]:
    """Make a tool of a typed function. Parameters named `agent` and `call` are filled in by us."""

    def describe(function: ToolFunction) -> Tool:
        ours = {"agent", "call"} & set(inspect.signature(function).parameters)

        def run(agent: Agent, call: Call) -> str | list[Block]:
            given = {"agent": agent, "call": call}
            return function(**{name: given[name] for name in ours}, **call.args)

        description = inspect.getdoc(function) or ""
        return Tool(function.__name__, description, Signature(function, ours), effect, run)

    return describe


def check(agent: Agent, block: Block) -> Call:
    """Look the tool up and check its arguments, without running anything."""
    found = agent.tools.get(block["name"])
    if found is None:
        names = ", ".join(agent.tools)
        raise LookupError(f"there is no tool named {block['name']!r}. The tools are: {names}.")
    args = found.arguments.check(block["input"])
    return Call(block["id"], found.name, args, found.effect(args))


def dispatch(agent: Agent, block: Block) -> Output:
    """Answer one tool_use block. This never raises, so every call gets its result."""
    try:
        stop_if_cancelled(agent)
        output = agent.wrap(agent.around_tool, run_tool)(check(agent, block))
    except Exception as error:
        output = failure(error)
    output["content"] = clean(cap(output["content"], agent.max_output))
    return output


def run_tool(agent: Agent, call: Call) -> Output:
    try:
        stop_if_cancelled(agent)
        return {"content": agent.tools[call.name].run(agent, call) or "(no output)"}
    except Exception as error:  # Caught here too, so that wrappers see a failure as an output.
        return failure(error)


def failure(error: Exception) -> Output:
    return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}


def with_text(output: Output, text: str) -> Output:
    """The output, with more for the model to read at its end."""
    if not text:
        return output
    if isinstance(output["content"], str):
        return {**output, "content": f"{output['content']}\n{text}"}
    return {**output, "content": [*output["content"], {"type": "text", "text": text}]}


def stop_if_cancelled(agent: Agent) -> None:
    if agent.cancel.is_set():
        raise InterruptedError("the user interrupted this call.")


def one_at_a_time(agent: Agent, calls: list[Block]) -> Iterator[Output]:
    for call in calls:
        yield dispatch(agent, call)
