"""Choosing a provider: by variable, by flag, and with `oneloop setup`."""

import io
import stat
import sys

import pexpect
import pytest

from common.runtime import config
from common.runtime.config import load_config
from common.runtime.wires.providers import PROVIDERS
from common.types import SetupError
from course import cli as oneloop
from course.main import run as run_chapter
from tests.common.wires.conftest import calls, error, says
from tests.helpers import ROOT, write
from tests.machine import WINDOWS

WELL = [says("Hello."), calls("open_box", number=7), says("A lemon."), says("Goodbye.")]


def test_a_key_in_the_shell_chooses_no_provider(monkeypatch):
    for name in PROVIDERS.keys() - {"anthropic"}:
        monkeypatch.setenv(PROVIDERS[name].key_variable, f"canary-{name}")
    assert load_config().endpoint is None
    for name in PROVIDERS.keys() - {"anthropic"}:
        found, provider = load_config(name), PROVIDERS[name]
        assert (found.endpoint.url, found.model_id) == (provider.url, provider.model)
        assert found.endpoint.key == f"canary-{name}"


def test_a_key_in_the_shell_does_not_change_a_chosen_address(monkeypatch):
    write(config.COURSE_ENV, "ONELOOP_PROVIDER=OpenAI\nOPENAI_BASE_URL=http://f.invalid/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "shell-key")
    assert (load_config().endpoint.host, load_config().endpoint.key) == ("f.invalid", "")


def test_one_providers_model_is_not_asked_of_another():
    write(config.COURSE_ENV, "ONELOOP_PROVIDER=gemini\nMODEL_ID=mine")
    assert (load_config().model_id, load_config("ollama").model_id) == ("mine", "gemma4")


@pytest.mark.parametrize(
    "host, url",
    [
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("box.invalid:9", "http://box.invalid:9/v1"),
        ("https://box.invalid/v1/", "https://box.invalid/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert load_config("ollama").endpoint.url == url


def test_a_provider_that_is_unknown_or_has_no_key_is_named(monkeypatch, build, capsys):
    monkeypatch.setenv("ONELOOP_PROVIDER", "gemnini")
    with pytest.raises(SetupError, match="the environment names. Choose one of: gemini"):
        load_config()
    assert run_chapter(build, ["--provider", "groq"]) == 2
    assert "GROQ_API_KEY" in capsys.readouterr().err


@pytest.fixture
def setup(monkeypatch, capsys):
    def setup(*lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return oneloop.run(["setup"]), capsys.readouterr().out

    return setup


def test_a_wrong_key_gets_the_cause_and_another_try(setup, serve_chat, home, build):
    server = serve_chat()
    server.replies += [error(401, "No such key"), *WELL, says("Hi.")]
    code, out = setup("nope", "openai", server.url, "canary-old", "m", "“curly”", "canary-new")
    assert code == 0 and "No such key" in out and "curly quote" in out and "canary" not in out
    assert "free" in out and "✓ Tool call" in out and "✓ Shell" in out
    assert WINDOWS or stat.S_IMODE((home / ".env").stat().st_mode) == 0o600
    assert run_chapter(build, ["-p", "Go."]) == 0
    assert (server.requests[-1]["model"], server.headers[-1]["authorization"]) == (
        "m",
        "Bearer canary-new",
    )


def test_the_rest_of_the_file_is_kept(setup, serve_chat):
    server = serve_chat()
    server.replies += WELL
    rest = '# cà phê\r\n\r\nOTHER="two\r\nlines"\r\nGROQ_API_KEY=keep\r\n'
    old = f"\ufeffMODEL_ID=old\r\n{rest}OPENAI_API_KEY=for-openai"
    config.COURSE_ENV.write_bytes(old.encode())
    assert setup("6", server.url, "", "it's #1")[0] == 0
    saved = config.COURSE_ENV.read_bytes().decode()
    assert saved.startswith(f"# MODEL_ID=old\r\n{rest}# OPENAI_API_KEY=for-openai\r\n")
    found = load_config()
    assert (found.endpoint.url, found.endpoint.key, found.model_id) == (server.url, "", "it's #1")


def test_leaving_saves_nothing(setup, serve_chat, home):
    (server := serve_chat()).replies.append(error(404, "No such model"))
    code, out = setup("ollama", server.url, "")
    assert code == 1 and "ollama pull gemma4" in out and not home.exists()


def test_a_shell_that_overrules_the_file_is_named(setup, serve_chat, monkeypatch):
    (server := serve_chat()).replies.extend(WELL)
    monkeypatch.setenv("MODEL_ID", "claude")
    assert "Your shell sets MODEL_ID" in setup("ollama", server.url, "")[1]


def test_the_key_is_not_echoed(serve_chat, monkeypatch):
    (server := serve_chat()).replies.extend(WELL)
    monkeypatch.setenv("GEMINI_BASE_URL", server.url)
    program = "from common.runtime import config; from course.cli import main; import pathlib\n"
    program += f"config.COURSE_ENV = pathlib.Path({str(config.COURSE_ENV)!r}); main()"
    child = pexpect.spawn(sys.executable, ["-c", program, "setup"], cwd=ROOT, encoding="utf-8")
    child.logfile_read = io.StringIO()
    for label, answer in ("or name", ""), ("not shown", "canary-key"), ("Model", ""):
        child.expect(label)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and "canary" not in child.logfile_read.getvalue()
    assert server.headers[0]["authorization"] == "Bearer canary-key"
