"""The wire to a server that speaks the Messages API, through Anthropic's SDK."""

from __future__ import annotations

import os
from threading import Event
from typing import TYPE_CHECKING, Any

from common.ports import Display, Response
from common.runtime.wires.providers import SHELL
from common.runtime.wires.server import ServerWire
from common.types import Message

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.lib.streaming import MessageStream


class MessagesWire(ServerWire):
    def make_client(self) -> Anthropic:
        from anthropic import Anthropic, omit
        from httpx2 import Client

        # The SDK sends these from the environment to any host, and they may hold a key.
        custom = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
        theirs = [] if self.endpoint.source == SHELL else [h.split(":")[0].strip() for h in custom]
        headers: Any = dict.fromkeys(filter(None, theirs), omit)
        if "authorization" in map(str.lower, theirs):
            headers["Authorization"] = f"Bearer {self.endpoint.key or 'none'}"
        if self.endpoint.workspace:
            headers["anthropic-workspace-id"] = self.endpoint.workspace
        return Anthropic(
            # Always explicit, or the SDK would look for credentials of its own.
            api_key=self.endpoint.key or "none",
            base_url=self.endpoint.url,
            default_headers=headers,
            http_client=Client(transport=self.transport) if self.transport else None,
            max_retries=0,  # The SDK's retries are silent and miss broken streams.
            open_telemetry=False,
        )

    def exchange(self, body: dict[str, Any], screen: Display, abandoned: Event) -> Response:
        response, body = None, body | {"messages": without_reasoning(body["messages"])}
        with open_stream(self.connect(), body) as stream:
            for event in stream:
                if abandoned.is_set():
                    break
                if event.type == "text":
                    screen.stream(event.text)
                elif event.type == "thinking":
                    screen.stream(event.thinking, thinking=True)
                elif event.type == "content_block_stop":
                    screen.end_stream()
                elif event.type == "message_delta":
                    response = stream.current_message_snapshot
        if response is None or response.stop_reason is None:  # The SDK raises nothing here.
            raise EOFError("the stream ended early")
        return response.to_dict(warnings=False)  # It would warn of unknown blocks.


def without_reasoning(messages: list[Message]) -> list[Message]:
    """A reply that came over the other wire may hold a block for its own server alone."""
    kept: list[Message] = []
    for message in messages:
        if message["role"] == "user":
            kept.append(message)
        elif rest := [block for block in message["content"] if block["type"] != "reasoning"]:
            kept.append({"role": message["role"], "content": rest})
    return kept


def open_stream(client: Anthropic, request: dict[str, Any]) -> MessageStream[Any]:
    """`client.messages.stream(**request)`, less its slow copy of the whole history at each step."""
    from anthropic import NOT_GIVEN, Stream, types
    from anthropic.lib.streaming import MessageStream
    from pydantic_core import to_json

    events = client.post(
        "/v1/messages",
        content=to_json(request | {"stream": True}),
        cast_to=types.Message,
        stream=True,
        stream_cls=Stream[types.RawMessageStreamEvent],
    )
    return MessageStream(events, output_format=NOT_GIVEN)
