"""A loopback server for /chat/completions. It checks each request, then plays raw chunks."""

import json
import re
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from common.runtime import config
from common.runtime.display.terminal import Terminal
from common.runtime.wires.providers import PROVIDERS
from common.start import cli
from common.start.launch import prepare

FIELDS = {"model", "messages", "tools", "stream", "stream_options", "reasoning_effort"}
DONE = "data: [DONE]\n\n"


@dataclass
class Error:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def error(status, message, **more):
    return Error(status, {"error": {"message": message, **more}})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    function = {k: v for k, v in {"name": name, "arguments": arguments}.items() if v is not None}
    return delta(tool_calls=[{**fields, "function": function}])


def says(text):
    return [delta(content=text), delta("stop"), DONE]


def calls(name, id="call_1", **args):
    return [piece(name, json.dumps(args), index=0, id=id), delta("tool_calls"), DONE]


def check(request):
    """What the strictest of the providers would refuse."""
    assert set(request) - FIELDS in ({"max_tokens"}, {"max_completion_tokens"})
    assert request["stream"] and request["messages"][0]["role"] == "system"
    for tool in request.get("tools", []):
        assert re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", tool["function"]["name"])
    waiting, used = [], set()
    for message in request["messages"][1:]:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0) and "image_url" not in str(message)
            continue
        assert not waiting and message["role"] in ("user", "assistant")
        assert message["content"] or message["tool_calls"]
        assert message["role"] == "user" or isinstance(message["content"], str | None)
        for call in message.get("tool_calls", []):
            assert 0 < len(call["id"]) <= 40 and call["id"] not in used
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            waiting.append(call["id"])
            used.add(call["id"])
    assert not waiting


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        self.answer(Error(200 if self.server.running else 404, {"models": self.server.running}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        try:
            assert self.path == "/v1/chat/completions"
            assert self.headers["content-type"] == "application/json"
            check(request)
            reply = self.server.replies.pop(0)
            self.answer(reply(request) if callable(reply) else reply)
        except Exception as fault:
            self.server.faults.append((fault, request))
            self.answer(error(400, "the test's server did not expect this"))

    def answer(self, reply):
        if isinstance(reply, Error):
            status, body = reply.status, json.dumps(reply.body)
            headers = {"content-type": "application/json"} | reply.headers
        else:
            status, headers = 200, {"content-type": "text/event-stream"}
            events = [c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in reply]
            body = "".join(f"data: {e}\n\n" if e[0] == "{" else e for e in events)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def serve_chat():
    with ExitStack() as stack:

        def serve():
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            vars(server).update(replies=[], requests=[], headers=[], faults=[], running=[])
            server.url = f"http://127.0.0.1:{server.server_port}/v1"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            servers.append(server)
            return server

        servers = []
        yield serve
    assert [(server.faults, server.replies) for server in servers] == [([], [])] * len(servers)


@pytest.fixture
def chat(serve_chat, monkeypatch):
    """Every provider's address is this server, and the chosen one is `openai`."""
    server = serve_chat()
    monkeypatch.setenv("ONELOOP_PROVIDER", "openai")
    for provider in PROVIDERS.values():
        monkeypatch.setenv(provider.url_variable, server.url)
        monkeypatch.setenv(provider.key_variable, f"canary-{provider.name}")
    return server


@pytest.fixture
def connect(chat, build):
    with ExitStack() as running:

        def connect(*flags, build=build):
            running.close()
            agent = prepare(build, flags)
            agent.display = Terminal()
            found = config.load_config(agent.options.provider)
            return running.enter_context(cli.set_up(agent, "chapter", found))

        yield connect
