"""/mcp, and stopping the servers at the end."""

from contextlib import suppress
from threading import Event, Timer

from common.agent import Agent
from s14_mcp.details.connection import Server, Servers
from s14_mcp.details.convert import tool_name
from s14_mcp.idea import list_tools


def set_up(agent: Agent) -> None:
    agent.on_close.append(lambda agent: agent.shared(Servers).stop())
    agent.slash_commands["/mcp"] = show_servers


def show_servers(agent: Agent, _: str) -> None:
    """the MCP servers and their tools"""
    for server in agent.shared(Servers).all:
        check_alive(server)
        agent.display.say(str(server))
        for listed in server.tools:
            agent.display.note(f"  {tool_name(server.name, listed['name'])}")
    if not agent.shared(Servers).all:
        agent.display.say("No MCP server is running. List them in .mcp.json, and trust it.")


def check_alive(server: Server) -> None:
    """A server that dies while it is idle tells nobody, so we send it a request."""
    if server.settled.done() and not server.problem:
        give_up = Event()
        (timer := Timer(2, give_up.set)).start()
        with suppress(Exception):  # If the server has stopped, `wait_for` records that.
            server.wait_for(lambda: list_tools(server), give_up)
        timer.cancel()
