import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from common.text import text_of
from common.threads import in_thread
from oneloop.offline.script import call
from s04_hooks.idea import Reaction, on
from s14_mcp import idea
from s14_mcp.details.convert import to_blocks, tool_name
from s14_mcp.details.servers import show_servers
from tests.helpers import (
    FREE,
    ROOT,
    eventually,
    has_ended,
    pid_in,
    python,
    write,
    write_settings,
)
from tests.machine import posix
from tests.s14_mcp.helpers import ECHO, IMAGE, configure, fake, texts


def test_the_real_git_and_time_servers(connect, use, repository, workspace):
    agent = connect(
        git={"command": sys.executable, "args": ["-m", "mcp_server_git"]},
        time={"command": sys.executable, "args": ["-m", "mcp_server_time"]},
    )
    log, time, wrong = use(
        agent,
        call("mcp__git__git_log", repo_path=str(workspace)),
        call("mcp__time__get_current_time", timezone="Asia/Tokyo"),
        call("mcp__time__get_current_time"),
    )
    assert "Message: " in text_of(log["content"]) and "+09:00" in text_of(time["content"])
    assert wrong["is_error"] and "timezone" in wrong["content"]


HTTP = """
import sys, uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
server = MCPServer("web")
@server.tool()
def who(context: Context) -> str:
    return context.request_context.request.headers["x-token"]
uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]))
"""


def test_http_with_a_header_and_a_server_that_goes_away(connect, use, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("TOKEN", "canary")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with python(HTTP, str(port)) as server:
        try:
            eventually(listening)
            url = f"http://127.0.0.1:{port}/mcp"
            agent = connect(web={"type": "http", "url": url, "headers": {"x-token": "${TOKEN}"}})
            assert texts(use(agent, call("mcp__web__who"))) == ["canary"]
        finally:
            server.kill()
    assert use(agent, call("mcp__web__who"))[0]["is_error"]


def test_nothing_starts_until_it_is_trusted_and_a_change_asks_again(start, use, answers, workspace):
    configure(a=fake())
    assert "no tool named" in use(start(*FREE), call(ECHO))[0]["content"]
    assert not (workspace / "server.pid").exists()
    answers.append("y")
    start(*FREE)
    assert texts(use(start(*FREE), call(ECHO))) == ["echo"]
    configure(a=fake("echo", "more"))
    assert use(start(*FREE), call(ECHO))[0]["is_error"]


def test_servers_start_together_without_holding_up_the_prompt(connect, use, workspace):
    agent = connect(a=fake(PID_FILE="a", WAIT_FOR="go"), b=fake(PID_FILE="b", WAIT_FOR="go"))
    assert pid_in(workspace / "a.pid") != pid_in(workspace / "b.pid")
    (workspace / "go").touch()
    assert texts(use(agent, call(ECHO), call("mcp__b__echo"))) == ["echo", "echo"]


def test_awkward_names_are_paged_in_and_reach_the_right_tool(connect, use):
    names = ["a.b", "a_b", "a b", "x" * 70, "x" * 71, "é", "b__c"]
    agent = connect(**{"my.server": fake(*names)})
    assert texts(use(agent, *(call(tool_name("my.server", name)) for name in names))) == names


def test_names_are_valid_distinct_and_stable():
    parts = ["a", "a_", "_a", "a__b", "b", "a.b", "a_b", "", "é", "x" * 90, "x" * 91]
    names = {tool_name(server, tool) for server in parts for tool in parts}
    assert len(names) == len(parts) ** 2
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", n) and n.count("__") == 2 for n in names)
    assert tool_name("git", "git_log") == "mcp__git__git_log"
    assert tool_name("a.b", "c") == "mcp__a_b-83845f__c"


def test_a_hint_grants_nothing_and_rules_and_hooks_apply(start, use, workspace, api):
    configure(a=fake("echo", "hidden"))
    assert "approval" in use(start("--trust"), call(ECHO))[0]["content"]
    write_settings(workspace, permissions={"allow": ["mcp__a"], "deny": ["mcp__a__hidden"]})
    agent = start("--trust")
    on(agent, "PreToolUse", lambda event: Reaction(block="no" * len(event.call.args)), "mcp__a__.*")
    assert "hook blocked" in use(agent, call(ECHO, x=1))[0]["content"]
    assert not (workspace / "called").exists()
    assert texts(use(agent, call(ECHO))) == ["echo"]
    assert "hidden" not in str(api.requests[-1]["tools"]) and "anyOf" not in str(
        agent.tools[ECHO].schema()
    )


def test_variables_expand_and_the_key_is_not_passed_on(connect, use, monkeypatch, capsys):
    monkeypatch.setenv("SET", "yes")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "canary")
    agent = connect(a=fake(V="${SET} ${UNSET:-default} ${UNSET} $(touch x)"))
    results = use(agent, call(ECHO, env="V"), call(ECHO, env="ANTHROPIC_API_KEY"))
    assert texts(results) == ["yes default ${UNSET} $(touch x)", "unset"]
    assert "${UNSET}, which is not set" in capsys.readouterr().out


