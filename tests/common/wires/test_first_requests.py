"""What the providers' documents, and their users, say can go wrong on the first day."""

import pytest

from common.formats.usage import Usage
from common.runtime.wires.plain_schema import ANY_VALUE, plain
from common.tools import tool
from course import cli
from oneloop.offline.script import Failure, call
from tests.common.wires.conftest import DONE, calls, delta, error, says

NO_WORKSPACE = Failure(400, "invalid_request_error", "anthropic-workspace-id is required")
NO_REASONING = error(400, "Function tools with reasoning_effort are not supported")


def test_a_key_with_no_workspace_gets_a_cure_that_works(server, api, capsys, monkeypatch):
    api.script(NO_WORKSPACE, "Hello.")
    assert cli.run(["run", "s01", "-p", "Hi"]) == 2
    assert "ANTHROPIC_WORKSPACE_ID" in capsys.readouterr().err
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    assert cli.run(["run", "s01", "-p", "Hi"]) == 0
    assert [h.get("anthropic-workspace-id") for h in server.headers] == [None, "wrkspc_1"]


def test_setup_asks_for_the_workspace_when_it_is_needed(server, api, home, monkeypatch):
    api.script(NO_WORKSPACE, "Hello.", call("open_box", number=7), "A lemon.", "Goodbye.")
    typed = iter(["anthropic", server.url, "canary-key", "", "wrkspc_1"])
    monkeypatch.setattr("builtins.input", lambda label: next(typed))
    assert cli.run(["setup"]) == 0
    assert "ANTHROPIC_WORKSPACE_ID=wrkspc_1" in (home / ".env").read_text()


def test_reasoning_is_switched_off_aloud_and_for_one_model(chat, connect, capsys):
    chat.replies += [NO_REASONING, says("One."), says("Two."), says("Three.")]
    agent = connect()
    agent.run("Go."), agent.run("More.")
    agent.model_id = "another"
    agent.run("Again.")
    assert "".join(capsys.readouterr()).count("without reasoning") == 1
    assert "reasoning_effort" not in chat.requests[-1]


def test_a_model_that_needs_the_responses_api_names_one_that_does_not(chat, connect):
    chat.replies += [NO_REASONING, error(400, "'reasoning_effort' does not support 'none'")]
    assert "such as gpt-6-sol" in connect("--model", "gpt-6-astra").run("Go.").problem


@pytest.mark.parametrize(
    "refusal, told",
    [
        ([{"error": {"code": "tool_use_failed", "message": "no command"}}], "no command"),
        (error(400, "no command", code="tool_use_failed"), "no command"),
        ([delta("function_call_filter: MALFORMED_FUNCTION_CALL"), DONE], "malformed"),
    ],
)
def test_the_model_is_told_of_a_call_that_the_server_refused(chat, connect, refusal, told):
    chat.replies += [refusal, calls("bash", command="true"), says("Done.")]
    assert connect().run("Go.").answer == "Done."
    assert told in chat.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "schema, expected",
    [
        ({"type": ["string", "null"]}, {"type": "string", "nullable": True}),
        ({"type": ["string", "integer"]}, {"anyOf": [{"type": "string"}, {"type": "integer"}]}),
        ({"type": "array"}, {"type": "array", "items": ANY_VALUE}),
        ({"const": "a"}, {"type": "string", "enum": ["a"]}),
        ({"enum": [1, 2]}, {"type": "integer", "description": "One of: [1, 2]."}),
        (
            {"oneOf": [{"type": "boolean"}, {"type": "null"}], "description": "Why."},
            {"type": "boolean", "nullable": True, "description": "Why."},
        ),
        (
            {"allOf": [{"properties": {"a": True}, "required": ["a"]}, {"properties": {"b": {}}}]},
            {"type": "object", "properties": {"a": ANY_VALUE, "b": ANY_VALUE}, "required": ["a"]},
        ),
    ],
)
def test_a_plain_schema_keeps_the_meaning(schema, expected):
    assert plain(schema) == expected


def test_gemini_gets_no_schema_for_a_tool_with_no_arguments(chat, connect):
    @tool
    def ping() -> str:
        return "pong"

    agent = connect("--provider", "gemini")
    agent.add_tools(ping)
    chat.replies += [error(400, "Invalid Auth key.")]
    assert "Set a valid GEMINI_API_KEY" in agent.run("Go.").problem
    assert "parameters" not in chat.requests[0]["tools"][-1]["function"]


def test_deepseek_has_room_to_think(chat, connect):
    chat.replies += [says("Done.")]
    connect("--provider", "deepseek").run("Go.")
    assert chat.requests[0]["max_tokens"] == 64_000


def test_the_limit_is_lowered_where_it_counts_against_the_window(chat, connect):
    def vllm(request):
        asked = f"you requested {request['max_tokens']} output tokens"
        return error(400, f"This model's maximum context length is 8192 tokens. However, {asked}")

    chat.replies += [vllm, says("One."), vllm]
    agent = connect()
    assert agent.run("Go.").answer == "One." and agent.run("More.").status == "overflow"
    assert [request["max_tokens"] for request in chat.requests] == [8000, 2048, 2048]


@pytest.mark.parametrize(
    "words",
    [
        "Context size has been exceeded.",
        "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)",
        "the prompt is longer than the context length",
    ],
)
@pytest.mark.parametrize("streamed", [True, False])
def test_local_servers_overflow_in_their_own_words(chat, connect, words, streamed):
    chat.replies += [[{"error": {"message": words}}] if streamed else error(400, words)]
    assert connect().run("Go.").status == "overflow"


def test_usage_does_not_prove_that_a_stream_is_whole(chat, connect):
    chat.replies += [[delta(content="Half") | {"usage": {"prompt_tokens": 9}}], says("Whole.")]
    assert connect().run("Go.").answer == "Whole."


@pytest.mark.parametrize(
    "model, dollars", [("claude-opus-5-5", 0.2), ("claude-fable-5-1", 0.25), ("claude-opus-5", 0.5)]
)
def test_each_model_has_its_own_price_for_the_cache(model, dollars):
    assert Usage.of(model, {"cache_read_input_tokens": 1_000_000}).cost == dollars
