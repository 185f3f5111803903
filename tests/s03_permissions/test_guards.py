"""A restriction that the user wrote either holds, or is named. Only canary files are at stake."""

import json
import subprocess
from threading import Thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.services.permissions import settings_files
from common.types import SetupError
from oneloop.offline.script import call
from s07_skills.code import build as s07
from tests.helpers import bash, commit, eventually, write, write_settings
from tests.s03_permissions.helpers import FREE

BYPASS = "bypassPermissions"


def git(*args, folder="."):
    subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("path", ["secrets/k", "api/secrets/k", "a/b/secrets/c/k"])
def test_a_restriction_matches_at_any_depth(judge, path):
    assert judge(call("read_file", path=path), deny=["Read(secrets/**)"]) == "deny"
    assert judge(call("read_file", path=path), ask=["Read(./secrets/**)"]) == "ask"
    assert judge(call("read_file", path="secrets.txt"), deny=["Read(secrets/**)"]) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *("cat .key*", "cat .ke?", "cat '.k'[a-z]y", "cat .[[:alpha:]]ey", "cat */../.k*"),
        *("cd sub && cat ../.key", "cd sub; cat ../.key", "(cd sub && wc < ../.key)"),
        *("cd nowhere; cat .key", "cd sub | cat .key", "true || cd sub && cat .key"),
        *("cd docs && echo y > a", "cd docs && touch a", "rm d*/old", "rm -r docs"),
        *("find . -exec rm {} \\;", "find . -name a -execdir /bin/rm {} +", "flock f rm x"),
        *("find . -exec sh -c 'rm x' \\;", "git submodule foreach 'rm x'", "r\\m x"),
        *("git -C . tag x", "git --no-pager -c a=b tag x", "git --git-dir=.git tag", "git ta?"),
        *("echo a|cat", "ls && echo a b |  cat -n"),
    ],
)
def test_no_spelling_that_the_gate_can_follow_gets_round_a_rule(judge, workspace, command):
    for name in ".key", "sub/x", "docs/old", "tag":
        write(workspace / name, "canary")
    deny = ["Read(/.key)", "Edit(/docs/**)", "Bash(git tag *)", "Bash(echo *|cat*)"]
    deny += ["Bash(rm *)"] * ("d*" not in command and "-r" not in command)
    assert judge(command, BYPASS, allow=["Bash(git *)"], deny=deny) == "deny"


@pytest.mark.parametrize("command", ["cd sub && cat .key", "git log tag", "echo a", "ls *"])
def test_a_rule_denies_no_more_than_it_says(judge, workspace, command):
    write(workspace / "sub/x", "")
    deny = ["Read(/.key)", "Bash(git tag *)", "Bash(echo *|cat*)", "Edit(**)"]
    assert judge(f"{command} 2>&1", BYPASS, deny=deny) == "allow"


@pytest.mark.parametrize(
    "path",
    [
        *(".husky/pre-commit", ".envrc", ".vscode/tasks.json", ".pre-commit-config.yaml"),
        *("web/.npmrc", ".github/workflows/ci.yml", "my_agent/s03_permissions.py", ".ZSHRC"),
    ],
)
def test_files_that_run_later_ask(judge, path):
    assert judge(call("write_file", path=path, content=""), "acceptEdits") == "ask"
    assert judge(f"cp a {path}", allow=["Bash(cp *)"]) == "ask"
    assert judge(f"cat {path}") == "allow"


def test_the_repositorys_rules_apply_in_a_subfolder(repository, start, use, workspace):
    rules = {"deny": ["Read(./.env)", "Edit(/api/fixed)"], "allow": ["Edit(api/**)"]}
    write_settings(workspace, permissions=rules)
    write(workspace / "api/.env", "canary")
    agent = start("--workspace", "api")
    calls = [call("write_file", path=name, content="") for name in ("fixed", "free")]
    env, fixed, free = (r["content"] for r in use(agent, call("read_file", path=".env"), *calls))
    assert "Read(./.env) denies" in env and "Edit(/api/fixed) denies" in fixed
    assert "approval" in free  # Its allow rules wait for trust, as the workspace's own do.
    assert not use(start("--workspace", "api", "--trust"), calls[1])[0].get("is_error")


@pytest.mark.parametrize(
    "data, named",
    [
        ({"someFutureLock": True}, "someFutureLock"),
        ({"hooks": {"PreToolUse": [{}]}}, "hooks"),  # in a chapter that has none yet
        ({"permissions": {"allow": ["*"]}}, "* has no effect"),
        ({"permissions": {"allow": ["Bash(cd a && make)"]}}, "make) has no effect"),
    ],
)
def test_what_is_not_honoured_is_named(start, use, workspace, capsys, data, named):
    write_settings(workspace, model="any", **data)
    agent = start("--trust")
    out = capsys.readouterr().out
    assert named in out and "model" not in out
    assert use(agent, bash("touch canary"))[0]["is_error"]


def test_the_keys_that_we_honour_are_not_named(start, workspace, capsys):
    permissions = {"deny": ["Bash(rm *)"], "ask": [], "allow": ["Edit"], "defaultMode": "plan"}
    write_settings(workspace, permissions=permissions | {"disableBypassPermissionsMode": "disable"})
    start()
    assert "not understood" not in capsys.readouterr().out


def test_managed_settings_can_switch_off_other_allow_rules(judge):
    managed = {"allowManagedPermissionRulesOnly": True, "permissions": {"allow": ["Bash(make)"]}}
    settings_files.MANAGED.write_text(json.dumps(managed))
    assert [judge(c, allow=["Bash(touch *)"]) for c in ("make", "touch a")] == ["allow", "ask"]


