"""The checks of `oneloop build s14`. The servers are plain objects, so no program is started."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from threading import Event

from common.agent import Agent
from common.tools import Args, Effect, Tool
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from course.offline.script import call
from s14_mcp import idea
from s14_mcp.details.servers import DETAILS, with_their_tools
from s14_mcp.idea import Json

BELIEVING = "Believing a tool that says it only reads"
TOO_LATE = "Adding the tools after `inner`"
NO_PREFIX = "Leaving out the prefix"
PREFIX_SENT = "Sending the prefixed name to the server"
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}
STOCK = "mcp__depot__stock"


class Fake:
    def __init__(self, name: str, *tools: str) -> None:
        self.name = name
        self.tools: list[Json] = [
            {"name": tool, "description": "Counts bags.", "inputSchema": SCHEMA} for tool in tools
        ]
        self.result: Json = {"content": [{"type": "text", "text": "9 bags"}]}
        self.calls: list[tuple[str, Args, Event]] = []

    def call(self, tool: str, args: Args, cancel: Event) -> Json:
        self.calls.append((tool, args, cancel))
        return self.result


def start(trial: Trial, **rules: list[str]) -> Agent:
    trial.write(".claude/settings.json", json.dumps({"permissions": rules}))
    agent = trial.start("--trust")
    agent.around_turn.remove(with_their_tools)  # It may not be written yet.
    return agent


def tool_of(server: Fake, listed: Json) -> Tool:
    tool = idea.as_tool(DETAILS, server, listed)
    require(isinstance(tool, Tool), "a Tool.", f"you returned {tool!r}.")
    return tool


def connecting(servers: Sequence[Fake] | None) -> idea.Details:
    """Like the real details, these give the servers only once."""
    answers = iter([servers])
    return replace(DETAILS, newly_connected=lambda agent: next(answers, []))


@about("as_tool")
def check_what_the_model_sees(trial: Trial) -> None:
    """A listed tool becomes a Tool, with a prefixed name, its description and its schema."""
    server = Fake("depot", "stock")
    listed = server.tools[0]
    tool = tool_of(server, listed)
    mistake = NO_PREFIX if tool.name == "stock" else ""
    require(tool.name == STOCK, f"the name {STOCK!r}.", f"it is {tool.name!r}.", mistake=mistake)
    odd = tool_of(server, listed | {"name": "stock.count"}).name
    why = "details.tool_name mends a name that the API would refuse."
    wanted = DETAILS.tool_name("depot", "stock.count")
    require(odd == wanted, f"{wanted!r} for the tool 'stock.count'.", f"it is {odd!r}.", why)
    require(
        hasattr(tool.arguments, "schema") and tool.arguments.schema() == SCHEMA,
        'the arguments are details.arguments(listed["inputSchema"]).',
        f"they are {tool.arguments!r}.",
    )
    text = tool.description
    require(text == "Counts bags.", "the description 'Counts bags.'.", f"it is {text!r}.")
    text = tool_of(server, {"name": "stock", "inputSchema": SCHEMA}).description
    require(text == "", "the description '' if the server gives none.", f"it is {text!r}.")
    most = idea.MAX_DESCRIPTION
    size = len(tool_of(server, listed | {"description": "x" * 2 * most}).description)
    why = "Every request carries it."
    require(size <= most, f"a description of at most {most} characters.", f"it has {size}.", why)
    require(not server.calls, "no call until the tool is run.", "you called the server already.")


@about("as_tool")
def check_the_gate(trial: Trial) -> None:
    """The gate asks before a server's tool runs, whatever the server says about it."""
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
    """A call goes to the server under the server's own name for it, and its content comes back."""
    server, agent = Fake("depot", "stock"), start(trial, allow=[STOCK])
    agent.add_tools(tool_of(server, server.tools[0]))
    [result] = trial.use(call(STOCK, item="tea"))
    happened = f"there were {len(server.calls)}, and the model got {result}."
    require(len(server.calls) == 1, "one server.call.", happened)
    name, args, cancel = server.calls[0]
    mistake = PREFIX_SENT if name == STOCK else ""
    require(name == "stock", "the server is sent 'stock'.", f"you sent {name!r}.", mistake=mistake)
    require(args == {"item": "tea"}, "the server is sent call.args.", f"you sent {args!r}.")
    why = "That is how Ctrl-C ends the wait."
    require(cancel is agent.cancel, "server.call gets agent.cancel.", "it got another value.", why)
    why = "Return the blocks that details.to_blocks makes."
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
        "details.to_blocks raises it. Let that exception out.",
    )
    server.result = {"content": []}
    [result] = trial.use(call(STOCK, item="air"))
    why = "Return None in place of an empty list."
    require(result.text == "(no output)", "'(no output)'.", f"the model got {result}.", why)


@about("add_tools")
def check_the_table(trial: Trial) -> None:
    """Every server's tools join ours, but not one that a rule denies."""
    agent = start(trial, deny=["mcp__depot__burn"])
    ours = dict(agent.tools)
    servers = [Fake("depot", "stock", "burn", "bash"), Fake("broken"), Fake("shop", "stock")]
    got = idea.add_tools(connecting(servers), agent)
    for name in STOCK, "mcp__depot__bash", "mcp__shop__stock":
        added = ", ".join(sorted(agent.tools.keys() - ours.keys())) or "nothing"
        why = "Go through each server. newly_connected gives them only the first time."
        require(name in agent.tools, f"the agent has {name}.", f"you added {added}.", why)
    require(ours.items() <= agent.tools.items(), "our own tools stay.", "one is gone or changed.")
    expected = "mcp__depot__burn is left out, since details.is_denied says so."
    require("mcp__depot__burn" not in agent.tools, expected, "you added it.")
    require(got, "True once the tools are added.", f"you returned {got!r}.")
    got = idea.add_tools(connecting([]), agent)
    why = "That is the usual case: every turn but the first."
    require(got, "True if there is no new server.", f"you returned {got!r}.", why)
    got = idea.add_tools(connecting(None), agent)
    require(not got, "False if newly_connected gives None.", f"you returned {got!r}.")


@about("with_their_tools")
def check_the_first_request(trial: Trial) -> None:
    """The model hears of the tools in the first request, and each turn gives its outcome."""
    details = connecting([Fake("depot", "stock")])
    start(trial).around_turn.append(partial(idea.with_their_tools, details))
    for answer in "Hello.", "Hello again.":
        outcome = trial.turn("Hello?", answer)
        require(outcome.answer == answer, f"the turn's answer, {answer!r}.", ended(outcome))
    require(
        any(tool["name"] == STOCK for tool in trial.api.requests[0]["tools"]),
        f"{STOCK} is among the first request's tools.",
        "it is not.",
        "The first request fixes the list for the whole conversation.",
        TOO_LATE if STOCK in trial.agent.tools else "",
    )


@about("with_their_tools")
def check_an_interruption(trial: Trial) -> None:
    """Ctrl-C, while the servers are starting, ends the turn before any request."""
    start(trial).around_turn.append(partial(idea.with_their_tools, connecting(None)))
    outcome = trial.turn("Hello?", "Hello.")
    why = "A request now would fix the list of tools without the servers' own."
    require(not trial.api.requests, "no request.", "the model was asked.", why)
    require(outcome.status == "cancelled", "you return INTERRUPTED.", ended(outcome))
