"""What a server rejects, repeats or cannot give does not end the work in silence."""

import gc
import os
import select
import socket
import sys
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from common.formats.images import as_image
from common.runtime import config
from common.threads import in_thread
from course.main import run as run_chapter
from oneloop.offline.script import Failure
from tests.helpers import PNG, bash, blocks, eventually

NO_IMAGE = Failure(400, "invalid_request_error", "Could not process image")


def show_a_picture(agent):
    agent.around_tool.insert(0, lambda agent, inner, call: {"content": [as_image(PNG)]})
    return bash("true")


def test_a_rejected_image_becomes_a_note_for_good(start, api, capsys):
    agent = start()
    api.script(show_a_picture(agent), NO_IMAGE, lambda seen: seen.result, "Still here.")
    assert "Could not process image" in agent.run("Go.").answer
    assert "A note now stands in" in capsys.readouterr().out
    assert start("--continue").run("More.").answer == "Still here."
    assert "base64" not in str(api.requests[-1])


def test_an_image_stays_if_it_was_not_the_cause(agent, api):
    api.script(show_a_picture(agent), NO_IMAGE, NO_IMAGE)
    assert agent.run("Go.").status == "failed" and "base64" in str(agent.messages)


def test_words_that_a_filter_rejects_become_a_note(agent, api):
    api.script(bash("echo wor''ds"), Failure(400, message="Content Exists Risk"), "Done.")
    assert agent.run("Go.").answer == "Done." and "words" not in str(agent.messages)


def test_one_id_twice_runs_once_unless_the_calls_differ(agent, use, workspace):
    twice, other = (bash(f"echo {word} >> log") | {"id": "toolu_same"} for word in "ab")
    results = use(agent, twice, twice, other)
    assert (workspace / "log").read_text() == "a\nb\n" and len(results) == 2
    use(agent, other)
    assert len({block["id"] for block in blocks(agent.messages, "tool_use")}) == 3


def test_a_spend_limit_stops_at_once(agent, api):
    api.script(Failure(429, "rate_limit_error", "enforced_spend_limit_reached"))
    assert "spend limit" in agent.run("Go.").problem and len(api.requests) == 1


def test_a_silent_stdin_is_named_and_waited_for(offline, api, build, monkeypatch, capsys):
    reading, writing = os.pipe()

    def write_once_told():
        with open(writing, "w") as pipe:
            eventually(lambda: "Waiting for stdin" in capsys.readouterr().err)
            pipe.write("Late.")

    api.script("Done.")
    with open(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        in_thread(write_once_told)
        assert run_chapter(build, ["-p", "Go."]) == 0
    assert "Late." in str(api.requests[0]["messages"])


def test_a_token_and_not_anthropics_key_goes_to_another_provider(server, api, build, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "their-token")
    api.script("Done.")
    assert run_chapter(build, ["-p", "Go."]) == 0
    assert [sent["authorization"] for sent in server.headers] == ["Bearer their-token"]
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert config.load_config().endpoint.key == "canary-key"


def test_the_shells_own_headers_stay_with_the_shells_endpoint(server, api, build, monkeypatch):
    config.COURSE_ENV.write_text(f"ANTHROPIC_API_KEY=file-key\nANTHROPIC_BASE_URL={server.url}")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer canary")
    api.script("Done.")
    assert run_chapter(build, ["-p", "Go."]) == 0
    assert [sent["authorization"] for sent in server.headers] == ["Bearer file-key"]


class Socks(BaseRequestHandler):
    """Whatever address is asked for, it leads to the test's own server."""

    def handle(self):
        near = self.request
        for answer in b"\5\0", b"\5\0\0\1" + bytes(6):
            near.recv(512)
            near.sendall(answer)
        with socket.create_connection(self.server.target) as far:
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65_536):
                (far if ready is near else near).sendall(data)


def test_a_socks_proxy_works(server, api, build, monkeypatch):
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.target = server.server_address
        in_thread(proxy.handle_request)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://behind-the-proxy.invalid")
        api.script("Done.")
        assert run_chapter(build, ["-p", "Go."]) == 0


@pytest.mark.parametrize(
    "proxy", ["socks4://me:canary@127.0.0.1:1", "http://me:canary@127.0.0.1:PORT"]
)
@pytest.mark.filterwarnings("ignore:.*SyncHttpxClientWrapper.__del__")  # the SDK's half-made client
def test_a_proxy_that_cannot_work_is_named(server, build, monkeypatch, capsys, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    assert run_chapter(build, ["-p", "Go."]) == 2
    gc.collect()
    out = "".join(capsys.readouterr())
    assert "ALL_PROXY" in out and "canary" not in out
