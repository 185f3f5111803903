"""The OpenAI-compatible wire, and each way in which its servers are known to differ."""

import json
import subprocess
import sys
from dataclasses import replace
from threading import Event

import httpx2
import pytest

from common.client.model import Model
from common.runtime.wires.chat import ChatWire
from common.runtime.wires.providers import PROVIDERS, Endpoint
from common.tools import tool
from course.trace import write_trace
from oneloop.chapters import find_chapter
from tests.common.wires.conftest import DONE, Error, calls, delta, error, piece, says
from tests.helpers import FREE, ROOT, blocks

A, B = '{"command": "echo a"}', '{"command": "echo b"}'
SIGNED = {"google": {"thought_signature": "opaque"}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}}


def sent(chat, role):
    return [message for message in chat.requests[-1]["messages"] if message["role"] == role]


def results(chat):
    return [message["content"].splitlines()[-1] for message in sent(chat, "tool")]


def test_a_turn_streams_calls_a_tool_and_answers(chat, connect, capsys):
    first = [": keep-alive\n\n", delta(content="Để "), delta(content="xem\u2028đã.")]
    chat.replies += [first + calls("bash", command="echo hi"), says("Done.")]
    assert connect().run("Go.").answer == "Done."
    assert "Để xem" in capsys.readouterr().out and results(chat) == ["hi"]
    assert sent(chat, "assistant")[0]["content"] == "Để xem\u2028đã."
    assert chat.requests[0]["stream_options"] == {"include_usage": True}
    assert chat.requests[0]["tools"][0]["function"]["parameters"]["required"] == ["command"]


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param(
            [
                piece("bash", "", index=0, id="a"),
                piece("bash", B[:5], index=1, id="b"),
                piece(None, A, index=0),
                piece(None, B[5:], index=1),
            ],
            id="interleaved",
        ),
        pytest.param(
            [piece("bash", A[:5], id="a"), piece(None, A[5:]), piece("bash", B, id="b")],
            id="no index",
        ),
        pytest.param(
            [piece("bash", A[:5], id=""), piece(None, A[5:], id=""), piece("bash", B, id="")],
            id="no index and no id",
        ),
        pytest.param(
            [piece("bash", A, index=0, id="a"), piece("bash", B[:5], index=0, id="b")]
            + [piece(None, B[5:], index=0)],
            id="every index 0",
        ),
        pytest.param([piece("bash", A, index=0), piece("bash", B, index=0)], id="0 and no id"),
        pytest.param(
            [piece("bash", A, index=0, id="a"), piece("bash", B, index=1, id="a")], id="one id"
        ),
        pytest.param([piece("bash", A, id="a"), piece("bash", B, id="a")], id="one id, no index"),
        pytest.param(
            [piece("bash", part, index=0, id="a") for part in (A[:5], A[5:], "")]
            + [piece("bash", B, index=1, id="functions.bash:" + "1" * 40)],
            id="the name in each piece, and a long id",
        ),
        pytest.param(
            [piece("bash", json.loads(A), index=0, id="a"), piece("bash", B, index=1, id="b")],
            id="an object",
        ),
    ],
)
@pytest.mark.parametrize("finish", ["stop", None])
def test_two_calls_are_told_apart(chat, connect, pieces, finish):
    chat.replies += [[*pieces, delta(finish), DONE], says("Done.")]
    assert connect().run("Go.").answer == "Done."
    assert results(chat) == ["a", "b"]


def test_an_id_from_an_earlier_reply_is_replaced(chat, connect):
    chat.replies += [calls("bash", command="echo a"), calls("bash", command="echo b"), says("Hm")]
    connect().run("Go.")
    assert results(chat) == ["a", "b"]


@pytest.mark.parametrize(
    "arguments, told",
    [('{"command": "touch canary', "JSON object"), ("[1]", "JSON object"), ("", "Field required")],
)
def test_broken_arguments_get_an_error_and_are_not_replayed(
    chat, connect, workspace, arguments, told
):
    chat.replies += [[piece("bash", arguments, index=0, id="a"), delta("stop"), DONE], says("Oh")]
    connect().run("Go.")
    assert results(chat)[0].startswith("ERROR") and told in results(chat)[0]
    assert sent(chat, "assistant")[0]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert not list(workspace.iterdir())


