"""The one place that calls the API. It owns streaming, retries, usage and the budget."""

from __future__ import annotations

import re
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any

from common.runtime.config import Endpoint
from common.runtime.stop_reasons import last_answer, settle
from common.runtime.text import clean
from common.runtime.usage import PRICES, Usage
from common.types import Block, Halt, Message

if TYPE_CHECKING:  # The SDK takes seconds to import, so that waits until `connect`.
    from anthropic import Anthropic
    from anthropic.lib.streaming import MessageStream
    from httpx2 import BaseTransport

    from common.agent import Agent

RETRY_WAITS = (1.0, 2.0, 4.0, 8.0)  # seconds
MAX_UNFINISHED = 4  # replies in a row that were cut off, paused or discarded


class Model:
    def __init__(self, endpoint: Endpoint, transport: BaseTransport | None = None) -> None:
        self.endpoint = endpoint
        self.usage = Usage()  # of the whole run: children and side calls too
        self.max_cost: float | None = None
        self.max_tokens: int | None = None
        self._transport = transport
        self._client: Anthropic | None = None
        self._lock = Lock()

    def connect(self) -> Anthropic:
        with self._lock:
            if self._client is None:
                from anthropic import Anthropic
                from httpx2 import Client

                self._client = Anthropic(
                    # Always explicit, or the SDK would look for credentials of its own.
                    api_key=self.endpoint.key or "none",
                    base_url=self.endpoint.url,
                    http_client=Client(transport=self._transport) if self._transport else None,
                    max_retries=0,  # The SDK's retries are silent and miss broken streams.
                    open_telemetry=False,
                )
            return self._client

    def ask(
        self,
        agent: Agent,
        messages: list[Message],
        system: str,
        tools: list[dict[str, Any]],
        *,
        aside: bool = False,
        **options: Any,
    ) -> list[Block]:
        """Return a reply fit to append, or raise Halt.

        A reply that was cut off is appended to `messages` with its answer, and we ask again.
        `aside` marks a side call: not shown, and no part of the conversation.
        `options` are further parameters of the request, such as `model`.
        """
        request = defaults_for(options.get("model", agent.model_id)) | options
        request |= {"system": system, "messages": messages} | ({"tools": tools} if tools else {})
        for _ in range(MAX_UNFINISHED):
            self._check_budget(request["model"])
            with agent.terminal.waiting("thinking"):
                response = self._send_with_retries(agent, request, not (aside or agent.name))
            used = Usage.of(request["model"], response.get("usage") or {})
            with self._lock:
                self.usage += used
            agent.conversation.add_usage(request["model"], used, aside)
            if reply := settle(response, messages, agent.terminal.warn):
                return reply
        cure = "Ask for the work in smaller pieces."
        raise Halt("truncated", f"{MAX_UNFINISHED} replies in a row were unfinished. {cure}")

    def aside(self, agent: Agent, system: str, prompt: str, **options: Any) -> str:
        """A side call: one question with no tools and no history, and the text of its answer."""
        question = {"type": "text", "text": clean(prompt)}
        messages: list[Message] = [{"role": "user", "content": [question]}]
        reply = self.ask(agent, messages, system, [], aside=True, **options)
        return last_answer([*messages, {"role": "assistant", "content": reply}])

    def _check_budget(self, model_id: str) -> None:
        cure = "To go on, start again with --continue."
        if self.max_cost is not None and model_id not in PRICES:
            raise Halt("limit", f"The price of {model_id} is not known, so a budget cannot hold.")
        if self.max_cost is not None and self.usage.dollars >= self.max_cost:
            raise Halt("limit", f"Stopped at the budget of ${self.max_cost:g}. {cure}")
        used = self.usage.tokens_in + self.usage.output_tokens
        if self.max_tokens is not None and used >= self.max_tokens:
            raise Halt("limit", f"Stopped at the budget of {self.max_tokens:,} tokens. {cure}")

    def _send_with_retries(self, agent: Agent, request: dict[str, Any], show: bool) -> Any:
        waits = list(RETRY_WAITS)
        while not isinstance(response := self._send(agent, request, show), dict):
            from common.runtime.api_errors import diagnose

            fault = diagnose(response, self.endpoint, request["model"], self.usage.calls > 0)
            if isinstance(fault, Halt):
                raise fault
            if not waits:
                cure = "The conversation is kept: try again in a while."
                raise Halt("failed", f"{fault.cause}, {len(RETRY_WAITS) + 1} times. {cure}")
            wait = max(waits.pop(0), fault.wait)
            tries = f"{len(RETRY_WAITS) - len(waits)} of {len(RETRY_WAITS)}"
            agent.terminal.warn(f"{fault.cause}. Retry {tries} in {wait:g} s.")
            agent.cancel.wait(wait)
        return clean(response)

    def _send(self, agent: Agent, request: dict[str, Any], show: bool) -> Any:
        """Return the response, or the exception that came in its place."""
        # A socket cannot watch for Ctrl-C, so another thread reads it while this one watches.
        events: SimpleQueue[Any] = SimpleQueue()
        abandoned = Event()
        if not agent.cancel.is_set():
            Thread(target=self._stream, args=(request, events, abandoned), daemon=True).start()
        try:
            while not agent.cancel.is_set():
                try:
                    event = events.get(timeout=0.05)
                except Empty:
                    continue
                if isinstance(event, dict | Exception):
                    return event
                if show and event.type == "text":
                    agent.terminal.stream(event.text)
                elif show and event.type == "thinking":
                    agent.terminal.stream(event.thinking, thinking=True)
                elif show and event.type == "content_block_stop":
                    agent.terminal.end_stream()
            raise Halt("cancelled", "Interrupted.")
        finally:
            abandoned.set()
            if show:
                agent.terminal.end_stream()

    def _stream(self, request: dict[str, Any], events: SimpleQueue[Any], abandoned: Event) -> None:
        try:
            response = None
            with open_stream(self.connect(), request) as stream:
                for event in stream:
                    if abandoned.is_set():
                        return
                    events.put(event)
                    if event.type == "message_delta":
                        response = stream.current_message_snapshot
            if response is None or response.stop_reason is None:  # The SDK raises nothing here.
                raise EOFError("the stream ended early")
            events.put(response.to_dict(warnings=False))  # It would warn of unknown blocks.
        except Exception as error:
            events.put(error)


def open_stream(client: Anthropic, request: dict[str, Any]) -> MessageStream[Any]:
    """`client.messages.stream(**request)`, less its slow copy of the whole history at each step."""
    from anthropic import NOT_GIVEN, Stream, types
    from anthropic.lib.streaming import MessageStream
    from pydantic import TypeAdapter

    events = client.post(
        "/v1/messages",
        content=TypeAdapter(Any).dump_json(request | {"stream": True}),
        cast_to=types.Message,
        stream=True,
        stream_cls=Stream[types.RawMessageStreamEvent],
    )
    return MessageStream(events, output_format=NOT_GIVEN)


def defaults_for(model_id: str) -> dict[str, Any]:
    request = {
        "model": model_id,
        "max_tokens": 32_000 if model_id.startswith("claude-") else 8_000,
        "cache_control": {"type": "ephemeral"},
    }
    # These models say what they are doing in thinking blocks, which are blank unless we ask.
    if re.match(r"claude-(sonnet|opus)-5-[5-9]", model_id):
        request["thinking"] = {"type": "adaptive", "display": "summarized"}
    return request
