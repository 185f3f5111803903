"""Finishing real work: leaving the sandbox, a dev server, and the answers to a question."""

import os
import socket
import sys

import pytest

from common.services.permissions.settings import PLAN, Settings
from common.start.prompts import respond
from oneloop.offline.script import call
from s11_background.code import build as s11
from tests.helpers import bash, commit, eventually, write, write_settings

ESCAPE = "touch ../canary"


@pytest.fixture
def boxed(shell, start, workspace):
    return lambda *flags, **more: start("--sandbox", "on", "--workspace", ".", *flags, **more)


@pytest.fixture(autouse=True)
def in_the_new_workspace(request, monkeypatch, workspace):
    if "shell" in request.fixturenames:
        request.getfixturevalue("shell")
        monkeypatch.chdir(workspace)


@pytest.mark.parametrize("asks, answer", [(True, "y"), (False, "o")])
def test_one_yes_lets_one_command_out_and_says_so(boxed, use, answers, capsys, asks, answer):
    agent, answers[:] = boxed(), [answer, "y"]
    command = "git config user.name Lan"
    first, second = use(agent, bash(command, outside_sandbox=asks), bash(command))
    assert first["content"].startswith("exit=0") and "may be the cause" in second["content"]
    assert ("OUTSIDE the sandbox" in capsys.readouterr().out) == asks


@pytest.mark.parametrize("flags", [[], ["--permission-mode", "bypassPermissions"]])
def test_no_rule_mode_or_word_of_the_model_lets_one_out(boxed, use, workspace, tmp_path, flags):
    auto = {"autoAllowBashIfSandboxed": True}
    write_settings(workspace, permissions={"allow": ["Bash"]}, sandbox=auto)
    [result] = use(boxed("--trust", *flags), bash(ESCAPE, outside_sandbox=True))
    assert "approval" in result["content"] and not (tmp_path / "canary").exists()


def test_a_setting_can_forbid_leaving(boxed, use, workspace, tmp_path, answers):
    write_settings(workspace, sandbox={"allowUnsandboxedCommands": False})
    agent, answers[:] = boxed(), ["o", "y"]
    use(agent, bash(ESCAPE, outside_sandbox=True))
    assert "outside_sandbox" not in str(agent.conversation.tools)
    assert not (tmp_path / "canary").exists()


def test_an_excluded_command_leaves_once_trusted_and_alone(boxed, use, workspace, tmp_path):
    write_settings(workspace, sandbox={"excludedCommands": ["touch"]})
    bypass = "--permission-mode", "bypassPermissions"
    use(boxed(*bypass), bash(ESCAPE))
    use(boxed("--trust", *bypass), bash(f"{ESCAPE}; mkdir x"), bash("touch $(touch ../canary)"))
    assert not (tmp_path / "canary").exists()
    use(boxed("--trust", *bypass), bash(f"{ESCAPE} 2>&1 | tail"))
    assert (tmp_path / "canary").exists()


def test_trusting_the_sandbox_spares_the_questions_but_not_the_rules(boxed, use, workspace):
    rules = {"deny": ["Bash(rm *)"], "ask": ["Bash(mv *)"]}
    write_settings(workspace, permissions=rules, sandbox={"autoAllowBashIfSandboxed": True})
    commands = [bash(c) for c in ("echo $(pwd) > new", "rm new", "mv new old", "echo > .envrc")]

    def refused(agent):
        return [bool(result.get("is_error")) for result in use(agent, *commands)]

    assert refused(boxed("--trust")) == [False, True, True, True]
    for flags in [], ["--trust", "--sandbox", "off"], ["--trust", "--permission-mode", "plan"]:
        assert all(refused(boxed(*flags)))


