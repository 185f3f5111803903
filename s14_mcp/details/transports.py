"""The two ways to reach a server: its stdin and stdout, or HTTP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from s14_mcp.details.connection import Server


@asynccontextmanager
async def open_transport(server: Server) -> AsyncIterator[Any]:
    """Both modules import the SDK, so we import them only when there is a server."""
    if server.entry["type"] == "stdio":
        from s14_mcp.details.over_stdio import over_stdio

        yield over_stdio(server)
    else:
        from s14_mcp.details.over_http import over_http

        yield over_http(server)
