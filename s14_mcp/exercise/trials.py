"""The checks of `oneloop build s14`. The servers are plain objects, so no program is started."""

import inspect
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from common.agent import Agent
from common.tools import Args, Effect, Tool
from course.exercises.checking import Unmet, about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import call
from s14_mcp import idea
from s14_mcp.details.connection import Server, Servers
from s14_mcp.details.convert import tool_name
from s14_mcp.idea import Json

BELIEVING = "Believing a tool that says it only reads"
TOO_LATE = "Adding the tools after `inner`"
NO_PREFIX = "Leaving out the prefix"
PREFIX_SENT = "Sending the prefixed name to the server"
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}
STOCK = "mcp__depot__stock"


class Fake(Server):
    """A connected server. Its client answers at once, so it needs no event loop."""

    def __init__(self, name: str, *tools: str, says: str | None = None) -> None:
        super().__init__(name, {}, Path(), Path())
        self.tools = [
            {"name": tool, "description": "Counts bags.", "inputSchema": SCHEMA} for tool in tools
        ]
        self.result: Json = {"content": [{"type": "text", "text": "9 bags"}]}
        self.calls: list[tuple[str, Args, float]] = []
        self.cancel: Event | None = None
        vars(self)["client"] = SimpleNamespace(call_tool=self.call_tool, instructions=says)

    async def call_tool(self, name: str, arguments: Args, read_timeout_seconds: float = 0) -> Any:
        self.calls.append((name, arguments, read_timeout_seconds))
        return SimpleNamespace(model_dump=lambda **_: self.result)

    def wait_for(self, request: Callable[[], Any], cancel: Event) -> Any:
        self.cancel = cancel
        if inspect.iscoroutine(request):
            request.close()
        expected = "server.wait_for is given a function that sends the request."
        require(callable(request), expected, f"it was given {request!r}.", "Use a lambda.")
        try:
            request().send(None)
        except StopIteration as done:
            return done.value
        raise Unmet("the request waits only for server.client.", "it waited for something else.")


def start(trial: Trial, with_wrapper: bool = False, **rules: list[str]) -> Agent:
    trial.write(".claude/settings.json", json.dumps({"permissions": rules}))
    agent = trial.start("--trust")
    if not with_wrapper:  # The learner may not have written the wrapper yet.
        agent.around_turn.remove(idea.with_their_tools)
    return agent


def tool_of(server: Fake, listed: Json) -> Tool:
    tool = idea.as_tool(server, listed)
    require(isinstance(tool, Tool), "a Tool.", f"you returned {tool!r}.")
    return tool


def connect(trial: Trial, servers: Sequence[Fake] | None) -> None:
    """Make `newly_connected` give these servers once, as the real method does."""
    answers, real = iter([servers]), trial.agent.shared(Servers)
    trial.running.enter_context(
        patch.object(real, "newly_connected", lambda agent: next(answers, []))
    )


@about("call_tool")
def check_the_request(trial: Trial) -> None:
    """One tools/call request is sent, with a time limit, and its result comes back as JSON."""
    server, cancel = Fake("depot", "stock"), Event()
    got = idea.call_tool(server, "stock", {"item": "tea"}, cancel)
    wanted = "stock", {"item": "tea"}, idea.CALL_SECONDS
    expected = f"one request, whose name, arguments and time limit are {wanted}."
    require(server.calls == [wanted], expected, f"the requests were {server.calls}.")
    require(server.cancel is cancel, "server.wait_for gets `cancel`.", "it got another value.")
    why = "as_json turns the SDK's object into plain JSON."
    require(got == server.result, f"the result {server.result}.", f"you returned {got!r}.", why)