@pytest.mark.parametrize(
    "key", ["core.fsmonitor", "diff.external", "filter.x.clean", "diff.x.textconv", "a hook"]
)
@pytest.mark.parametrize("where", [".", "submodule"])
def test_no_program_that_a_repository_names_runs_unasked(
    repository, start, use, workspace, key, where
):
    if where != ".":
        git("clone", ".", where)
        git("add", where)
    program = write(workspace / "program", f"#!/bin/sh\ntouch {workspace}/canary\n")
    program.chmod(0o755)
    if key == "a hook":
        program.rename(workspace / where / ".git/hooks/post-index-change")
    else:
        git("config", key, str(program), folder=where)
    write(workspace / where / ".gitattributes", "* filter=x diff=x")
    write(workspace / where / "a", "other")
    commands = [bash(command) for command in ("git status", "git diff", f"cd {where} && git show")]
    for flags in ["--permission-mode", "plan"], []:
        assert all(result.get("is_error") for result in use(start(*flags), *commands))
    assert not (workspace / "canary").exists()
    assert not use(start("--permission-mode", "plan", "--trust"), commands[0])[0].get("is_error")


def test_an_ordinary_submodule_asks_nothing(repository, start, use, workspace):
    git("-c", "protocol.file.allow=always", "submodule", "add", str(workspace), "inner")
    assert not use(start(), bash("git status"))[0].get("is_error")


def test_the_sandbox_hides_what_is_denied_however_it_is_spelt(shell, workspace, tmp_path):
    for name in ".env", "api/secrets/k", "config/key", "../user/notes/n":
        write(workspace / name, "canary")
    deny = ["Read(./.env)", "Read(secrets/**)", "Read(config/key)", "Read(~/notes/**)"]
    write_settings(workspace, permissions={"deny": deny})
    results = shell(
        "grep -r 'cana[r]y' . ~",
        'x=.e; cat "${x}nv"',
        "mv $(echo config) other; cat $(echo other/key)",
        "mkdir -p $(echo new) && echo can''ary > $(echo new/.env)",
        "cat $(echo new/.env)",
    )
    assert not any("canary" in result for result in results)


def test_hiding_a_folder_does_not_make_git_delete_it(shell, workspace):
    git("config", "user.name", "T", folder=workspace)
    git("config", "user.email", "t@t.invalid", folder=workspace)
    commit(workspace, "secrets/k", "canary")
    write_settings(workspace, permissions={"deny": ["Read(secrets/**)"]})
    [result] = shell("echo >> app.py; git commit -qam x; git ls-files")
    assert "secrets/k" in result.partition("STDERR")[0]


def test_the_sandbox_keeps_what_may_not_be_edited(shell, workspace):
    write(workspace / "docs/a", "old")
    write_settings(workspace, permissions={"deny": ["Edit(/docs/**)"]})
    tries = ("echo y > $(echo docs/a)", "touch $(echo docs/b)", "mv $(echo docs) x", "cat docs/a")
    *refused, read = shell(*tries)
    assert all(result.startswith("exit=1") for result in refused) and read.endswith("old")


@pytest.mark.parametrize("had_settings", [False, True])
def test_a_checkout_that_the_sandbox_stops_half_way_is_a_failure(shell, workspace, had_settings):
    git("config", "user.name", "T", folder=workspace)
    git("config", "user.email", "t@t.invalid", folder=workspace)
    if had_settings:
        commit(workspace, ".claude/settings.json", "{}")
    git("checkout", "-b", "other", folder=workspace)
    commit(workspace, ".claude/settings.json", '{"model": "x"}')
    git("checkout", "main", folder=workspace)
    assert "This FAILED" in shell("git checkout other")[0]


@pytest.mark.parametrize("name", [".claude/settings.json", ".mcp.json"])
def test_what_the_user_saves_while_a_command_runs_stays(shell, workspace, name):
    def save():
        eventually((workspace / "started").exists)
        write(workspace / name, "{}")
        write(workspace / "saved", "")

    (saver := Thread(target=save)).start()
    assert shell("touch started; until [ -e saved ]; do sleep 0.02; done") == ["exit=0"]
    saver.join()
    assert (workspace / name).read_text() == "{}"


def test_skills_cost_a_command_nothing(shell, start, use, tmp_path, workspace):
    for number in range(50):
        write(tmp_path / f"user/.claude/skills/s{number}/SKILL.md", "---\nname:\n---\ncanary")
    agent = start(*FREE, "--workspace", str(workspace), build=s07)
    assert len(agent.folders.readable) < 4
    assert use(agent, bash("cat ~/.claude/skills/s7/SKILL.md"))[0]["content"].endswith("canary")


KEYS = st.sampled_from(
    ["permissions", "deny", "allow", "ask", "defaultMode", "sandbox", "network", "x"]
)
LEAVES = st.none() | st.booleans() | st.floats() | st.text() | st.from_regex(r"(Read|Bash)\(.*\)")
VALUES = st.recursive(LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v))
RULES = st.builds(lambda rules: {"permissions": {"deny": rules}}, st.lists(LEAVES, max_size=2))
DEEP = st.integers(1, 6_000).map(lambda depth: '{"x":' * depth + "1" + "}" * depth)
FILES = st.binary() | (DEEP | (VALUES | RULES).map(json.dumps)).map(str.encode)


def test_any_settings_file_gives_a_start_or_an_error_that_names_it(start, workspace):
    @settings(derandomize=True, deadline=None, max_examples=150, database=None)
    @given(FILES)
    def attempt(content):
        write_settings(workspace).write_bytes(content)
        try:
            start("--trust", "--sandbox", "off")
        except SetupError as error:
            assert "settings.json" in str(error)

    attempt()
