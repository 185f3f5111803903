"""Lab 4: watch each request on the wire, make some fail, and work out what they would cost."""

import time
from dataclasses import replace

from common.agent import Agent
from common.formats.known import MODELS, Known
from common.formats.usage import TOKENS
from common.ports import Request, Response, TemporaryFailure

PRICED_AS = MODELS["sonnet"]


class Tap:
    """Stands between the agent and its wire, and between the wire and the screen."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.failures_left, self.dollars = agent, agent.options.fail, 0.0
        self.arrivals: list[float] = []  # when each piece of this reply's text arrived
        self.real_send, self.real_stream = agent.model.wire.send, agent.display.stream
        vars(agent.model.wire)["send"], vars(agent.display)["stream"] = self.send, self.stream

    def stream(self, piece: str, thinking: bool = False) -> None:
        if piece:
            self.arrivals.append(time.monotonic())
        self.real_stream(piece, thinking)

    def send(self, request: Request) -> Response | TemporaryFailure:
        if self.failures_left > 0:
            self.failures_left -= 1
            return TemporaryFailure("The lab pretends that the server is overloaded")
        if self.agent.options.no_cache:
            body = {key: value for key, value in request.body.items() if key != "cache_control"}
            request = replace(request, body=body)
        self.arrivals, start = [], time.monotonic()
        response = self.real_send(request)
        if not isinstance(response, TemporaryFailure):
            self.report(response, start, "cache_control" in request.body)
        return response

    def report(self, response: Response, start: float, caching: bool) -> None:
        display = self.agent.display
        display.end_stream()
        timing = f"wire: the reply took {time.monotonic() - start:.1f} s"
        if self.arrivals:
            first = self.arrivals[0] - start
            timing += f"; its text came in {len(self.arrivals)} pieces, the first at {first:.1f} s"
        display.say(timing, "magenta")

        fresh, written, cached, out = (response["usage"].get(name) or 0 for name in TOKENS)
        new = fresh + written
        # With caching on, new tokens are written to the cache, which costs a little more.
        fresh, written = (0, new) if caching else (new, 0)
        self.dollars += Known().dollars(PRICED_AS, fresh, written, cached, out) or 0
        counts = f"{new:,} new tokens in, {cached:,} from the cache, {out:,} out"
        display.say(f"wire: {counts}; ${self.dollars:.5f} so far as {PRICED_AS}", "magenta")


def tap(agent: Agent) -> None:
    Tap(agent)


def build(agent: Agent) -> None:
    add = agent.flags.add_argument
    add("--fail", type=int, default=0, metavar="N", help="make the first N requests fail")
    add("--no-cache", action="store_true", help="send no cache_control")
    agent.on_start.append(tap)
