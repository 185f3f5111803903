"""The state of each server, and the thread whose event loop talks to the servers."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING, Any, TypeVar

from common.agent import Agent
from common.flags import is_one_off
from common.text import clip, count
from common.threads import all_done, in_thread

if TYPE_CHECKING:  # These are slow to import, so only users who have a server wait for them.
    from anyio.from_thread import BlockingPortal
    from mcp import Client
    from pydantic import BaseModel

T = TypeVar("T")
MAX_ANSWER = 20_000_000  # bytes, which leaves room for an image
TOO_LARGE = f"the server's answer is over {MAX_ANSWER:,} bytes. Ask it for less"


class Server:
    portal: BlockingPortal  # runs async code on the event loop's thread
    client: Client
    task: Callable[[Server], Any]  # the async function that connects, and stays connected
    connection: Future[Any]  # that task, as it runs

    def __init__(self, name: str, entry: dict[str, Any], folder: Path, log: Path) -> None:
        self.name, self.entry, self.folder, self.log = name, entry, folder, log
        self.tools: list[dict[str, Any]] = []
        self.problem = ""
        self.refusal = ""  # why an HTTP server turned the last request away
        self.settled: Future[None] = Future()  # It is done when the server has connected or failed.
        self._reconnecting = Lock()

    def connect(self) -> None:
        self.connection = self.portal.start_task_soon(self.task, self)

    def disconnect(self) -> None:
        self.connection.cancel()

    def ready(self) -> None:
        if not self.settled.done():
            self.settled.set_result(None)

    def fail(self, why: BaseException | str) -> None:
        while isinstance(why, ExceptionGroup):
            why = why.exceptions[0]
        why = self.refusal or why
        self.problem = f"{clip(str(why).rstrip('.') or type(why).__name__, 300)}."
        with suppress(OSError):
            if self.log.stat().st_size:
                self.problem += f" What it printed is in {self.log}"
        self.ready()

    def wait_for(self, request: Callable[[], Awaitable[T]], cancel: Event) -> T:
        from mcp import SessionNotFoundError

        used = self.connection if not self.problem else None
        try:
            return self._ask(request, cancel)
        except SessionNotFoundError:  # The server has restarted, so it did not run the request.
            with self._reconnecting:
                if self.connection is used:  # Otherwise a teammate has done this already.
                    self.disconnect()
                    self.settled = Future()
                    self.connect()
            return self._ask(request, cancel)

    def _ask(self, request: Callable[[], Awaitable[T]], cancel: Event) -> T:
        from mcp import ConnectionClosedError, MCPError

        if not all_done([self.settled], cancel.is_set):
            raise InterruptedError("the user interrupted this call.")
        if not self.problem:
            answer = self.portal.start_task_soon(request)
            if not all_done([answer], cancel.is_set):
                answer.cancel()
                raise InterruptedError("the user interrupted this call.")
            try:
                return answer.result()
            except ConnectionClosedError as error:
                if self.entry["type"] != "stdio":  # A server at a URL may come back.
                    raise ConnectionError(f"MCP server {self.name}: {error}") from None
                self.fail("it has stopped")
            except MCPError:
                if self.refusal:
                    raise PermissionError(f"MCP server {self.name}: {self.refusal}.") from None
                raise
        raise ConnectionError(str(self))

    def __str__(self) -> str:
        state = count(len(self.tools), "tool") if self.settled.done() else "connecting"
        state = f"not available, because {self.problem}" if self.problem else state
        return f"MCP server {self.name}: {state}"


class Servers:
    def __init__(self) -> None:
        self.all: list[Server] = []
        self.starting: Future[None] | None = None  # It is None once their tools have been added.
        self.hurry, self.running = Event(), ExitStack()

    def start(self, agent: Agent, servers: list[Server], task: Callable[[Server], Any]) -> None:
        """Run the async function `task` for each server, until `stop` is called."""

        def start_tasks() -> None:
            self.hurry.wait(0 if is_one_off(agent) else 0.2)  # This lets the prompt be drawn first.
            agent.model.connect()  # This comes first, because two threads must not import at once.
            for name in "mcp", "client":  # The SDK logs tracebacks of what we report in a line.
                logging.getLogger(name).addHandler(logging.NullHandler())
            try:
                from anyio.from_thread import start_blocking_portal

                portal = self.running.enter_context(start_blocking_portal())
            except Exception as error:
                for server in servers:
                    server.fail(error)
                return
            for server in servers:
                server.portal, server.task = portal, task
                server.connect()
                self.running.callback(server.disconnect)

        if servers:
            self.all, self.starting = servers, in_thread(start_tasks)

    def newly_connected(self, agent: Agent) -> list[Server] | None:
        """The first call waits for all the servers and returns them. None means Ctrl-C."""
        if self.starting is None:
            return []
        self.hurry.set()
        with agent.display.waiting("connecting to MCP servers"):
            if not all_done([self.starting, *(s.settled for s in self.all)], agent.cancel.is_set):
                return None
        self.starting = None
        for server in self.all:
            (agent.display.warn if server.problem else agent.display.note)(str(server))
        return self.all

    def stop(self) -> None:
        self.hurry.set()
        if self.starting:  # Otherwise a server could start just after we had stopped the others.
            wait([self.starting])
        self.running.close()


def as_json(message: BaseModel) -> dict[str, Any]:
    """The message as it was sent, with the protocol's own names."""
    return message.model_dump(mode="json", by_alias=True, exclude_none=True)
