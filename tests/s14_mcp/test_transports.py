import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from common.threads import in_thread
from oneloop.offline.script import call
from tests.s14_mcp.helpers import ECHO, fake, texts

ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "web", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
}


class Handler(BaseHTTPRequestHandler):
    """A server on the older protocol, which has sessions."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        web, method = self.server, request["method"]
        status, body = web.refuses or (200 if "id" in request else 202), b""
        if method != "initialize" and self.headers["mcp-session-id"] != web.session:
            status = web.refuses or 404
        if status == 200:
            result = ANSWERS.get(method, {"content": [{"type": "text", "text": web.text}]})
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode()
        self.send_response(status)
        self.send_header("mcp-session-id", web.session)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.session, web.refuses, web.text = "first", 0, "hello"
        web.handle_error = lambda *args: None  # The client hangs up on a large answer.
        web.entry = {"type": "http", "url": f"http://127.0.0.1:{web.server_port}/mcp"}
        in_thread(web.serve_forever, 0.01)
        yield web
        web.shutdown()


def test_a_server_that_has_restarted_is_greeted_again(web, connect, use):
    agent = connect(a=web.entry)
    assert texts(use(agent, call(ECHO))) == ["hello"]
    web.session = "second"
    assert texts(use(agent, call(ECHO), call(ECHO))) == ["hello", "hello"]


def test_a_refusal_is_named_at_the_start(web, connect, use, capsys):
    web.refuses = 401
    use(connect(a=web.entry), call(ECHO))
    assert "refused us (401). Check the `headers`" in "".join(capsys.readouterr())


def test_a_refusal_or_a_huge_answer_fails_one_call(web, connect, use):
    agent = connect(a=web.entry)
    use(agent, call(ECHO))
    web.refuses = 403
    assert "refused us (403)" in texts(use(agent, call(ECHO)))[0]
    web.refuses, web.text = 0, "x" * 21_000_000
    assert "over 20,000,000 bytes" in texts(use(agent, call(ECHO)))[0]
    web.text = "hello"
    assert texts(use(agent, call(ECHO))) == ["hello"]


@pytest.mark.parametrize(
    "args, cause",
    [
        ({"raw": '{"jsonrpc": "2.0", "id": 3, "result": {'}, "not valid JSON-RPC"),
        ({"raw": '{"id": 3, "result": 7}'}, "not valid JSON-RPC"),
        ({"raw": "x", "times": 21_000_000}, "over 20,000,000 bytes"),
    ],
)
def test_a_bad_line_fails_its_call_at_once(connect, use, args, cause):
    agent = connect(a=fake())
    assert cause in texts(use(agent, call(ECHO, **args)))[0]
    assert texts(use(agent, call(ECHO))) == ["echo"]
