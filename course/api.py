"""`oneloop api`: the Messages API for a learner's own scripts, from the local model or from you."""

import json
import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

from common.local.files import LOCAL, find_file, is_local
from common.local.wire import LocalWire
from common.ports import Display, Request, Response, TemporaryFailure, Wire
from common.runtime.config import find_home
from common.runtime.display.terminal import Terminal
from common.runtime.wires.person import YOU, PersonWire
from common.text import text_of
from common.types import Block, Halt, Overflow, SetupError
from oneloop.offline import rules, stream
from oneloop.offline.api import AS_JSON, AS_STREAM, Answer, HasLeft, refusal
from oneloop.offline.script import Failure, blocks_of
from oneloop.offline.server import Server

READABLE = ("text", "thinking", "tool_use", "tool_result")
DIRECT = {"no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}"}


class Relay(Display):
    """Takes the pieces of one reply as the model writes them, and then the reply or a failure."""

    def __init__(self) -> None:
        super().__init__()
        self.items: SimpleQueue[str | Response | Failure] = SimpleQueue()

    def stream(self, piece: str, thinking: bool = False) -> None:
        if piece:
            self.items.put(piece)

    def next_item(self, has_left: HasLeft) -> str | Response | Failure:
        while not has_left():
            with suppress(Empty):
                return self.items.get(timeout=0.1)
        return Failure(400, "invalid_request_error", "The script left, so its request is dropped.")


