"""What a tool is, and the dispatcher that turns any call into exactly one output."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, Literal, Protocol, TypeVar

from common.formats.results import as_content
from common.formats.schema import Arguments, Signature, check_json
from common.marks import Mark, check_spelling
from common.ports import System
from common.seams import wrap
from common.text import cap, clean
from common.types import Block, Output

T = TypeVar("T")
Args = dict[str, Any]
ToolFunction = Callable[..., Any]


@dataclass(frozen=True)
class Effect:
    """What a call would do. The scheduler and the gate use the effect, and not the tool's name."""

    # "external" acts on the outside world. "bookkeeping" changes only the agent's own records.
    kind: Literal["read", "edit", "command", "external", "bookkeeping"]
    target: str = ""  # the path or the command, or the records that outlast the conversation
    preview: Callable[[str], str] | None = None  # for an edit: the new text, given the old


@dataclass(frozen=True)
class Call:
    """A tool_use block whose name and arguments have been checked."""

    id: str
    name: str
    args: Args
    effect: Effect
    marks: Mapping[str, Any] = field(default_factory=dict)  # notes from wrappers about this call
    aliases: tuple[str, ...] = ()  # the other names of the call's tool

    def marked(self, name: Mark[T], value: T) -> Call:
        check_spelling(name)
        return replace(self, marks={**self.marks, name: value})


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Arguments
    effect: Callable[[Args], Effect]
    run: Callable[[Any, Call], Any]  # given the agent and the call; returns text or any JSON value
    aliases: tuple[str, ...] = ()  # other names for this tool in the user's settings
    max_output: int = 0  # a higher limit on the result, in characters; 0 means the agent's limit
    inherited: bool = True  # whether the agent's children get this tool

    def schema(self) -> dict[str, Any]:
        """Everything that the model is told about this tool."""
        described = {"name": self.name, "description": self.description}
        return described | {"input_schema": self.arguments.schema()}

    def __call__(self, function: ToolFunction) -> Tool:
        """Python calls this for `@tool(effect)`, so what `tool` was given is only the effect."""
        if not callable(function) or not isinstance(self.arguments, Signature):
            raise TypeError(f"{self.name} is a tool, and only an agent can call it.")
        return make_tool(function, self.arguments.function, self.aliases, self.max_output)


def tool(given: ToolFunction, aliases: tuple[str, ...] = (), max_output: int = 0) -> Tool:
    """Make a tool from a typed function, with `@tool(effect)` or with a bare `@tool`."""
    return make_tool(given, aliases=aliases, max_output=max_output)


def make_tool(
    function: ToolFunction,
    effect: Callable[[Args], Effect] = lambda args: Effect("external"),
    aliases: tuple[str, ...] = (),
    max_output: int = 0,
) -> Tool:
    parameters = inspect.signature(function).parameters.values()
    found = Signature(function, hidden={p.name for p in parameters if is_ours(p)})
    return Tool(found.name, found.doc, found, effect, found.run, aliases, max_output)


def is_ours(parameter: inspect.Parameter) -> bool:
    """We fill in `agent` and `call`. But `agent: str` is an argument like any other."""
    hint = parameter.annotation
    is_untyped = hint in (parameter.empty, Any, "Any", object, "object")
    has_our_type = bool(re.search(r"(Agent|\bCall)\b", str(hint)))
    return parameter.name in ("agent", "call") and (is_untyped or has_our_type)


class Caller(Protocol):
    """What the dispatcher needs of an agent."""

    tools: dict[str, Tool]
    around_tool: list[Any]
    cancel: Event
    system: System
    max_output: int


def one_at_a_time(agent: Caller, calls: list[Block]) -> Iterator[Output]:
    for call in calls:
        yield dispatch(agent, call)


def dispatch(agent: Caller, block: Block) -> Output:
    """Answer one tool_use block. This never raises, so every call gets its result."""
    try:
        stop_if_cancelled(agent)
        output = wrap(agent, agent.around_tool, run_tool)(check(agent, block))
    except Exception as error:
        output = failure(error)
    output["content"] = clean(cap(output["content"], room_for(agent, block["name"])))
    return output


def room_for(agent: Caller, name: str) -> int:
    return max(agent.max_output, agent.tools[name].max_output if name in agent.tools else 0)


def check(agent: Caller, block: Block) -> Call:
    """Look the tool up and check its arguments, without running anything."""
    found = agent.tools.get(block["name"])
    if found is None:
        names = ", ".join(agent.tools)
        raise LookupError(f"there is no tool named {block['name']!r}. The tools are: {names}.")
    args = found.arguments.check(check_json(block["input"]))
    effect = found.effect(args)
    if effect.kind in ("read", "edit"):
        agent.system.check_name(effect.target)  # On Windows, a name such as NUL is a device.
    return Call(block["id"], found.name, args, effect, aliases=found.aliases)


def run_tool(agent: Caller, call: Call) -> Output:
    try:
        stop_if_cancelled(agent)
        return {"content": as_content(agent.tools[call.name].run(agent, call))}
    except (Exception, SystemExit) as error:  # Wrappers then see the failure as an output.
        return failure(error)


def failure(error: BaseException) -> Output:
    return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}


def with_text(output: Output, text: str) -> Output:
    """The output, with more text at its end for the model to read."""
    if not text:
        return output
    if isinstance(output["content"], str):
        return {**output, "content": f"{output['content']}\n{text}"}
    return {**output, "content": [*output["content"], {"type": "text", "text": text}]}


def stop_if_cancelled(agent: Caller) -> None:
    if agent.cancel.is_set():
        raise InterruptedError("the user interrupted this call.")
