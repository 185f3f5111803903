"""Servers and settings as they are found in public projects."""

import json

import pytest

from oneloop.offline.script import call
from s04_hooks.idea import Reaction, on
from s14_mcp.details.convert import to_blocks, tool_name
from s14_mcp.details.schema import Schema
from tests.helpers import FREE, write, write_settings
from tests.s14_mcp.helpers import ECHO, IMAGE, configure, fake, texts

TEXT = {"type": "string"}


def test_an_images_type_comes_from_its_bytes():
    parts = [IMAGE | {"mimeType": "image/jpeg"}, IMAGE | {"data": ""}, IMAGE | {"data": "é"}]
    mislabelled, *broken = to_blocks({"content": parts})
    assert mislabelled["source"]["media_type"] == "image/png"
    assert ["Left out" in block["text"] for block in broken] == [True, True]


def test_keys_that_the_api_refuses_are_renamed_and_mapped_back(connect, use, api):
    inner = {"type": "object", "properties": {"a b": TEXT}}
    schema = {"type": "object", "properties": {"$filter": inner}, "required": ["$filter"]}
    agent = connect(a=fake(SCHEMA=json.dumps(schema)))
    use(agent, call(ECHO))
    shown = api.requests[-1]["tools"][-1]["input_schema"]
    [outer] = shown["required"]
    [nested] = shown["properties"][outer]["properties"]
    [sent] = texts(use(agent, call(ECHO, **{outer: {nested: "$filter"}})))
    assert json.loads(sent) == {"$filter": {"a b": "$filter"}}


@pytest.mark.parametrize("choice, required", [("anyOf", ["id"]), ("allOf", ["id", "a"])])
def test_branches_at_the_root_become_one_object(choice, required):
    first = {"properties": {"id": TEXT, "a": TEXT}, "required": ["id", "a"]}
    second = {"properties": {"id": TEXT, "b": TEXT}, "required": ["id"], "anyOf": [{"$ref": "#"}]}
    listed = {choice: [first, {"$ref": "#/$defs/second"}], "$defs": {"second": second}}
    shown = Schema(listed).schema()
    assert (list(shown["properties"]), shown["required"]) == (["id", "a", "b"], required)
    assert choice not in shown and shown["type"] == "object"


@pytest.mark.parametrize(
    "parts, structured, count",
    [
        (["hi"], {"content": "hi"}, 1),
        (["hi"], {"content": [{"type": "text", "text": "hi"}]}, 1),
        (['{"a": 1}', '{"a": 2}'], {"result": [{"a": 1}, {"a": 2}]}, 2),
        (["hi"], {"content": "hi", "next": "page 2"}, 2),
    ],
)
def test_what_a_server_says_twice_arrives_once(parts, structured, count):
    content = [{"type": "text", "text": part} for part in parts]
    assert len(to_blocks({"content": content, "structuredContent": structured})) == count


def test_a_server_gets_the_networks_variables_and_the_settings_env(
    connect, use, monkeypatch, workspace
):
    given = {"NO_PROXY": "a.invalid", "NODE_EXTRA_CA_CERTS": "ca.pem", "OTHER": "canary"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    write_settings(workspace, env={"STAGE": "test"})
    results = use(connect(a=fake()), *(call(ECHO, env=name) for name in [*given, "STAGE"]))
    assert texts(results) == ["a.invalid", "ca.pem", "unset", "test"]


def test_a_servers_instructions_reach_the_model(connect, use, api):
    use(connect(a=fake(SAYS="Search before you fetch.")), call(ECHO))
    assert "Search before you fetch." in str(api.requests[0]["system"])


def test_a_disabled_server_never_starts_and_an_unknown_key_is_named(
    connect, use, workspace, capsys
):
    write_settings(workspace, disabledMcpjsonServers=["b"])
    off = fake(PID_FILE="c") | {"disabled": True}
    agent = connect(a=fake() | {"excludeTools": ["x"]}, b=fake(PID_FILE="b"), c=off)
    assert texts(use(agent, call(ECHO))) == ["echo"]
    assert [path.name for path in workspace.glob("*.pid")] == ["server.pid"]
    assert "excludeTools" in capsys.readouterr().out


@pytest.mark.parametrize("spelling", ["mcp__gh__files_delete", "mcp__gh__files.delete"])
@pytest.mark.parametrize("guard", ["deny", "ask", "hook"])
def test_a_guard_knows_a_tool_by_its_other_spellings(start, use, workspace, spelling, guard):
    configure(gh=fake("files.delete"))
    write_settings(workspace, permissions={guard: [spelling]} if guard != "hook" else {})
    agent = start("--trust", *FREE)
    if guard == "hook":
        on(agent, "PreToolUse", lambda event: Reaction(block="no"), spelling)
    assert use(agent, call(tool_name("gh", "files.delete")))[0]["is_error"]
    assert not (workspace / "called").exists()


def test_a_child_loses_all_the_tools_of_a_disallowed_server(connect, use, api, workspace):
    fields = "description: d\ndisallowedTools: mcp__gh"
    write(workspace / ".claude/agents/mine.md", f"---\n{fields}\n---\nBe brief.")
    agent = connect(a=fake(), gh=fake(PID_FILE="gh"))
    api.script(lambda seen: str([t["name"] for t in seen.request["tools"]]), when="The task.")
    [tools] = texts(use(agent, call("delegate", prompt="The task.", agent_type="mine")))
    assert ECHO in tools and "mcp__gh" not in tools


@pytest.mark.parametrize("cursor", ["0", "2"])
def test_a_server_that_repeats_its_cursor_keeps_its_tools(connect, use, cursor):
    agent = connect(a=fake("echo", "b", "c", LAST_CURSOR=cursor))
    assert not use(agent, call(ECHO))[0].get("is_error")
    assert [name for name in agent.tools if "__" in name] == [ECHO, "mcp__a__b", "mcp__a__c"]
