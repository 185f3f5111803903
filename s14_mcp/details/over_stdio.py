"""A server that we start. Each line of its stdin and stdout is one JSON-RPC message.

The SDK's own transport reads a line of any size, and waits for ever if an answer is garbled.
"""

import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE, TimeoutExpired
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

from common.ports import Process
from common.runtime.system.current import SYSTEM
from common.threads import in_thread
from s14_mcp.details.connection import MAX_ANSWER, TOO_LARGE, Server


def start(server: Server) -> Process:
    command, args, own = (server.entry[key] for key in ("command", "args", "env"))
    program = str(server.folder / command) if os.path.dirname(command) else command
    server.log.parent.mkdir(parents=True, exist_ok=True)
    with server.log.open("wb") as log:
        if not (found := shutil.which(program, path=own.get("PATH"))):
            cure = "Install it, or mend .mcp.json"
            raise FileNotFoundError(f"there is no program {command!r}. {cure}")
        argv = SYSTEM.tied([os.path.abspath(found), *args])
        env = get_default_environment() | {"PYTHONIOENCODING": "utf-8"} | own
        return SYSTEM.start(argv, cwd=server.folder, env=env, stdin=PIPE, stdout=PIPE, stderr=log)


class Pipes:
    """Each method blocks, so each is called on a thread."""

    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self.process, self.stdin, self.stdout = process, process.stdin, process.stdout
        self.unanswered: set[Any] = set()  # the ids of our requests

    def send(self, message: Any) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self.unanswered.add(message.id)
        line = message.model_dump_json(by_alias=True, exclude_unset=True)
        with suppress(OSError, ValueError):  # If the server has gone, `receive` will notice.
            self.stdin.write(f"{line}\n".encode())
            self.stdin.flush()

    def receive(self) -> Iterator[Any]:
        while line := self.stdout.readline(MAX_ANSWER):
            if len(line) == MAX_ANSWER:
                yield from self.give_up(TOO_LARGE)
                while line and not line.endswith(b"\n"):
                    line = self.stdout.readline(MAX_ANSWER)
                continue
            text = line.decode(errors="replace")
            try:
                message = types.jsonrpc_message_adapter.validate_json(text, by_name=False)
            except ValueError:
                if any(key in text for key in ('"jsonrpc"', '"result"')):  # Others are banners.
                    yield from self.give_up("the server's answer is not valid JSON-RPC")
                continue
            if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                self.unanswered.discard(message.id)
            yield message
        self.stdout.close()

    def give_up(self, why: str) -> Iterator[Any]:
        """We cannot tell which request a bad line answers, so each open request fails."""
        error = types.ErrorData(code=types.PARSE_ERROR, message=why)
        for id in list(self.unanswered):
            self.unanswered.discard(id)
            yield types.JSONRPCError(jsonrpc="2.0", id=id, error=error)

    def stop(self) -> None:
        """The end of its stdin asks a server to leave. It gets a moment to do so."""
        in_thread(self.stdin.close)  # This would wait behind a write that is stuck.
        with suppress(TimeoutExpired):
            self.process.wait(2)
        SYSTEM.kill_group(self.process)


@asynccontextmanager
async def over_stdio(server: Server) -> AsyncIterator[Any]:
    pipes = Pipes(start(server))
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        messages = pipes.receive()
        with to_client, suppress(anyio.BrokenResourceError):
            while message := await run_sync(next, messages, None, abandon_on_cancel=True):
                await to_client.send(SessionMessage(message))

    async def write() -> None:
        async for sent in from_client:
            await run_sync(pipes.send, sent.message, abandon_on_cancel=True)

    try:
        with to_client, incoming, outgoing, from_client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()
    finally:
        with anyio.CancelScope(shield=True):
            await run_sync(pipes.stop)