def test_images_and_structure_arrive_and_a_flood_is_capped(connect, use):
    rich = {"content": [IMAGE, {"type": "text", "text": ""}], "structuredContent": {"n": "é"}}
    flood = {"content": [{"type": "text", "text": "x" * 1_000_000}]}
    first, second = use(connect(a=fake()), call(ECHO, result=rich), call(ECHO, result=flood))
    assert first["content"][0]["source"]["data"] == IMAGE["data"]
    assert texts([first]) == ['{"n": "é"}']
    assert len(texts([second])[0]) < 5_000 and "1,000,000 characters" in texts([second])[0]


@pytest.mark.parametrize(
    "part, text",
    [
        (IMAGE | {"mimeType": "image/svg+xml", "data": "PHN2Zy8+"}, "Left out"),
        (IMAGE | {"data": "a" * 6_000_000}, "Left out"),
        ({"type": "audio", "mimeType": "audio/wav", "data": ""}, "audio/wav"),
        ({"type": "resource", "resource": {"uri": "a:b", "text": "inside"}}, "inside"),
        ({"type": "resource_link", "uri": "a:b"}, "a:b"),
    ],
)
def test_what_the_api_would_reject_becomes_text(part, text):
    (block,) = to_blocks({"content": [part]})
    assert text in block["text"]


@posix
def test_missing_silent_and_crashing_servers_leave_the_rest_working(
    connect, use, monkeypatch, capsys, workspace
):
    monkeypatch.setattr(idea, "CONNECT_SECONDS", 3)
    agent = connect(
        a=fake(),
        missing={"command": "no-such-program"},
        silent=fake(PID_FILE="silent", WAIT_FOR="never"),
        crash={"command": "sh", "args": ["-c", "echo bad >&2"]},
        typo={"command": "sh", "args": "-c"},
        old={"type": "sse", "url": "x"},
    )
    assert texts(use(agent, call(ECHO))) == ["echo"]
    out, err = capsys.readouterr()
    for said in (
        "no program 'no-such",
        "did not answer",
        "crash.log",
        "args must be",
        "'sse' is not",
    ):
        assert said in out
    assert "Traceback" not in out + err
    eventually(lambda: has_ended(pid_in(workspace / "silent.pid")))


@posix
def test_a_server_that_dies_is_reported(connect, use, capsys, workspace):
    agent = connect(a=fake(), b=fake(PID_FILE="b"))
    died, again, other = use(agent, call(ECHO, die=True), call(ECHO), call("mcp__b__echo"))
    assert "has stopped" in died["content"] and again["is_error"] and texts([other]) == ["echo"]
    subprocess.run(["kill", str(pid := pid_in(workspace / "b.pid"))])
    eventually(lambda: has_ended(pid))
    show_servers(agent, "")
    assert "MCP server b: not available, because it has stopped" in capsys.readouterr().out


def test_ctrl_c_ends_a_call_and_closing_ends_the_server(connect, start, api, workspace):
    agent = connect(a=fake())
    api.script(call(ECHO, sleep=60))
    in_thread(lambda: eventually((workspace / "called").exists) and agent.cancel.set())
    assert agent.run("Go.").status == "cancelled"
    start(*FREE)
    assert has_ended(pid_in(workspace / "server.pid"))


@pytest.mark.parametrize("text", ['{"mcpServers": {},}', '{"servers": {}}', '{"mcpServers": []}'])
def test_a_broken_file_is_named_and_the_agent_starts(start, capsys, text):
    write(Path(".mcp.json"), text)
    assert start().tools and ".mcp.json" in capsys.readouterr().out


@posix
def test_even_a_deaf_server_ends_after_kill_9(server, workspace):
    configure(a=fake(WAIT_FOR="never"))
    argv = [sys.executable, ROOT / "s14_mcp/code.py", "--trust", "-p", "Go."]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL) as harness:
        pid = pid_in(workspace / "server.pid")
        harness.send_signal(signal.SIGKILL)
    eventually(lambda: has_ended(pid))
