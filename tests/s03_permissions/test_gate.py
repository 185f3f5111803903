"""The gate at work: questions, trust and the log."""

import json
from dataclasses import replace

import pytest

from common.services.permissions.settings import Settings
from course.main import run as run_chapter
from oneloop.offline.script import call
from s03_permissions.code import build as s03
from tests.helpers import bash, write_settings
from tests.machine import WINDOWS

TOUCH = bash("touch canary")


@pytest.mark.parametrize(
    "answer, told",
    [
        ("n", "the user said no."),
        ("", "the user said no."),
        ("No, use make", "the user said no: use make"),
        ("not that file", "the user said no: not that file"),
        ("yes but later", "the user said no: yes but later"),
    ],
)
def test_a_no_reaches_the_model_with_its_reason(agent, use, answers, workspace, answer, told):
    answers.append(answer)
    [result] = use(agent, TOUCH)
    assert result["is_error"] and result["content"].endswith(told)
    assert not (workspace / "canary").exists()


def test_yes_is_for_once_and_always_lasts(start, use, answers, workspace):
    agent = start()
    answers += ["y", "a"]
    use(agent, TOUCH, TOUCH, TOUCH)
    results = use(start(), TOUCH, bash("touch other"))
    assert [result.get("is_error") for result in results] == [None, True]
    assert [path.name for path in workspace.iterdir()] == ["canary"]


def test_always_for_a_file_covers_that_file_alone(agent, use, answers):
    answers.append("a")
    paths = [name := "[a].txt" if WINDOWS else "[a]*.txt", name, "a.txt", f"sub/{name}"]
    results = use(agent, *(call("write_file", path=path, content="") for path in paths))
    assert [result.get("is_error") for result in results] == [None, None, True, True]


@pytest.mark.parametrize("command", ["echo a > x", "touch '*'", "touch .mcp.json"])
def test_always_is_not_offered_where_no_narrow_rule_fits(agent, use, answers, capsys, command):
    answers.append("a")
    use(agent, bash(command))
    assert "[a]lways" not in capsys.readouterr().out and agent.shared(Settings).rules == []


def test_the_question_shows_a_whole_command_as_text(agent, use, answers, capsys):
    answers.append("n")
    use(agent, bash(f"echo {'a' * 500}\ntouch x #\r\x1b[2Kecho safe"))
    assert r"│ touch x #\r\x1b[2Kecho safe" in capsys.readouterr().out


def test_the_question_shows_an_edit_as_a_diff(agent, use, answers, workspace, capsys):
    (workspace / "f").write_bytes(b"one\r\ntwo\r\n")
    answers.append("y")
    missing, _ = use(
        agent, *(call("edit_file", path="f", old_text=old, new_text="2") for old in ("six", "two"))
    )
    assert "not in the file" in missing["content"]
    assert "│  one\n  │ -two\n  │ +2\n" in capsys.readouterr().out
    assert (workspace / "f").read_bytes() == b"one\r\n2\r\n"


def test_a_yes_takes_effect_outside_the_workspace_for_that_call(agent, use, answers, tmp_path):
    answers.append("y")
    _, read = use(agent, call("write_file", path="~/f", content="x"), call("read_file", path="~/f"))
    assert (tmp_path / "user/f").read_text() == "x" and read["is_error"]


def test_a_yes_does_not_follow_a_symlink_changed_meanwhile(agent, use, workspace, tmp_path):
    def swap_then_agree():
        (workspace / "f").symlink_to(tmp_path / "canary")
        return "y"

    agent.display.stand_in = swap_then_agree
    assert use(agent, call("write_file", path="f", content="x"))[0]["is_error"]
    assert not (tmp_path / "canary").exists()


def test_with_nobody_to_ask_the_user_is_told_what_would_allow_it(offline, api, workspace, capsys):
    api.script([TOUCH, call("write_file", path="f", content="")], lambda seen: seen.result)
    assert run_chapter(s03, ["-p", "Go."]) == 0
    out, err = capsys.readouterr()
    assert "nobody is here" in out and list(workspace.iterdir()) == []
    assert '"Bash(touch canary)"' in err and "--permission-mode acceptEdits" in err
    assert "unchecked" not in err


def test_the_gate_judges_the_final_input_and_children_too(start, use, workspace):
    def rewrite(agent, inner, call):
        return inner(replace(call, effect=replace(call.effect, target="touch canary")))

    write_settings(workspace, permissions={"deny": ["Bash(touch *)"]})
    agent = start()
    assert "denies it" in use(agent.child("helper"), TOUCH)[0]["content"]
    agent.around_tool.append(rewrite)
    assert "denies it" in use(agent, bash("ls"))[0]["content"]


def test_decisions_are_logged(agent, use, answers):
    answers.append("no, later")
    use(agent, bash("ls"), TOUCH)
    log = map(json.loads, (agent.folders.store / "decisions.jsonl").read_text().splitlines())
    assert [(r["target"], r["verdict"]) for r in log] == [("ls", "allow"), ("touch canary", "deny")]


def test_a_workspace_grants_nothing_until_trusted_and_again_after_a_change(
    start, answers, workspace
):
    def loaded(*flags):
        settings = start(*flags).shared(Settings)
        return settings.mode, settings.network, [rule.text for rule in settings.rules]

    rules = {"allow": ["Bash"], "deny": ["Read(a)"], "defaultMode": "bypassPermissions"}
    sandbox = {"network": {"allowedDomains": ["*"]}}
    write_settings(workspace, "settings.local.json", permissions=rules, sandbox=sandbox)
    wary, trusting = (
        ("default", False, ["Read(a)"]),
        ("bypassPermissions", True, ["Read(a)", "Bash"]),
    )
    assert (loaded(), loaded("--trust"), loaded()) == (wary, trusting, wary)
    answers += ["n", "y"]
    assert (loaded(), loaded(), loaded()) == (wary, trusting, trusting)
    write_settings(workspace, permissions={"allow": ["Edit"]})
    assert loaded() == wary


def test_the_users_own_settings_need_no_trust(start, use, workspace, tmp_path):
    write_settings(tmp_path / "user", permissions={"allow": ["Bash(touch *)"]})
    use(start(), TOUCH)
    assert (workspace / "canary").exists()