def test_a_dev_server_and_its_page_take_one_question(boxed, use, answers):
    with socket.create_server(("127.0.0.1", 0)) as ours:  # The same port is free in the sandbox.
        port = ours.getsockname()[1]
        agent, answers[:] = boxed(build=s11), ["y"]
        python = os.path.realpath(sys.executable)  # The venv may be in /tmp, which is hidden.
        use(agent, call("job_start", command=f"{python} -m http.server {port}"))
        fetch = bash(f"curl -s http://localhost:{port}/notes.txt")
        assert eventually(lambda: "till" in use(agent, fetch)[0]["content"])
        assert use(agent, bash(f"curl -so page localhost:{port}"))[0]["is_error"]


def test_a_denied_file_does_not_make_looking_ask_where_it_cannot_be_printed(boxed, use, workspace):
    write(workspace / ".env", "canary")
    write_settings(workspace, permissions={"deny": ["Read(./.env)"]})
    commands = bash("grep -r till ."), bash("git diff")
    results = use(boxed(), *commands)
    assert not any(r.get("is_error") or "canary" in r["content"] for r in results)
    (workspace / ".git/config").write_text("[user]\nname=T\nemail=t@t.invalid")
    commit(workspace, "old/.env", "tracked")
    assert [bool(r.get("is_error")) for r in use(boxed(), *commands)] == [False, True]


@pytest.mark.parametrize(
    "said, runs",
    [
        *(([yes], True) for yes in ("ok", "Yes please!", "có", "co\u0301 ạ", "sure, go ahead")),
        *(([no], False) for no in ("không", "yesterday's is fine", "copy it", "")),
        (["yes, but keep a copy", "no, keep a copy"], False),
        (["ok then", "y"], True),
    ],
)
def test_a_yes_is_a_yes_and_a_doubtful_one_is_asked_again(
    agent, use, answers, workspace, said, runs
):
    answers += said
    use(agent, call("write_file", path="new", content=""))
    assert (workspace / "new").exists() == runs


@pytest.mark.parametrize(
    "command, rule",
    [
        ("pytest tests/a.py", "Bash(pytest *)"),
        ("cd . && python3 -m unittest -q 2>&1", "Bash(python3 -m unittest *)"),
        ("npm run test -- a", "Bash(npm run test *)"),
        ("git add a", "Bash(git add *)"),
        (".venv/bin/pytest -q tests/test_a.py", "Bash(.venv/bin/pytest *)"),
        ("venv/bin/python -m ruff format", "Bash(venv/bin/python -m ruff *)"),
        ("./.venv/bin/python -c 1", None),
        ("python3 -c 1", None),
        ("rm a", None),
    ],
)
def test_the_prefix_is_offered_too(agent, use, answers, capsys, monkeypatch, command, rule):
    monkeypatch.setattr(agent, "start_command", None)  # so that nothing runs
    answers.append("p" if rule else "n")
    use(agent, bash(command))
    assert ("[p]refix" in capsys.readouterr().out) == bool(rule)
    assert [rule.text for rule in agent.shared(Settings).rules] == [rule] * bool(rule)


def test_the_mode_changes_and_the_model_is_told(agent, use, api):
    edit = call("write_file", path="new", content="")
    respond(agent, "/mode next")
    assert not use(agent, edit)[0].get("is_error") and "plan" not in str(api.requests[-1])
    respond(agent, "/mode PLAN")
    assert use(agent, edit)[0]["is_error"] and str(api.requests[-1]).count(PLAN) == 1
    respond(agent, "/mode next")
    assert "approval" in use(agent, edit)[0]["content"] and "ended plan" in str(api.requests[-1])
    assert "The modes are" in respond(agent, "/mode fast").problem


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_the_settings_env_reaches_commands_once_trusted(boxed, use, workspace, sandbox):
    write_settings(workspace, env={"SHOP": "mở", "ANTHROPIC_AUTH_TOKEN": "canary"})
    flags = "--permission-mode", "bypassPermissions", "--sandbox", sandbox
    show = bash("echo $SHOP$ANTHROPIC_AUTH_TOKEN")
    assert use(boxed(*flags), show)[0]["content"] == "exit=0"
    assert use(boxed(*flags, "--trust"), show)[0]["content"].endswith("\nmở")
