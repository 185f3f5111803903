"""Limits, overflows and keys, in each provider's own words."""

import pytest

from common.client import model
from common.services import window
from course import cli as oneloop
from course.main import run as run_chapter
from oneloop.chapters import find_chapter
from oneloop.offline.script import Failure
from tests.common.wires.conftest import DONE, Error, calls, delta, error, piece, says
from tests.helpers import FREE


def gemini(quota):
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProject-FreeTier"}]}]
    message = "You exceeded your current quota. Please retry in 36.9s."
    return Error(429, [{"error": {"code": 429, "message": message, "details": details}}])


def too_large(requested):
    said = f"Request too large on tokens per minute (TPM): Limit 8000, Requested {requested}"
    return error(413, said, code="rate_limit_exceeded")


@pytest.mark.parametrize(
    "refusal, seconds",
    [
        (gemini("PerMinute"), 36.9),
        (error(429, "Rate limit reached on tokens per minute. Please try again in 7.5s."), 7.5),
        (error(429, "Rate limit reached on tokens per minute. Please try again in 500ms."), 0.5),
        (error(429, "Rate limit exceeded: free-models-per-min.", code=429), 20),
        (Error(429, "Slow down", {"retry-after": "12"}), 12),
        ([{"error": {"code": 429, "message": "Please retry in 3s"}}], 3),
    ],
)
def test_a_limit_on_a_minute_is_waited_out(chat, connect, monkeypatch, refusal, seconds):
    waits = []
    monkeypatch.setattr(model, "count_down", lambda request, seconds: waits.append(seconds))
    chat.replies += [refusal, says("Done.")]
    assert connect().run("Go.").answer == "Done." and waits == [seconds]


def test_the_wait_is_counted_down(chat, connect, monkeypatch):
    agent, shown, slept = connect(), [], []
    waiting = agent.display.waiting
    monkeypatch.setattr(agent.display, "waiting", lambda what: shown.append(what) or waiting(what))
    monkeypatch.setattr(agent.cancel, "wait", slept.append)
    chat.replies += [error(429, "Please retry in 2.5s"), says("Done.")]
    agent.run("Go.")
    assert shown[1:] == [f"trying again in {n} s" for n in (3, 2, 1)] and sum(slept) == 2.5


@pytest.mark.parametrize(
    "refusal, told",
    [
        (gemini("PerDay"), "daily limit"),
        (error(429, "Limit reached on tokens per day (TPD). Try again in 9m38s."), "daily limit"),
        (error(429, "Rate limit exceeded: free-models-per-day.", code=429), "daily limit"),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "Add credit"),
        (error(402, "Insufficient credits", code=402), "Add credit"),
        (too_large(17_000), "waiting will not help"),
    ],
)
def test_a_lasting_limit_stops_at_once(chat, connect, refusal, told):
    chat.replies.append(refusal)
    outcome = connect(*FREE, build=find_chapter("s08").build).run("Go.")
    assert told in outcome.problem and len(chat.requests) == 1


@pytest.mark.parametrize("provider, tries", [("groq", 1), ("openai", 2)])
def test_the_last_chapter_fits_into_groqs_minute(chat, connect, provider, tries):
    def groq(request):
        requested = len(str(request)) // 3 + request["max_tokens"]
        return too_large(requested) if requested > 8_000 else says("Done.")

    chat.replies += [groq] * tries
    agent = connect("--provider", provider, *FREE, build=find_chapter("s17").build)
    assert agent.run("Go.").answer == "Done."


