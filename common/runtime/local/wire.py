"""The wire to the local model: a request becomes a prompt, and the model's text becomes a reply."""

from contextlib import closing
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

from common.ports import Display, Passing, Request, Response, Wire
from common.runtime.client.stop_reasons import OVERFLOW
from common.runtime.local import aids
from common.runtime.local.calls import read_call, words_in
from common.runtime.local.files import LOCAL
from common.runtime.local.template import to_tokens
from common.runtime.wires.in_text import read_reply
from common.types import Halt, Overflow

if TYPE_CHECKING:
    from common.runtime.local.engine import Engine

WINDOW = 12_288  # tokens; each one takes 72 kB of memory with the default model
MAX_REPLY = 2_048  # tokens, which take about three minutes on two cores
SHORTEST_REPLY = 256


class LocalWire(Wire):
    window = WINDOW

    def __init__(self, file: Path, home: Path) -> None:
        self.file, self.cache = file, home / "models" / "cache"
        self.aids = set(aids.AIDS)
        self._engine: Engine | None = None
        self._starting, self._busy = Lock(), Lock()

    def connect(self) -> "Engine":
        from common.runtime.local.engine import Engine

        with self._starting:
            if self._engine is None or self._engine.process.poll() is not None:
                self._engine = Engine(self.file, WINDOW, self.cache)
                self.window = self._engine.window
            return self._engine

    def close(self) -> None:
        if self._engine:
            self._engine.stop()

    def send(self, request: Request) -> Response | Passing:
        import httpx2

        engine = self.connect()
        try:
            return read_reply(request, lambda *how: self.exchange(engine, request, *how))
        except httpx2.TransportError:
            raise Halt("failed", engine.why_it_stopped()) from None
        except (httpx2.HTTPStatusError, ValueError) as error:
            said = error.response.text if isinstance(error, httpx2.HTTPStatusError) else error
            cure = f"Is {self.file.name} a chat model? `--model {LOCAL}` is one."
            raise Halt("failed", f"llama.cpp refused the request ({said}). {cure}") from None

    def exchange(
        self, engine: "Engine", request: Request, screen: Display, abandoned: Event
    ) -> Response:
        turns = aids.write_prompt(request.body, self.aids)
        tokens = to_tokens(engine, turns)
        if (room := engine.window - len(tokens)) < SHORTEST_REPLY:
            raise Overflow(OVERFLOW, engine.window)
        options = aids.sampling(request.body, self.aids)
        options["n_predict"] = min(request.body["max_tokens"], MAX_REPLY, room - 1)

        text, shown, event = "", 0, dict[str, Any]()
        with self._busy:  # Subagents and teammates take turns.
            if abandoned.is_set():
                raise Halt("cancelled", "Interrupted.")
            engine.switch_to(turns[0].text)
            with closing(engine.complete(tokens, **options)) as events:
                for event in events:
                    if abandoned.is_set():  # Closing the connection stops the server's work.
                        raise Halt("cancelled", "Interrupted.")
                    if "error" in event:
                        raise ValueError(event["error"])
                    text += event["content"]
                    screen.stream(words_in(text)[shown:])
                    shown = len(words_in(text))
            if not request.aside:
                engine.save()
        read, written = event["timings"]["prompt_n"], event["timings"]["predicted_n"]
        usage = {"input_tokens": read, "output_tokens": written}
        usage["cache_read_input_tokens"] = len(tokens) - read
        cut_off = event["stop_type"] == "limit"
        if blocks := read_call(text, [tool["name"] for tool in request.body.get("tools", [])]):
            reason = "max_tokens" if cut_off else "tool_use"
        else:
            screen.stream(text[shown:])
            blocks, reason = [{"type": "text", "text": text}], "max_tokens" if cut_off else "end_turn"
        return {"content": blocks, "stop_reason": reason, "usage": usage}
