"""Another program lists its tools, and they join the same table and pass the same gate.

MCP, the Model Context Protocol, is a standard way to use the tools of another program, the server.
The project's .mcp.json names the server, which starts only if you trust that file. We write JSON
to the server's stdin, and read answers from its stdout. After a greeting, we need two requests:

    tools/list  gives each tool's name, description and inputSchema
    tools/call  takes a tool's name and arguments, and gives its content

Our own tools also have a name, a description and a schema. But an MCP tool's body sends a request.
The MCP SDK is async, so its code runs on an event loop on another thread.
"""

import math
from collections.abc import Callable
from threading import Event
from typing import Any

from common.agent import Agent
from common.services.permissions.settings import is_denied
from common.tools import Args, Call, Effect, Tool
from common.types import INTERRUPTED, Block, Outcome, Turn
from s14_mcp.details.config import trusted_servers
from s14_mcp.details.connection import Server, Servers, as_json
from s14_mcp.details.convert import other_names, to_blocks, tool_name
from s14_mcp.details.schema import Schema
from s14_mcp.details.transports import open_transport

Json = dict[str, Any]
CONNECT_SECONDS, CALL_SECONDS = 30, 600
MAX_TOOLS = 200  # from one server
MAX_DESCRIPTION = 2_000  # characters. A stranger wrote this text, and every request holds it.


def start_servers(agent: Agent) -> None:
    """The servers connect in the background, while the user types the first prompt."""
    agent.shared(Servers).start(agent, trusted_servers(agent), stay_connected)


async def stay_connected(server: Server) -> None:
    import anyio
    from mcp import Client  # The SDK takes a second to import, so we import it only when needed.

    try:
        with anyio.fail_after(CONNECT_SECONDS) as limit:  # A broken server may never answer.
            # The transport starts the server's process, and the client sends the greeting.
            async with open_transport(server) as transport, Client(transport) as server.client:
                server.tools = await list_tools(server)
                limit.deadline = math.inf
                server.ready()
                await anyio.sleep_forever()  # The connection stays open until the agent closes.
    except TimeoutError:
        server.fail(f"it did not answer in {CONNECT_SECONDS} s")
    except Exception as error:  # The agent goes on without this server.
        server.fail(error)


async def list_tools(server: Server) -> list[Json]:
    """Send tools/list. A server may give its list in several pages."""
    tools: dict[str, Json] = {}
    cursor, seen = None, set[str | None]()
    while cursor not in seen:  # A faulty server may send us back to a page that we have had.
        seen.add(cursor)
        page = await server.client.list_tools(cursor=cursor, cache_mode="bypass")
        tools |= {tool.name: as_json(tool) for tool in page.tools}
        if len(tools) > MAX_TOOLS:
            raise ValueError(f"it has over {MAX_TOOLS} tools. Set it up to offer fewer")
        cursor = page.next_cursor or None
    return list(tools.values())


def call_tool(server: Server, name: str, args: Args, cancel: Event) -> Json:
    """Send tools/call, and wait for the result or for Ctrl-C."""
    return as_json(
        server.wait_for(lambda: server.client.call_tool(name, args, CALL_SECONDS), cancel)
    )


def as_tool(server: Server, listed: Json) -> Tool:
    """Make one of our tools from one entry of the server's list."""

    def run(agent: Agent, call: Call) -> list[Block] | None:
        result = call_tool(server, listed["name"], call.args, agent.cancel)
        return to_blocks(result) or None  # If the server reports an error, `to_blocks` raises.

    return Tool(
        # The name is mcp__SERVER__TOOL, so it cannot clash with another server's tool or with ours.
        name=tool_name(server.name, listed["name"]),
        description=listed.get("description", "")[:MAX_DESCRIPTION],
        arguments=Schema(listed["inputSchema"]),
        # A server may say that a tool only reads. We cannot check that claim, so we ignore it:
        # the call runs alone, and the gate asks unless a rule allows the call.
        effect=lambda args: Effect("external"),
        run=run,
        aliases=other_names(server.name, listed["name"]),
    )


def add_tools(agent: Agent) -> bool:
    """Wait for the servers, and add their tools to the table. Returns False after Ctrl-C."""
    connected = agent.shared(Servers).newly_connected(agent)  # Each server is listed only once.
    for server in connected or []:
        tools = [as_tool(server, listed) for listed in server.tools]
        tools = [tool for tool in tools if not is_denied(agent, tool)]
        agent.add_tools(*tools)
        if tools and (said := (server.client.instructions or "")[:MAX_DESCRIPTION]).strip():
            agent.instructions.append(f"The MCP server {server.name} says of its tools:\n{said}")
    return connected is not None


def with_their_tools(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    """The first request freezes the list of tools, so the first turn waits for the servers."""
    return inner(turn) if add_tools(agent) else INTERRUPTED