@pytest.mark.parametrize(
    "words, size",
    [
        (
            "Input tokens exceed the configured limit of 9000 tokens. Your messages resulted in",
            9000,
        ),
        ("Your input exceeds the context window of this model", None),
        ("This model's maximum context length is 9000 tokens. However, you requested 9999", 9000),
        ("This endpoint's maximum context length is 9000 tokens. However, you requested", 9000),
        ("The input token count (9999) exceeds the maximum number of tokens allowed (9000)", 9000),
        ("Please reduce the length of the messages or completion", None),
        ("Your request exceeded model token limit: 9000 (requested: 9999)", 9000),
        ("the request exceeds the available context size", None),
        ("tokens to keep from the initial prompt is greater than the context length", None),
        ("The input length exceeds the context length", None),
        ("context_length_exceeded", None),
    ],
)
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_overflow_in_any_words_is_compacted(
    chat, connect, server, api, monkeypatch, provider, words, size
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    if provider == "openai":
        chat.replies += [says("One."), error(400, words), says("The summary."), says("Two.")]
    else:
        api.script("One.", Failure(400, message=words), "The summary.", "Two.")
    agent = connect("--provider", provider, "--model", "m", *FREE, build=find_chapter("8").build)
    agent.run("Go.")
    assert agent.run("More.").answer == "Two." and "The summary." in str(agent.messages[0])
    assert window.size(agent) == (size or window.USUAL)


@pytest.mark.parametrize(
    "refusal",
    [
        error(401, "Incorrect API key provided: canary-gemini"),
        Error(400, [{"error": {"code": 400, "message": "API key not valid: canary-gemini"}}]),
    ],
)
def test_a_wrong_key_is_named_and_never_shown_or_saved(chat, build, capsys, home, refusal):
    chat.replies.append(refusal)
    assert run_chapter(build, ["--provider", "gemini", "-p", "Go."]) == 2
    err = capsys.readouterr().err
    assert "refused the key" in err and "GEMINI_API_KEY in the environment" in err
    assert "canary" not in err + "".join(file.read_text() for file in home.rglob("*.jsonl"))


def test_no_other_key_reaches_the_host_and_none_reaches_a_command(chat, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer canary-a\napi-key: canary-b")
    for name in "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "LM_API_TOKEN":
        monkeypatch.setenv(name, "canary-c")
    chat.replies += [calls("bash", command="env | grep canary-"), says("Done.")]
    connect("--provider", "groq").run("Go.")
    assert [v for v in chat.headers[0].values() if "canary" in v] == ["Bearer canary-groq"]
    assert chat.requests[-1]["messages"][-1]["content"] == "exit=1"


def test_a_redirect_does_not_take_the_key_along(chat, serve_chat, connect):
    other = serve_chat()
    chat.replies.append(Error(307, "", {"location": f"{other.url}/chat/completions"}))
    other.replies.append(says("Hello."))
    assert connect().run("Go.").answer == "Hello."
    assert "canary" not in str(other.headers[0])


@pytest.mark.parametrize("size, line", [(4096, "✗ Window: "), (65536, "✓ Window: 65,536")])
@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_doctor_catches_ollamas_small_window(chat, capsys, provider, size, line):
    chat.running.append({"name": "small:latest", "context_length": size})
    chat.replies += [says("Hello."), calls("open_box", number=7), says("A lemon."), says("Bye.")]
    oneloop.run(["doctor", "--provider", provider, "--model", "small"])
    out = capsys.readouterr().out
    assert line in out and "✓ Tool call" in out
    assert ("OLLAMA_CONTEXT_LENGTH" in out) == (size == 4096)


def test_a_conversation_learns_ollamas_window(chat, connect, capsys):
    chat.running.append({"name": "gemma4:latest", "context_length": 4096})
    chat.replies += [says("One."), says("Two.")]
    agent = connect("--provider", "ollama", *FREE, build=find_chapter("s08").build)
    agent.run("Go."), agent.run("More.")
    assert capsys.readouterr().out.count("OLLAMA_CONTEXT_LENGTH") == 1
    assert window.size(agent) == 4096


def test_a_call_that_is_sent_twice_runs_once(chat, connect, workspace):
    once = {"name": "bash", "arguments": '{"command": "echo a >> log"}', "id": "call_1"}
    twice = [piece(**once, index=0), piece(**once, index=1), delta("tool_calls"), DONE]
    chat.replies += [twice, says("Done.")]
    assert connect().run("Go.").answer == "Done." and (workspace / "log").read_text() == "a\n"