class LiveAPI:
    """Checks each request as the real API would, and lets a wire write the reply."""

    def __init__(self, wire: Wire, model: str, display: Display) -> None:
        self.wire, self.model, self.display = wire, model, display
        self.steps = self.tokens = 0
        self.allows: Callable[[list[Block]], bool] = lambda calls: True  # may the script get these?
        self.on_quit: Callable[[], None] = lambda: None  # The person stops playing the model.

    def respond(self, request: dict[str, Any], has_left: HasLeft) -> Answer:
        try:
            rules.check_request(request)
            check_supported(request)
        except rules.Rejected as error:
            return self.refuse(Failure(400, "invalid_request_error", str(error)))
        relay, cancel = Relay(), Event()
        # A person reads the request on this terminal, and gives the whole reply at once.
        display = self.display if isinstance(self.wire, PersonWire) else relay
        sending = Request(for_a_wire(request), cancel, display)
        Thread(target=lambda: relay.items.put(self.send(sending)), daemon=True).start()
        words = ""
        while isinstance(item := relay.next_item(has_left), str):
            words += item
            if request.get("stream") and words.strip():
                return 200, AS_STREAM, self.as_it_comes(words, relay, cancel)
        if isinstance(item, Failure):
            cancel.set()
            if isinstance(self.wire, PersonWire) and item.status == 400 and not has_left():
                self.on_quit()
            return self.refuse(item)
        if request.get("stream"):
            return 200, AS_STREAM, stream.events(item, "", 0)
        return 200, AS_JSON, iter([json.dumps(item).encode()])

    def refuse(self, failure: Failure) -> Answer:
        self.display.warn(f"{failure.status}: {failure.message}")
        return refusal(failure)

    def send(self, request: Request) -> Response | Failure:
        try:
            reply = self.wire.send(request)
        except Overflow:
            too_long = f"prompt is too long: the window is {self.wire.window} tokens"
            return Failure(400, "invalid_request_error", too_long)
        except (Halt, SetupError) as error:
            return Failure(400, "invalid_request_error", str(error))
        except Exception as error:  # Without an answer, the script would wait for ever.
            return Failure(500, message=f"{type(error).__name__}: {error}")
        if isinstance(reply, TemporaryFailure):
            return Failure(500, message=reply.cause)
        tokens = sum(reply["usage"].values())
        self.steps, self.tokens = self.steps + 1, self.tokens + tokens
        self.display.note(f"Reply {self.steps}: {reply['stop_reason']}, {tokens:,} tokens")
        # The script will send this reply back, so it may hold no blank text and no block of ours.
        blocks = [b for b in reply["content"] if b["type"] == "tool_use" or text_of([b]).strip()]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if calls and not self.allows(calls):
            return Failure(403, "permission_error", "The user did not allow the model's call.")
        return self.envelope() | reply | {"content": blocks}

    def envelope(self) -> Response:
        return {
            "id": f"msg_{secrets.token_hex(6)}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "stop_sequence": None,
            "stop_details": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def as_it_comes(self, words: str, relay: Relay, cancel: Event) -> Iterator[bytes]:
        """Stream the text while the model writes it. A call is sent once it is whole."""
        item: str | Response | Failure = words
        try:
            yield stream.opening(self.envelope())
            empty = {"type": "text", "text": ""}
            yield stream.event("content_block_start", index=0, content_block=empty)
            while isinstance(item, str):
                delta = {"type": "text_delta", "text": item}
                yield stream.event("content_block_delta", index=0, delta=delta)
                item = relay.items.get()
        finally:
            cancel.set()  # If the script has gone, the model can stop writing.
        if isinstance(item, Failure):
            yield stream.event("error", error={"type": item.type, "message": item.message})
            return
        yield stream.event("content_block_stop", index=0)
        for index, call in enumerate([b for b in item["content"] if b["type"] == "tool_use"], 1):
            start, deltas = stream.split(call)
            yield stream.event("content_block_start", index=index, content_block=start)
            yield from (stream.event("content_block_delta", index=index, delta=d) for d in deltas)
            yield stream.event("content_block_stop", index=index)
        yield stream.closing(item, item["usage"])


def check_supported(request: dict[str, Any]) -> None:
    """The real API has more features. To ignore one in silence would give a wrong reply."""
    if request.get("stop_sequences"):
        raise rules.Rejected("stop_sequences: this server has none. Cut the text in your script")
    if request.get("output_format") or "format" in (request.get("output_config") or {}):
        cure = "Ask for JSON in the prompt, or give a tool that has that schema"
        raise rules.Rejected(f"output_config.format: this server cannot hold a reply to it. {cure}")
    blocks = [block for message in request["messages"] for block in blocks_of(message)]
    blocks += [part for b in blocks if isinstance(b.get("content"), list) for part in b["content"]]
    for kind in (block["type"] for block in blocks if block["type"] not in READABLE):
        raise rules.Rejected(f"this server cannot read {kind} blocks. Send the words as text")


def for_a_wire(request: dict[str, Any]) -> dict[str, Any]:
    """The API lets a script leave some fields out, or shorten them. Our wires expect them all."""
    messages = [{"role": m["role"], "content": blocks_of(m)} for m in request["messages"]]
    for block in (block for message in messages for block in message["content"]):
        if block["type"] == "tool_result":
            block.setdefault("content", "")
    may_call = request.get("tool_choice", {}).get("type") != "none"
    return request | {
        "messages": messages,
        "system": text_of(request.get("system") or ""),
        "tools": [{"description": ""} | tool for tool in request.get("tools", []) if may_call],
        "cache_control": {"type": "ephemeral"},  # Reading the whole history again is slow.
    }


@contextmanager
def serving(
    model: str, display: Display, port: int = 0
) -> Iterator[tuple[LiveAPI, dict[str, str]]]:
    """Gives the API, and the variables that lead the SDK to it."""
    if model == YOU:
        api = LiveAPI(PersonWire(), YOU, display)
    elif is_local(model):
        file = find_file(model, find_home())
        api = LiveAPI(LocalWire(file, find_home()), file.stem, display)
    else:
        raise SetupError(f"--model must be {LOCAL}, {LOCAL}:FILE.gguf or {YOU}, and not {model!r}.")
    key = f"oneloop-{secrets.token_hex(8)}"  # Other users and web pages can reach loopback too.
    try:
        with Server(api, port, key) as server:
            yield api, {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": key}
    finally:
        if isinstance(api.wire, LocalWire):
            api.wire.close()


def keyless_model() -> str:
    with suppress(SetupError):
        find_file(LOCAL, find_home())
        return LOCAL
    return YOU


def who_answers(api: LiveAPI) -> str:
    return "You play the model, here." if api.model == YOU else f"{api.model} answers, live."


def serve_until_stopped(model: str | None, port: int) -> int:
    if not 0 <= port < 2**16:
        raise SetupError(f"There is no port {port}. Leave --port out, and a free one is chosen.")
    terminal = Terminal(progress_only=True)  # Only the two variables go to stdout.
    try:
        with serving(model or keyless_model(), terminal, port) as (api, variables):
            print(*(f"{name}={value}" for name, value in variables.items()), sep="\n", flush=True)
            form = '$env:{}="{}";' if sys.platform == "win32" else "export {}={};"
            paste = " ".join(form.format(*pair) for pair in variables.items())
            terminal.note(f"Paste this into the terminal that will run your script:\n{paste}")
            terminal.say(f"{who_answers(api)} Ctrl-C stops the server.", "bold")
            while True:
                time.sleep(1)
    except KeyboardInterrupt:
        return 0
    except OSError as error:
        raise SetupError(f"Cannot serve on port {port} ({error}). Leave --port out.") from None
    finally:
        terminal.close()
