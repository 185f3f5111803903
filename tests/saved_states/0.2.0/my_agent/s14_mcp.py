"""Another program lists its tools, and they join the same table and pass the same gate.

MCP, the Model Context Protocol, is a standard for that. The program, a server, is named in the
project's .mcp.json, and starts only once the user trusts that file. We write JSON to its stdin, and
read its answers from its stdout. After a greeting, we need just two requests:

    tools/list  gives each tool's name, description and inputSchema
    tools/call  takes a name and arguments, and gives content

Those are the parts of a row in our table. So only a tool's body differs: it is a request.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Protocol

from common.agent import Agent
from common.runtime.formats.schema import Arguments
from common.tools import Args, Call, Effect, Tool
from common.types import INTERRUPTED, Block, Outcome, Turn

Json = dict[str, Any]
MAX_DESCRIPTION = 2_000  # characters; every request carries it, and a stranger wrote it


class Server(Protocol):
    name: str
    tools: list[Json]  # its answer to tools/list; empty if it could not start

    def call(self, tool: str, args: Args, cancel: Event) -> Json:
        """Send tools/call, and wait for the result."""


@dataclass(frozen=True)
class Details:
    """What this page is given."""

    # Waits for the servers that are still starting, and gives each only once. None after Ctrl-C.
    newly_connected: Callable[[Agent], Sequence[Server] | None]
    # mcp__SERVER__TOOL, so that two servers' tools cannot clash, or replace one of ours.
    tool_name: Callable[[str, str], str]
    # A server's schema, in a form that the API accepts. The server checks the arguments itself.
    arguments: Callable[[Json], Arguments]
    # MCP's content as the API's blocks. If the server says that the call failed, it raises.
    to_blocks: Callable[[Json], list[Block]]
    # Whether a rule denies this tool outright, so that the model need not hear of it.
    is_denied: Callable[[Agent, Tool], bool]


def as_tool(details: Details, server: Server, listed: Json) -> Tool:
    def run(agent: Agent, call: Call) -> list[Block] | None:
        result = server.call(listed["name"], call.args, agent.cancel)  # the name with no prefix
        return details.to_blocks(result) or None  # The dispatcher words None as "(no output)".

    return Tool(
        name=details.tool_name(server.name, listed["name"]),
        description=listed.get("description", "")[:MAX_DESCRIPTION],
        arguments=details.arguments(listed["inputSchema"]),
        # A server may say that a tool only reads. We cannot check that, so it grants nothing:
        # the call runs alone, and the gate asks unless a rule allows it.
        effect=lambda args: Effect("external"),
        run=run,
    )


def add_tools(details: Details, agent: Agent) -> bool:
    """Add each server's tools. Only the first time finds any. False after Ctrl-C."""
    servers = details.newly_connected(agent)
    for server in servers or []:
        tools = [as_tool(details, server, listed) for listed in server.tools]
        agent.add_tools(*(tool for tool in tools if not details.is_denied(agent, tool)))
    return servers is not None


def with_their_tools(
    details: Details, agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn
) -> Outcome:
    """Servers start while the user types. The first request fixes the tools, so it must wait."""
    return inner(turn) if add_tools(details, agent) else INTERRUPTED
