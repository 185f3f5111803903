"""Asking a model, over any wire. This owns retries, usage and the budget."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import replace
from threading import Event, Lock
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from common.client.dropped import Peak
from common.client.rejected import lighter_histories
from common.conversation import Conversation
from common.formats.known import REPLY_LIMITS, Known, how_to_price
from common.formats.stop_reasons import last_answer, settle
from common.formats.usage import Usage
from common.ports import Display, Rejected, Request, Response, TemporaryFailure, Wire
from common.text import clean
from common.types import Block, Halt, Message

RETRY_WAITS = (1.0, 2.0, 4.0, 8.0)  # seconds
MAX_UNFINISHED = 4  # replies in a row that were cut off, paused or discarded
SMALLEST_WINDOW = 4_096  # tokens; below that, the tools alone would set off a compaction


class Asker(Protocol):
    """What a model call needs of an agent."""

    name: str
    model_id: str
    cancel: Event
    display: Display
    conversation: Conversation


class Model:
    def __init__(self, wire: Wire | None = None) -> None:
        self.wire = wire or Wire()
        self.usage = Usage()  # of the whole run: children and side calls too
        self.known = Known()  # prices and windows
        self.max_cost: float | None = None
        self.max_tokens: int | None = None
        self._lock = Lock()
        self._peaks: WeakKeyDictionary[Conversation, Peak] = WeakKeyDictionary()

    def connect(self) -> Any:
        return self.wire.connect()

    def ask(
        self,
        agent: Asker,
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
        body = defaults_for(options.get("model", agent.model_id)) | options
        body |= {"system": system, "messages": messages} | ({"tools": tools} if tools else {})
        request = Request(body, agent.cancel, agent.display, agent.name, aside)
        for _ in range(MAX_UNFINISHED):
            self._check_budget(body["model"])
            with agent.display.waiting("thinking"):
                response = self._send_and_mend(request, agent.conversation)
            used = Usage.of(body["model"], response.get("usage") or {}, self.known)
            with self._lock:
                self.usage += used
            agent.conversation.add_usage(body["model"], used, aside)
            if not aside:
                self._notice_dropped(agent, body, used.tokens_in)
            if reply := settle(response, messages, agent.display.warn):
                return reply
        cure = "Ask for the work in smaller pieces."
        raise Halt("truncated", f"{MAX_UNFINISHED} replies in a row were unfinished. {cure}")

    def aside(self, agent: Asker, system: str, prompt: str, **options: Any) -> str:
        """A side call: one question with no tools and no history, and the text of its answer."""
        question = {"type": "text", "text": clean(prompt)}
        messages: list[Message] = [{"role": "user", "content": [question]}]
        reply = self.ask(agent, messages, system, [], aside=True, **options)
        return last_answer([*messages, {"role": "assistant", "content": reply}])

    def _notice_dropped(self, agent: Asker, body: dict[str, Any], counted: int) -> None:
        saved, peak = agent.conversation, self._peaks.get(agent.conversation)
        if not peak or not peak.is_start_of(body) or counted > peak.tokens:
            self._peaks[saved] = Peak(body["model"], list(body["messages"]), counted)
        elif true_size := peak.true_size(body, counted):
            # With these two figures corrected, an agent that can compact will do so next.
            saved.context_tokens, known = true_size, self.wire.window
            self.wire.window = max(peak.tokens, SMALLEST_WINDOW)
            if known != self.wire.window:
                agent.display.warn(
                    f"The server counted {counted:,} tokens of about {true_size:,}, so it is "
                    "dropping old messages. Give it a larger window, or start a new conversation."
                )

    def _check_budget(self, model_id: str) -> None:
        cure = "To go on, start again with --continue."
        if self.max_cost is not None and not self.known.price(model_id):
            raise Halt("limit", f"A budget in dollars cannot hold. {how_to_price(model_id)}")
        if self.max_cost is not None and self.usage.dollars >= self.max_cost:
            raise Halt("limit", f"Stopped at the budget of ${self.max_cost:g}. {cure}")
        used = self.usage.tokens_in + self.usage.output_tokens
        if self.max_tokens is not None and used >= self.max_tokens:
            raise Halt("limit", f"Stopped at the budget of {self.max_tokens:,} tokens. {cure}")

    def _send_and_mend(self, request: Request, saved: Conversation) -> Response:
        """The history changes only if that proves to be the cure."""
        messages = request.body["messages"]
        try:
            return self._send_with_retries(request)
        except Rejected as rejected:
            for lighter in lighter_histories(messages, rejected):
                with suppress(Rejected):
                    body = request.body | {"messages": lighter}
                    response = self._send_with_retries(replace(request, body=body))
                    request.display.warn(f"{rejected} A note now stands in for that part.")
                    if messages is saved.messages:
                        saved.replace(lighter)
                    messages[:] = lighter
                    return response
            raise

    def _send_with_retries(self, request: Request) -> Response:
        waits = list(RETRY_WAITS)
        while isinstance(result := self._send(request), TemporaryFailure):
            if not waits:
                cure = "The conversation is kept: try again in a while."
                raise Halt("failed", f"{result.cause}, {len(RETRY_WAITS) + 1} times. {cure}")
            wait = max(waits.pop(0), result.wait)
            tries = f"{len(RETRY_WAITS) - len(waits)} of {len(RETRY_WAITS)}"
            request.display.warn(f"{result.cause}. Retry {tries} in {wait:g} s.")
            count_down(request, wait)
        return clean(result)

    def _send(self, request: Request) -> Response | TemporaryFailure:
        if request.cancel.is_set():
            raise Halt("cancelled", "Interrupted.")
        try:
            return self.wire.send(request)
        finally:
            request.screen.end_stream()


def count_down(request: Request, seconds: float) -> None:
    for left in range(math.ceil(seconds), 0, -1):
        with request.display.waiting(f"trying again in {left} s"):
            if request.cancel.wait(min(1, seconds - left + 1)):
                return


def defaults_for(model_id: str) -> dict[str, Any]:
    request = {
        "model": model_id,
        "max_tokens": next(n for start, n in REPLY_LIMITS.items() if model_id.startswith(start)),
        "cache_control": {"type": "ephemeral"},
    }
    # These models say what they are doing in thinking blocks, which are blank unless we ask.
    if re.match(r"claude-(sonnet|opus)-5-[5-9]", model_id):
        request["thinking"] = {"type": "adaptive", "display": "summarized"}
    return request