def test_a_call_that_was_cut_off_is_not_run(chat, connect, workspace):
    cut = [piece("bash", '{"command": "touch canary"}', index=0, id="a"), delta("length"), DONE]
    thought = [delta(reasoning="Hm"), delta("length"), DONE]
    chat.replies += [cut, thought, says("Done.")]
    assert connect().run("Go.").answer == "Done."
    assert "cut off" in results(chat)[0] and not list(workspace.iterdir())
    assert len(sent(chat, "assistant")) == 1  # The one with neither text nor calls is left out.


@pytest.mark.parametrize(
    "reply, status",
    [
        ([delta(content="Hi"), delta("end"), DONE], "finished"),
        ([delta(content="Hi"), DONE], "finished"),
        ([delta(content="Hi"), delta("stop")], "finished"),
        (Error(200, {"choices": [{"message": {"content": "Hi"}}]}), "finished"),
        ([delta(content="Hi"), delta("content_filter"), DONE], "refused"),
        ([delta(reasoning="Hm"), delta("stop"), DONE], "empty"),
        (Error(200, "", {"content-type": "text/html"}), "misconfigured"),
    ],
)
def test_each_ending(chat, connect, reply, status):
    chat.replies.append(reply)
    assert connect().run("Go.").status == status


@pytest.mark.parametrize(
    "broken",
    [
        [piece("bash", '{"command": "touch canary"}', index=0, id="a")],
        [delta(content="Ha"), {"error": {"message": "Oops", "metadata": {"raw": "upstream"}}}],
        [delta(content="Ha"), {"error": {"message": "Oops", "code": 502}}],
        [delta(content="Ha"), delta("error"), DONE],
        ["data: {not json\n\n"],
        error(503, "Busy"),
    ],
)
def test_a_broken_stream_is_retried(chat, connect, workspace, capsys, broken):
    chat.replies += [broken, says("Whole.")]
    assert connect().run("Go.").answer == "Whole."
    out = capsys.readouterr().out
    assert "Retry 1" in out and ("upstream" in out) == ("upstream" in str(broken))
    assert not list(workspace.iterdir())


def test_ctrl_c_does_not_wait_for_the_server(chat, connect):
    agent, released = connect(), Event()
    chat.replies.append(lambda request: (agent.cancel.set(), released.wait(60), says("Late"))[2])
    assert agent.run("Go.").status == "cancelled"
    released.set()


@pytest.mark.parametrize(
    "chunk, expected",
    [
        ({"prompt_tokens_details": {"cached_tokens": 60}}, (40, 0, 60, 7)),
        ({"prompt_tokens_details": {"cached_tokens": 6, "cache_write_tokens": 4}}, (90, 4, 6, 7)),
        ({"prompt_cache_hit_tokens": 60, "prompt_cache_miss_tokens": 40}, (40, 0, 60, 7)),
        ({"total_tokens": 130, "prompt_tokens_details": None}, (100, 0, 0, 30)),
    ],
)
@pytest.mark.parametrize("in_choice", [False, True])
def test_usage_is_counted_once(chat, connect, chunk, expected, in_choice):
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 7} | chunk}
    last = {"choices": [usage]} if in_choice else {"choices": [], **usage}
    chat.replies.append([delta(content="Hi"), delta("stop"), last, DONE])
    (agent := connect()).run("Go.")
    assert tuple(agent.model.usage.tokens().values()) == expected


def test_usage_that_never_comes_is_estimated(chat, connect):
    chat.replies.append(says("Hi"))
    (agent := connect()).run("word " * 4_000)
    assert 5_000 < agent.conversation.context_tokens < 6_000


@pytest.mark.parametrize(
    "deltas, returned",
    [
        ([{"reasoning_content": "a"}, {"reasoning_content": "b"}], {"reasoning_content": "ab"}),
        ([{"reasoning_content": ""}], {"reasoning_content": ""}),
        ([{"reasoning": "a"}], {"reasoning": "a"}),
        ([{"reasoning_content": "a", "reasoning": "a"}], {"reasoning_content": "a"}),
        (
            [
                {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "a"}]},
                {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "b"}]},
                {"reasoning_details": [{"type": "reasoning.encrypted", "id": "x", "data": "y"}]},
            ],
            {
                "reasoning_details": [
                    {"type": "reasoning.text", "index": 0, "text": "ab"},
                    {"type": "reasoning.encrypted", "id": "x", "data": "y"},
                ]
            },
        ),
    ],
)
def test_reasoning_goes_back_as_it_came_even_after_a_restart(chat, connect, deltas, returned):
    chat.replies += [[delta(**fields) for fields in deltas] + says("One."), says("Two.")]
    assert connect().run("Go.").answer == "One."
    connect("--continue").run("More.")
    assert sent(chat, "assistant") == [{"role": "assistant", "content": "One.", **returned}]


