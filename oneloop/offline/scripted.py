"""A script on the Wire port. Requests get the offline API's checks, and no SDK is loaded."""

import json
from typing import Any

from common.client.model import Model
from common.ports import Request, Response, TemporaryFailure, Wire
from common.runtime.wires.failures import Refusal, judge
from common.text import text_of
from common.types import Halt
from oneloop.offline.api import ENDPOINT, OfflineAPI
from oneloop.offline.script import Step


class ScriptWire(Wire):
    default_model = "scripted"

    def __init__(self, api: OfflineAPI) -> None:
        self.api = api
        self.requests: list[dict[str, Any]] = []

    def send(self, request: Request) -> Response | TemporaryFailure:
        body = json.loads(json.dumps(request.body))  # A copy, since the history goes on growing.
        self.requests.append(body)
        status, headers, pieces = self.api.respond(body)
        response: Response = json.loads(b"".join(pieces))
        if status == 200:
            request.screen.stream(text_of(response["content"]))
            return response
        fault = judge(Refusal(status, response, headers), ENDPOINT, body["model"])
        if isinstance(fault, Halt):
            raise fault
        return fault


class Scripted(Model):
    def __init__(self, api: OfflineAPI) -> None:
        super().__init__(wire=(wire := ScriptWire(api)))
        self.api = api
        self.requests = wire.requests  # all that was sent, in order


def scripted(*steps: Step) -> Scripted:
    """A model that gives these replies in order: text, a call, a list, or a function of `Seen`."""
    api = OfflineAPI()
    api.script(*steps)
    return Scripted(api)
