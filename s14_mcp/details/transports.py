"""The two ways to reach a server: its stdin and stdout, or HTTP."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from common.runtime.system.current import SYSTEM
from s14_mcp.details.connection import Server


@asynccontextmanager
async def open_transport(server: Server) -> AsyncIterator[Any]:
    from httpx2 import AsyncClient, Timeout
    from mcp.client.stdio import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    entry, folder, log = server.entry, server.folder, server.log
    if entry["type"] != "stdio":
        async with AsyncClient(headers=entry["headers"], timeout=Timeout(30, read=None)) as http:
            yield streamable_http_client(
                entry["url"],
                http_client=http,
                max_sse_event_size=20_000_000,  # bytes; room for an image
                keep_open_on_network_error=True,
            )
        return

    command, args = entry["command"], entry["args"]
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", encoding="utf-8") as stderr:
        program = str(folder / command) if os.path.dirname(command) else command
        if not (found := shutil.which(program, path=entry["env"].get("PATH"))):
            raise FileNotFoundError(
                f"there is no program {command!r}. Install it, or mend .mcp.json"
            )
        command, *args = SYSTEM.tied([os.path.abspath(found), *args])
        env = {"PYTHONIOENCODING": "utf-8"} | entry["env"]  # as MCP is, even on Windows
        process = StdioServerParameters(command=command, args=args, env=env, cwd=folder)
        yield stdio_client(process, stderr)