@pytest.mark.parametrize("alone", ["with it", "after", "before"])
def test_a_signature_goes_back_on_its_own_call(chat, connect, alone):
    signature, first = piece(extra_content=SIGNED), piece("bash", A, id="a")
    pieces = {"after": [first, signature], "before": [signature, first]}
    opening = pieces.get(alone, [piece("bash", A, id="a", extra_content=SIGNED)])
    chat.replies += [[*opening, piece("bash", B, id="b"), delta("stop"), DONE], says("Done.")]
    connect("--provider", "gemini").run("Go.")
    [reply] = sent(chat, "assistant")
    assert [call.get("extra_content") for call in reply["tool_calls"]] == [SIGNED, None]


def test_what_one_server_needs_back_reaches_no_other(
    chat, serve_chat, connect, monkeypatch, server, api
):
    first = [delta(reasoning_content="private"), piece("bash", A, id="a", extra_content=SIGNED)]
    chat.replies += [[*first, delta("stop"), DONE], says("One.")]
    connect().run("Go.")

    other = serve_chat()
    monkeypatch.setenv("GEMINI_BASE_URL", other.url)
    monkeypatch.setenv("DEEPSEEK_BASE_URL", other.url)
    other.replies += [says("Two."), says("Three."), says("Five.")]
    connect("--continue", "--provider", "gemini").run("More.")
    assert "skip_thought_signature_validator" in str(sent(other, "assistant")[0]["tool_calls"])
    connect("--continue", "--provider", "deepseek").run("More.")
    assert [message["reasoning_content"] for message in sent(other, "assistant")] == [""] * 3

    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    api.script([{"type": "thinking", "thinking": "Claude's own"}, "Four."])
    assert connect("--continue", "--provider", "anthropic").run("More.").answer == "Four."
    connect("--continue", "--provider", "gemini").run("More.")
    everything = str([other.requests, list(api.requests)])
    assert not any(secret in everything for secret in ("private", "opaque", "Claude's own"))


@pytest.fixture
def camera(connect):
    @tool
    def photo() -> list:
        """Take a photo."""
        return [{"type": "text", "text": "A cat."}, IMAGE]

    agent = connect()
    agent.add_tools(photo)
    return agent


def test_images_follow_all_the_results(chat, camera):
    both = [piece("photo", "{}", index=0, id="a"), piece("bash", B, index=1, id="b")]
    chat.replies += [[*both, DONE], says("A cat.")]
    camera.run("Look.")
    *_, first, second, images = chat.requests[-1]["messages"]
    assert (first["content"], second["role"]) == ("A cat.\n[An image follows.]", "tool")
    url = {"url": "data:image/png;base64,QUJD"}
    assert images == {"role": "user", "content": [{"type": "image_url", "image_url": url}]}


@pytest.mark.parametrize(
    "complaint",
    [
        error(404, "No endpoints found that support image input"),
        error(400, "messages[3]: unknown variant `image_url`, expected `text`"),
        error(400, "messages[3].content must be a string"),
    ],
)
def test_a_model_that_reads_no_images_is_told_so(chat, camera, complaint):
    chat.replies += [calls("photo"), complaint, says("I cannot see it.")]
    assert camera.run("Look.").status == "finished"
    assert "QUJD" not in str(chat.requests[-1]) and "cannot read" in results(chat)[0]