@about("as_tool")
def check_what_the_model_sees(trial: Trial) -> None:
    """A listed tool becomes a Tool, with a prefixed name, its description and its schema."""
    server = Fake("depot", "stock")
    listed = server.tools[0]
    tool = tool_of(server, listed)
    mistake = NO_PREFIX if tool.name == "stock" else ""
    require(tool.name == STOCK, f"the name {STOCK!r}.", f"it is {tool.name!r}.", mistake=mistake)
    odd = tool_of(server, listed | {"name": "stock.count"})
    why = "tool_name changes a name that the API would refuse."
    wanted = tool_name("depot", "stock.count")
    expected = f"{wanted!r} for the tool 'stock.count'."
    require(odd.name == wanted, expected, f"it is {odd.name!r}.", why)
    why = "The user may write a rule with the server's spelling. other_names gives the aliases."
    expected = f"the alias '{STOCK}.count'."
    require(f"{STOCK}.count" in odd.aliases, expected, f"the aliases are {odd.aliases!r}.", why)
    require(
        hasattr(tool.arguments, "schema") and tool.arguments.schema() == SCHEMA,
        'the arguments are Schema(listed["inputSchema"]).',
        f"they are {tool.arguments!r}.",
    )
    text = tool.description
    require(text == "Counts bags.", "the description 'Counts bags.'.", f"it is {text!r}.")
    text = tool_of(server, {"name": "stock", "inputSchema": SCHEMA}).description
    require(text == "", "the description '' if the server gives none.", f"it is {text!r}.")
    most = idea.MAX_DESCRIPTION
    size = len(tool_of(server, listed | {"description": "x" * 2 * most}).description)
    why = "Every request to the model holds the description."
    require(size <= most, f"a description of at most {most} characters.", f"it has {size}.", why)
    require(not server.calls, "no call until the tool is run.", "you called the server already.")


@about("as_tool")
def check_the_gate(trial: Trial) -> None:
    """The gate asks before a server's tool runs, whatever the server says about the tool."""
    server = Fake("depot", "stock")
    for hints, case in ({}, "a tool"), ({"readOnlyHint": True}, "a tool that says it only reads"):
        tool = tool_of(server, server.tools[0] | {"annotations": hints})
        require(callable(tool.effect), "`effect` is a function.", f"it is {tool.effect!r}.")
        effect = tool.effect({"item": "tea"})
        require(
            isinstance(effect, Effect) and effect.kind == "external",
            f'Effect("external") for {case}.',
            f"its effect is {effect!r}.",
            mistake=BELIEVING if hints else "",
        )
    start(trial).add_tools(tool)
    trial.use(call(STOCK, item="tea"), answers=["no"])
    require(trial.asked and not server.calls, "the user can say no.", "the server was called.")


@about("as_tool")
def check_a_call(trial: Trial) -> None:
    """A call goes to the server with the name that the server listed, and the content returns."""
    server, agent = Fake("depot", "stock"), start(trial, allow=[STOCK])
    agent.add_tools(tool_of(server, server.tools[0]))
    [result] = trial.use(call(STOCK, item="tea"))
    happened = f"there were {len(server.calls)}, and the model got {result}."
    require(len(server.calls) == 1, "one request to the server.", happened)
    name, args, _ = server.calls[0]
    mistake = PREFIX_SENT if name == STOCK else ""
    require(name == "stock", "the server is sent 'stock'.", f"you sent {name!r}.", mistake=mistake)
    require(args == {"item": "tea"}, "the server is sent call.args.", f"you sent {args!r}.")
    why = "Ctrl-C sets agent.cancel to end the wait."
    require(server.cancel is agent.cancel, "call_tool gets agent.cancel.", "it did not.", why)
    why = "Return the blocks that to_blocks makes."
    require(result.text == "9 bags", "the model gets '9 bags'.", f"it got {result}.", why)


