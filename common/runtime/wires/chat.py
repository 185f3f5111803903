"""The wire to an OpenAI-compatible server, through OpenAI's SDK."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Any

from common.formats.stop_reasons import BAD_CALL
from common.formats.usage import estimate
from common.ports import Display, Request, Response, TemporaryFailure
from common.runtime.wires.chat_reply import ChatReply
from common.runtime.wires.chat_request import chat_request
from common.runtime.wires.failures import Refusal, as_refusal, fit
from common.runtime.wires.quirks import CALL_REFUSED, OPENAI, Quirks, find, learn
from common.runtime.wires.server import ServerWire
from common.types import Halt

if TYPE_CHECKING:
    import httpx2
    from openai import OpenAI

MAX_EVENT = 20_000_000  # bytes; some servers send a whole call as one event


class ChatWire(ServerWire):
    @cached_property
    def quirks(self) -> dict[str, Quirks]:
        """By model, because one server's models differ too."""
        usual = OPENAI if self.endpoint.host == "api.openai.com" else self.endpoint.provider.quirks
        return defaultdict(lambda: usual)

    def send(self, request: Request) -> Response | TemporaryFailure:
        model_id = request.body["model"]
        could_reason = not self.quirks[model_id].no_reasoning
        response = super().send(request)
        if could_reason and self.quirks[model_id].no_reasoning:
            request.display.warn(f"{model_id} takes tools only without reasoning, so that is off.")
        return response

    def make_client(self) -> OpenAI:
        from httpx2 import Client
        from openai import OpenAI, omit

        # The SDK would send these from the environment to any host, and they may hold a key.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0] for h in custom)]
        key = self.endpoint.key or "none"
        headers: Any = {n.strip(): omit for n in names if n.strip().lower() != "authorization"}
        return OpenAI(
            api_key=key,
            base_url=self.endpoint.url,
            default_headers=headers | {"Authorization": f"Bearer {key}"},
            http_client=Client(transport=self.transport) if self.transport else None,
            max_retries=0,  # The SDK's retries are silent and miss broken streams.
        )

    def exchange(self, body: dict[str, Any], screen: Display, abandoned: Event) -> Response:
        quirks = known = self.quirks[body["model"]]
        while True:  # A lesson sets a quirk or lowers the limit, so this ends.
            request = chat_request(body, quirks, self.endpoint.host)
            try:
                response = self.stream(request, ChatReply(body, screen), abandoned)
            except Exception as error:
                refusal, before = as_refusal(error), quirks
                if refusal and find(CALL_REFUSED, refusal.text):
                    details = {"explanation": fit(refusal.message, self.endpoint)}
                    nothing = {"content": [], "usage": estimate(body, [])}
                    return nothing | {"stop_reason": BAD_CALL, "stop_details": details}
                if refusal and refusal.status < 500:
                    quirks = learn(quirks, refusal.text, request[quirks.limit_field])
                if quirks == before or abandoned.is_set():
                    raise
            else:
                # The next request may be shorter, and have room for a longer reply.
                self.quirks[body["model"]] = replace(quirks, output_limit=known.output_limit)
                return response

    def stream(self, request: dict[str, Any], reply: ChatReply, abandoned: Event) -> Response:
        client: OpenAI = self.connect()
        from httpx2 import Response as Raw
        from pydantic_core import to_json

        # Not `chat.completions.create`, which copies the history and hides the stream's end.
        raw = client.post("/chat/completions", content=to_json(request), cast_to=Raw, stream=True)
        with closing(raw):
            for chunk in self.chunks(raw):
                if abandoned.is_set():
                    break
                reply.add(chunk)
        return reply.response(self.endpoint.host)

    def chunks(self, raw: httpx2.Response) -> Iterator[dict[str, Any] | None]:
        """Each chunk, and then None if the server said that it was done."""
        from httpx2 import EventSource

        kind = raw.headers.get("content-type", "")
        if "json" in kind:  # It does not stream, so the whole reply is one chunk.
            yield checked(json.loads(raw.read()))
            yield None
        elif "event-stream" in kind:
            for event in EventSource(raw, MAX_EVENT):
                if data := event.data.strip():
                    yield None if data == "[DONE]" else checked(json.loads(data))
        else:
            cure = f"Check {self.endpoint.provider.url_variable}; most end in /v1."
            raise Halt("misconfigured", f"{self.endpoint.host} sent {kind!r} and no reply. {cure}")


def checked(chunk: Any) -> dict[str, Any]:
    """A failure can come under the status 200, with its real status inside."""
    error = chunk.get("error") if isinstance(chunk, dict) else chunk
    if not error:
        return dict(chunk)
    code = str(error.get("code")) if isinstance(error, dict) else ""
    raise Refusal(int(code) if code.isdecimal() else 200, error)
