import shutil

import pytest

from common.runtime import config
from common.runtime.config import load_config
from common.start import launch
from common.types import SetupError
from course.main import run as run_chapter
from tests.helpers import ROOT


def test_an_unedited_example_sets_nothing():
    shutil.copy(ROOT / ".env.example", config.COURSE_ENV)
    assert (load_config().endpoint, load_config().model_id) == (None, "claude-sonnet-5-6")


@pytest.mark.parametrize(
    "saved",
    [
        b"ANTHROPIC_API_KEY=canary",
        b"\xef\xbb\xbfANTHROPIC_API_KEY=canary\r\n",
        b'# cl\xc3\xa9\r\nANTHROPIC_API_KEY="canary"\r\n',
        b"export ANTHROPIC_API_KEY = 'canary'  # mine\n",
        b"ANTHROPIC_API_KEY=\nANTHROPIC_AUTH_TOKEN=canary\n",
    ],
)
def test_the_key_in_env_file_beats_an_empty_one_in_the_shell(
    monkeypatch, api, build, capsys, saved
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    config.COURSE_ENV.write_bytes(saved)
    keys = []
    monkeypatch.setattr(launch, "MessagesWire", lambda to: keys.append(to.key) or api.model().wire)
    api.script("Hello.")
    assert run_chapter(build, ["-p", "Go."]) == 0
    assert keys == ["canary"] and f"from {config.COURSE_ENV}" in capsys.readouterr().err


def test_a_key_never_goes_to_a_host_from_another_source(monkeypatch):
    config.COURSE_ENV.write_text("ANTHROPIC_API_KEY=file-key\nANTHROPIC_BASE_URL=http://f.invalid")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://shell.invalid")
    assert (load_config().endpoint.host, load_config().endpoint.key) == ("shell.invalid", "")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "shell-key")
    endpoint = load_config().endpoint
    assert (endpoint.host, endpoint.key) == ("api.anthropic.com", "shell-key")


def test_the_home_env_file_is_read_and_the_workspaces_is_not(home, workspace):
    (workspace / ".env").write_text("ANTHROPIC_API_KEY=workspace")
    assert load_config().endpoint is None
    home.mkdir()
    (home / ".env").write_text("ANTHROPIC_API_KEY=home")
    assert load_config().endpoint.key == "home"


def test_a_flag_beats_the_environment_which_beats_the_file(start, monkeypatch):
    config.COURSE_ENV.write_text("MODEL_ID=file")
    assert start().model_id == "file"
    monkeypatch.setenv("MODEL_ID", "shell")
    assert start().model_id == "shell"
    assert start("--model", "flag").model_id == "flag"


@pytest.mark.parametrize(
    "saved, complaint",
    [
        ("ANTHROPIC_API_KEY=canary".encode("utf-16"), "Save it again as UTF-8"),
        (b'MODEL_ID=m\n\n\nANTHROPIC_API_KEY="canary\n', "line 4"),
        (b"sk-canary\n", "NAME=value"),
        ("ANTHROPIC_API_KEY=“canary”".encode(), "curly quote"),
        (b"ANTHROPIC_BASE_URL=localhost:8080", "not a URL"),
        (b"ANTHROPIC_BASE_URL=http://localhost:PORT", "not a URL"),
    ],
)
def test_a_bad_env_file_is_named_without_showing_the_key(saved, complaint):
    config.COURSE_ENV.write_bytes(saved)
    with pytest.raises(SetupError, match=complaint) as error:
        load_config()
    assert str(config.COURSE_ENV) in str(error.value) and "canary" not in str(error.value)
