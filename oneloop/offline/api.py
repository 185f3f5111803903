"""The offline API: it checks each request as the real one would, then plays the next reply."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

from common.client.model import Model
from common.runtime.wires.messages import MessagesWire
from common.runtime.wires.providers import Endpoint
from common.text import text_of
from common.types import Block
from oneloop.offline import rules, stream
from oneloop.offline.script import Failure, Reply, Seen, Step, blocks_of

# The reserved name .invalid can never lead to a real host.
ENDPOINT = Endpoint("http://offline-api.invalid", "none", "the demo")
HasLeft = Callable[[], bool]  # whether the client has given up waiting
Answer = tuple[int, dict[str, str], Iterator[bytes]]  # an HTTP status, the headers and the body
AS_JSON, AS_STREAM = {"content-type": "application/json"}, {"content-type": "text/event-stream"}


def refusal(failure: Failure) -> Answer:
    body = {"type": "error", "error": {"type": failure.type, "message": failure.message}}
    return failure.status, AS_JSON | failure.headers, iter([json.dumps(body).encode()])


class OfflineAPI:
    def __init__(self, window: int = 1_000_000, pace: float = 0) -> None:
        self.window = window  # tokens
        self.pace = pace  # seconds between the pieces of a streamed reply
        self.requests: deque[dict[str, Any]] = deque(maxlen=100)
        self.rejections: list[str] = []
        self._scripts: dict[str, deque[Step]] = defaultdict(deque)
        self._standing: dict[str, Step] = {}
        self._cached: set[str] = set()
        self._paused: set[str] = set()  # the histories that end in a reply that may go on
        self._last_id = 0
        self._lock = Lock()

    def script(self, *steps: Step, when: str = "") -> None:
        """Queue replies. With `when`, for a conversation whose first message holds that text."""
        self._scripts[when].extend(steps)

    def always(self, step: Step, when: str = "") -> None:
        """Like `script`, but this step is never used up. For replies whose order is not known."""
        self._standing[when] = step

    def unplayed(self) -> int:
        return sum(len(steps) for steps in self._scripts.values())

    def model(self) -> Model:
        """A real model client whose requests come here, without touching the network."""
        import httpx2

        def handle(request: httpx2.Request) -> httpx2.Response:
            status, headers, body = self.respond(json.loads(request.content))
            return httpx2.Response(status, headers=headers, content=body)

        return Model(MessagesWire(ENDPOINT, httpx2.MockTransport(handle)))

    def respond(self, request: dict[str, Any], has_left: HasLeft = lambda: False) -> Answer:
        """Answer one POST to /v1/messages."""
        self.requests.append(request)
        try:
            prefix, sizes = self._check(request)
            step = self._next_step(request)
        except rules.Rejected as error:
            self.rejections.append(str(error))
            step = Failure(400, "invalid_request_error", str(error))
        if isinstance(step, Failure):
            return refusal(step)

        with self._lock:
            response = self._response(request, step, prefix, sizes)
        if not request.get("stream"):
            return 200, AS_JSON, iter([json.dumps(response).encode()])
        return 200, AS_STREAM, stream.events(response, step.breaks, self.pace)

    def _check(self, request: dict[str, Any]) -> tuple[rules.Prefix, dict[str, int]]:
        rules.check_request(request)
        prefix, sizes = rules.check_signatures(request)
        if request["messages"][-1]["role"] == "assistant" and prefix.digest not in self._paused:
            raise rules.Rejected("the last message must not be the assistant's")
        if prefix.tokens > self.window:
            raise rules.Rejected(f"prompt is too long: {prefix.tokens} tokens > {self.window}")
        return prefix, sizes

    def _next_step(self, request: dict[str, Any]) -> Reply | Failure:
        opening = text_of(blocks_of(request["messages"][0]))
        with self._lock:
            queued = [when for when, steps in self._scripts.items() if steps]
            fitting = [when for when in (*queued, *self._standing) if when in opening]
            if not fitting:
                raise rules.Rejected("the script has no reply left")
            when = max(fitting, key=len)
            step = self._scripts[when].popleft() if when in queued else self._standing[when]
        while callable(step):
            try:
                step = step(Seen(request))
            except Exception as error:  # The SDK would report this as a lost connection.
                raise rules.Rejected(f"the script did not expect this: {error!r}") from error
        if isinstance(step, Reply | Failure):
            return step
        return Reply(step if isinstance(step, list) else [step])

    def _response(
        self, request: dict[str, Any], reply: Reply, prefix: rules.Prefix, sizes: dict[str, int]
    ) -> dict[str, Any]:
        tokens_in, read, written = prefix.tokens, 0, 0
        if "cache_control" in request:
            read = max((size for key, size in sizes.items() if key in self._cached), default=0)
            written = tokens_in - read
            self._cached.add(prefix.digest)

        content = self._content(request, reply, prefix)
        calls = any(block["type"] == "tool_use" for block in content)
        if reply.stop_reason in ("pause_turn", "compaction"):
            self._paused.add(prefix.digest)
        return {
            "id": f"msg_{prefix.digest[:12]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "stop_details": reply.stop_details,
            "usage": {
                "input_tokens": tokens_in - read - written,
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": read,
                "output_tokens": prefix.tokens - tokens_in,
            },
        }

    def _content(self, request: dict[str, Any], reply: Reply, prefix: rules.Prefix) -> list[Block]:
        blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in reply.blocks]
        # Like current models, every reply opens with signed thinking.
        if blocks and blocks[0]["type"] != "thinking":
            blocks.insert(0, {"type": "thinking", "thinking": ""})
        # A resumed conversation already holds ids that an earlier run gave out.
        taken = re.findall(r'"toolu_(\d+)"', json.dumps(request["messages"]))
        self._last_id = max([self._last_id, *map(int, taken)])
        content = []
        for block in blocks:
            if block["type"] == "thinking":
                block = block | {"signature": prefix.sign(block["thinking"])}
            if block["type"] == "tool_use":
                self._last_id += 1
                block = {"id": f"toolu_{self._last_id:02}"} | block
            prefix.add(["assistant", block])
            content.append(block)
        return content
