"""A server at a URL. The SDK speaks to it, and we watch each response's status and size."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from httpx2 import AsyncByteStream, AsyncClient, Response, StreamError, Timeout
from mcp.client.streamable_http import streamable_http_client

from s14_mcp.details.connection import MAX_ANSWER, TOO_LARGE, Server


class Limited(AsyncByteStream):
    def __init__(self, inner: Any) -> None:
        self.inner = inner

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.inner:
            if (size := size + len(chunk)) > MAX_ANSWER:
                raise StreamError(TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self.inner.aclose()


@asynccontextmanager
async def over_http(server: Server) -> AsyncIterator[Any]:
    async def watch(response: Response) -> None:
        if response.request.method == "POST":  # The SDK reports every status in the same words.
            status, cure = response.status_code, "Check the `headers` in .mcp.json"
            server.refusal = f"it refused us ({status}). {cure}" if status in (401, 403) else ""
        if "event-stream" not in response.headers.get("content-type", ""):
            response.stream = Limited(response.stream)

    headers = {"Accept-Encoding": "identity"} | server.entry["headers"]  # Then sizes are true.
    hooks, timeout = {"response": [watch]}, Timeout(30, read=None)
    async with (
        AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as http,
        streamable_http_client(
            server.entry["url"],
            http_client=http,
            max_sse_event_size=MAX_ANSWER,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams
