"""What the two wires that lead to a server share."""

from __future__ import annotations

import os
import re
from functools import partial
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

from common.ports import Display, Request, Response, TemporaryFailure, Wire
from common.runtime.wires import ollama
from common.runtime.wires.failures import as_refusal, diagnose
from common.runtime.wires.in_text import read_reply
from common.runtime.wires.providers import Endpoint
from common.runtime.wires.quirks import ALTERNATE, alternating, find
from common.types import Halt, Overflow, SetupError

if TYPE_CHECKING:
    from httpx2 import BaseTransport

NETWORK = re.compile(r"(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)")
IMPORTING = Lock()  # Two threads that import an SDK at once can trip over each other.


class ServerWire(Wire):
    def __init__(self, endpoint: Endpoint, transport: BaseTransport | None = None) -> None:
        self.endpoint, self.transport = endpoint, transport
        self.provider, self.default_model = endpoint.provider.name, endpoint.provider.model
        self._client: Any = None
        self._reached = False
        self._must_alternate = False  # until the server complains of the order of the roles
        self._reply_limits: dict[str, int] = {}  # by model, where the window has little room

    def make_client(self) -> Any:
        """Import the SDK, which takes seconds, and so waits until it is needed."""
        raise NotImplementedError

    def exchange(self, body: dict[str, Any], screen: Display, abandoned: Event) -> Response:
        """Send one request and read its stream, until `abandoned` is set."""
        raise NotImplementedError

    def connect(self) -> Any:
        with IMPORTING:
            try:
                self._client = self._client or self.make_client()
            except Exception as error:  # Its words are left out: they may hold a proxy's password.
                if not (names := ", ".join(filter(NETWORK.fullmatch, sorted(os.environ)))):
                    raise
                cure = "A proxy starts with http://, https:// or socks5://, and a file must exist."
                cause = f"Cannot set up a connection ({type(error).__name__})"
                raise SetupError(f"{cause}. Check {names}. {cure}") from None
            return self._client

    def send(self, request: Request) -> Response | TemporaryFailure:
        body, model_id = request.body, request.body["model"]
        if limit := self._reply_limits.get(model_id):
            body = body | {"max_tokens": min(body["max_tokens"], limit)}
        if self._must_alternate:
            body = body | {"messages": alternating(body["messages"])}
        try:
            response = read_reply(request, partial(self.exchange, body))
        except (Halt, SetupError):
            raise
        except Exception as error:
            refusal = as_refusal(error)
            if refusal and find(ALTERNATE, refusal.text) and not self._must_alternate:
                self._must_alternate = True
                return self.send(request)
            fault = diagnose(error, self.endpoint, model_id, self._reached)
            # vLLM and others count the room for the reply against the window, and then name it.
            limit, window = body["max_tokens"], fault.window if isinstance(fault, Overflow) else 0
            if window and limit > window // 4 and find(rf"\b{limit}\b", str(fault)):
                self._reply_limits[model_id], self.window = window // 4, window
                return self.send(request)
            if isinstance(fault, Halt):
                raise fault from None
            return fault
        if not self._reached and ollama.serves(self.endpoint):  # By now it has loaded the model.
            self.window = ollama.window(self.endpoint, model_id)
            if self.window and self.window < ollama.SMALLEST and not request.sender:
                request.display.warn(ollama.too_small(self.window))
        self._reached = True
        return response
