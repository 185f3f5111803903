"""Real work takes few questions, and works in the sandbox in any ordinary layout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from common.services.permissions.settings import Settings
from common.start.prompts import respond
from oneloop.offline.script import call
from s03_permissions import sandbox
from s12_cron.code import build as s12
from tests.helpers import bash, commit, need, write, write_settings
from tests.s03_permissions.helpers import FREE


def put(path):
    return call("write_file", path=path, content="x")


def refused(results):
    return [bool(result.get("is_error")) for result in results]


@pytest.fixture
def boxed(repository, start):
    need(not sandbox.why_unavailable(), "bubblewrap")
    return lambda *flags: start("--sandbox", "on", *flags)


@pytest.mark.parametrize("answer", ["e", "All edits"])
def test_all_edits_covers_the_workspace_for_this_run(start, use, answers, answer):
    answers.append(answer)
    calls = put("a"), put("sub/b"), put("../c"), put(".claude/x"), bash("touch d")
    assert refused(use(start(), *calls)) == [False, False, True, True, True]
    assert refused(use(start(), put("e"))) == [True]


def test_all_sandboxed_commands_covers_what_no_rule_could(boxed, use, answers, workspace):
    write(workspace / ".venv/bin/activate", "")
    write_settings(workspace, permissions={"deny": ["Bash(rm *)"]})
    agent, answers[:] = boxed(), ["s"]
    message = "git commit -qF - --allow-empty <<'EOF'\nMend `total`\n\nIt isn't $(wrong).\nEOF"
    quoted = "git commit -q --allow-empty -m \"$(cat <<'EOF'\nMend `total`\nEOF\n)\""
    lines = "source .venv/bin/activate && touch b", "PYTHONPATH=. touch c", message, quoted
    assert [result["content"] for result in use(agent, *map(bash, lines))] == ["exit=0"] * 4
    calls = bash("rm b"), bash("touch ../d", outside_sandbox=True), put("e")
    assert refused(use(agent, *calls)) == [True] * 3
    respond(agent, "/mode default")
    assert refused(use(agent, bash("touch f")) + use(boxed(), bash("touch f"))) == [True] * 2


def test_with_no_sandbox_all_commands_is_not_on_offer(start, use, answers, capsys):
    answers += ["s", "n"]
    agent = start("--sandbox", "off")
    assert refused(use(agent, bash("touch a"))) == [True]
    assert "andboxed commands" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "said, mode", [(["y", "y"], "default"), (["e"], "acceptEdits"), (["no, smaller"], "plan")]
)
def test_a_plan_can_be_approved(start, use, api, answers, workspace, said, mode):
    agent, answers[:] = start("--permission-mode", "plan"), said
    assert refused(use(agent, put("early"))) == [True] and answers == said  # There is no plan yet.
    first, _ = use(agent, put("a"), put("a") if mode == "plan" else bash("ls"))
    assert agent.shared(Settings).mode == mode and (workspace / "a").exists() == (mode != "plan")
    assert (
        "smaller" in first["content"] if mode == "plan" else "ended plan" in str(api.requests[-1])
    )


def test_plan_mode_changes_nothing_that_a_later_conversation_would_meet(start, use):
    calls = [call("remember", name="a", text="b"), call("forget", name="a")]
    calls += [call("task_create", id="a", subject="b"), call("cron_delete", id=1)]
    agent = start("--permission-mode", "plan", build=s12)
    assert all("plan mode" in result["content"] for result in use(agent, *calls))
    assert refused(use(agent, call("recall", query="a"), call("task_list"))) == [False] * 2


@pytest.mark.parametrize(
    "setup, folder, inner",
    [
        ("true", "api", "."),
        ("git worktree add -q ../tree", "../tree", "."),
        ("git worktree add -q ../tree", "../tree/api", "."),
        ("git -c protocol.file.allow=always submodule add -q $PWD inner", "inner", "."),
        ("git -c protocol.file.allow=always submodule add -q $PWD inner", ".", "inner"),
    ],
)
def test_git_commits_in_any_layout_and_no_hook_is_planted(
    boxed, use, workspace, setup, folder, inner
):
    write(workspace.parent / "user/.gitconfig", "[user]\nname=T\nemail=t@t.invalid")
    commit(workspace, "api/b", "")
    subprocess.run(setup, shell=True, check=True)
    lines = [
        "echo x > new && git add new && git commit -qam new && git show --format= --name-only",
        "touch $(git rev-parse --git-path hooks)/canary",
        "git config canary.key value",
    ]
    agent = boxed(*FREE, "--workspace", folder)
    made, *others = (r["content"] for r in use(agent, *(bash(f"cd {inner}; {x}") for x in lines)))
    assert made in ("exit=0\nSTDOUT:\nnew", "exit=0\nSTDOUT:\napi/new")
    assert not any(result.startswith("exit=0") for result in others)
    if "worktree" in setup:
        subprocess.run(["git", "worktree", "remove", "../tree"], check=True)


def test_a_git_file_that_a_command_wrote_opens_no_other_repository(boxed, use, workspace):
    write(workspace.parent / "other/.git", f"gitdir: {workspace}/.git")
    [result] = use(boxed(*FREE, "--workspace", "../other"), bash("git tag canary"))
    assert "Read-only" in result["content"]


def test_uv_runs_with_a_cache_of_its_own(boxed, use, workspace, tmp_path, capsys, start):
    uv = need(shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv"), "uv")
    shutil.copy(uv, workspace)  # The course's own venv may be in /tmp, which the sandbox hides.
    write(workspace / "pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n")
    python = Path(sys.executable).resolve()
    [result] = use(boxed(*FREE), bash(f"./uv run -q --offline -p {python} python -c 'print(7)'"))
    start()
    assert result["content"] == "exit=0\nSTDOUT:\n7" and not (tmp_path / "user/.cache").exists()
    assert "is kept in" not in capsys.readouterr().out