@pytest.mark.parametrize(
    "complaint, mended",
    [
        (
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat",
            lambda r: r.get("reasoning_effort") == "none",
        ),
        (
            "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'",
            lambda r: "max_completion_tokens" in r,
        ),
        (
            "The reasoning_content in the thinking mode must be passed back to the API",
            lambda r: r["messages"][2].get("reasoning_content") == "",
        ),
        ("property 'reasoning' is unsupported", lambda r: "reasoning" not in r["messages"][2]),
        ("Function call is missing a thought_signature", lambda r: "skip_thought" in str(r)),
        (
            "Unknown name \"additionalProperties\" at 'tools[0].function_declarations[0]'",
            lambda r: "additionalProperties" not in str(r["tools"]),
        ),
        ('Unknown name "stream_options"', lambda r: "stream_options" not in r),
    ],
)
def test_a_known_complaint_is_mended_once_and_for_all(chat, connect, complaint, mended):
    refusal = Error(400, [{"error": {"message": complaint}}])
    first = [delta(reasoning="Hm"), *calls("bash", command="true")]
    chat.replies += [first, refusal, says("One."), says("Two."), refusal]
    agent = connect()
    assert (agent.run("Go.").answer, agent.run("More.").answer) == ("One.", "Two.")
    assert [mended(request) for request in chat.requests[1:]] == [False, True, True]
    cause = "Responses API" if "reasoning_effort" in complaint else "rejected the request (400)"
    assert cause in agent.run("Again.").problem


def test_only_openais_own_address_gets_the_other_name_for_the_limit(agent):
    def handle(request):
        seen.append(set(json.loads(request.content)))
        return httpx2.Response(200, json={"choices": [{"message": {"content": "Hi"}}]})

    seen = []
    for provider in PROVIDERS.values():
        if not provider.speaks_messages and provider.name != "ollama":
            endpoint = Endpoint(provider.url, "canary", "the test", provider)
            agent.model = Model(
                ChatWire(endpoint, httpx2.MockTransport(handle))
            )  # Nothing is sent.
            assert agent.run("Go.").answer == "Hi"
            assert ("max_completion_tokens" in seen[-1]) == (provider.name == "openai")
            assert ("max_tokens" in seen[-1]) != (provider.name == "openai")


def test_gemini_gets_plain_schemas_and_names(chat, connect):
    agent = connect("--provider", "gemini", *FREE, build=find_chapter("s05").build)
    agent.add_tools(replace(agent.tools["bash"], name="2nd-shell"))
    chat.replies += [calls("_2nd-shell", command="echo a"), says("Done.")]
    agent.run("Go.")
    tools = {t["function"]["name"]: t["function"] for t in chat.requests[0]["tools"]}
    item = tools["todo_write"]["parameters"]["properties"]["todos"]["items"]
    assert "pending" in item["properties"]["status"]["enum"] and "$" not in str(tools)
    assert results(chat) == ["a"]


@pytest.mark.parametrize("model, marks", [("anthropic/claude-sonnet-5.6", 1), ("other", 0)])
def test_only_claude_through_openrouter_is_asked_to_cache(chat, connect, model, marks):
    chat.replies += [calls("bash", command="true"), says("Done.")]
    connect("--provider", "openrouter", "--model", model).run("Go.")
    assert [str(request).count("cache_control") for request in chat.requests] == [marks] * 2


def test_a_child_a_summary_and_the_trace(chat, connect, workspace):
    agent = connect(*FREE, build=find_chapter("s17").build)
    chat.replies += [
        [delta(reasoning="Ask a child."), *calls("delegate", prompt="Look.")],
        says("The child's answer."),
        error(400, "This model's maximum context length is 9000 tokens."),
        says("The summary."),
        says("Done."),
    ]
    assert agent.run("Go.").answer == "Done."
    assert "tools" not in chat.requests[3] and not blocks(agent.messages, "tool_use")
    [prompt] = sent(chat, "user")
    assert "The summary." in prompt["content"] and "The child's answer." in prompt["content"]
    page = write_trace(None, workspace / "trace.html").read_text()
    assert "Ask a child." in page and "general-1" in page


@pytest.mark.parametrize("provider, loaded", [("openai", "openai"), ("anthropic", "anthropic")])
def test_only_the_chosen_sdk_is_imported(chat, provider, loaded):
    probe = (
        "import sys; from oneloop import open_agent\n"
        f"with open_agent('s01', flags=['--provider', {provider!r}]) as agent:\n"
        "    agent.model.connect()\n"
        "print(*{'openai', 'anthropic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT).split() == [
        loaded.encode()
    ]