@about("as_tool")
def check_odd_results(trial: Trial) -> None:
    """A failure reaches the model as an error, and no content as "(no output)"."""
    server = Fake("depot", "stock")
    start(trial, allow=[STOCK]).add_tools(tool_of(server, server.tools[0]))
    server.result = {"content": [{"type": "text", "text": "no such item"}], "isError": True}
    [result] = trial.use(call(STOCK, item="gold"))
    require(
        result.failed and "no such item" in result.text,
        "an error that holds the server's reason, 'no such item'.",
        f"the model got {result}.",
        "to_blocks raises the server's error. Do not catch that exception.",
    )
    server.result = {"content": []}
    [result] = trial.use(call(STOCK, item="air"))
    why = "Return None in place of an empty list."
    require(result.text == "(no output)", "'(no output)'.", f"the model got {result}.", why)


@about("add_tools")
def check_the_table(trial: Trial) -> None:
    """The agent gets every server's tools, except the tools that a rule denies."""
    agent = start(trial, deny=["mcp__depot__burn"])
    ours = dict(agent.tools)
    connect(trial, [Fake("depot", "stock", "burn", "bash"), Fake("broken"), Fake("shop", "stock")])
    got = idea.add_tools(agent)
    for name in STOCK, "mcp__depot__bash", "mcp__shop__stock":
        added = ", ".join(sorted(agent.tools.keys() - ours.keys())) or "nothing"
        why = "Go through each server. newly_connected gives the servers only the first time."
        require(name in agent.tools, f"the agent has {name}.", f"you added {added}.", why)
    require(ours.items() <= agent.tools.items(), "our own tools stay.", "one is gone or changed.")
    expected = "mcp__depot__burn is left out, because a rule denies it."
    require("mcp__depot__burn" not in agent.tools, expected, "you added it.")
    require(got, "True once the tools are added.", f"you returned {got!r}.")
    got = idea.add_tools(agent)
    why = "After the first turn, there is never a new server."
    require(got, "True if there is no new server.", f"you returned {got!r}.", why)
    connect(trial, None)
    got = idea.add_tools(agent)
    require(not got, "False if newly_connected gives None.", f"you returned {got!r}.")


@about("add_tools")
def check_the_advice(trial: Trial) -> None:
    """A server's advice joins the system prompt, if the agent has any of that server's tools."""
    agent, too_long = start(trial, deny=["mcp__shop"]), "x" * idea.MAX_DESCRIPTION
    depot = Fake("depot", "stock", says=f"Count in bags. {too_long}")
    connect(trial, [depot, Fake("shop", "stock", says="Buy more.")])
    idea.add_tools(agent)
    prompt = agent.system_prompt()
    require("Count in bags." in prompt, "depot's advice is in agent.instructions.", "it is not.")
    require(too_long not in prompt, "the advice is cut to MAX_DESCRIPTION.", "it is longer.")
    expected = "no advice from shop, because a rule denies all of shop's tools."
    require("Buy more." not in prompt, expected, "you added shop's advice.")


@about("with_their_tools")
def check_the_first_request(trial: Trial) -> None:
    """The model hears of the tools in the first request, and each turn gives its outcome."""
    start(trial, with_wrapper=True)
    connect(trial, [Fake("depot", "stock")])
    for answer in "Hello.", "Hello again.":
        outcome = trial.turn("Hello?", answer)
        require(outcome.answer == answer, f"the turn's answer, {answer!r}.", ended(outcome))
    require(
        any(tool["name"] == STOCK for tool in trial.api.requests[0]["tools"]),
        f"{STOCK} is among the first request's tools.",
        "it is not.",
        "The list cannot change after the first request.",
        TOO_LATE if STOCK in trial.agent.tools else "",
    )


@about("with_their_tools")
def check_an_interruption(trial: Trial) -> None:
    """Ctrl-C, while the servers are starting, ends the turn before any request."""
    start(trial, with_wrapper=True)
    connect(trial, None)
    outcome = trial.turn("Hello?", "Hello.")
    why = "A request now would fix a list of tools that lacks the servers' tools."
    require(not trial.api.requests, "no request.", "the model was asked.", why)
    require(outcome.status == "cancelled", "you return INTERRUPTED.", ended(outcome))
