"""What the gate decides. Nothing here is run."""

import json
from pathlib import Path

import pytest

from common.services.permissions import settings_files
from common.services.permissions.settings import MODES, Settings
from common.types import SetupError
from oneloop.offline.script import call
from tests.helpers import bash, write_settings


def read(path):
    return call("read_file", path=path)


def write(path):
    return call("write_file", path=path, content="")


@pytest.mark.parametrize(
    "command",
    [
        "grep shutdown notes.txt",
        "grep -n '/api/ rm -rf $(x)' notes.txt",
        'grep -rn "a\\|b" . | head -n 5',
        "ls -la; pwd\nwc -l 'thư mục/a b.txt' || echo no && cat -n app.py",
        "git status --short && git diff HEAD~1 -- app.py && git log --oneline -5",
        "git branch --show-current",
        "cat " + "x" * 5000,
    ],
    ids=lambda command: command[:40],
)
def test_read_only_commands_run_unasked(judge, command):
    assert judge(command, deny=["Bash(shutdown *)", "Bash(rm *)", "Edit(**)"]) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *("touch x", "./ls", "'git status'", "git branch new", "git branch -D x"),
        *("git -c a=b status", "git diff --output=x", "git diff --ext-diff"),
        *("cat ../x", "cat /etc/hosts", "cat door/x", "cat ~/x", "cat d*/x", "ls {.,..}"),
        *("grep -R x .", "grep -f /etc/hosts x", "grep -A1 x ../y", "git diff ../a ../b"),
    ],
)
def test_other_commands_and_other_places_ask(judge, command):
    assert judge(command) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("echo a && touch x", "echo a; touch x", "echo a\ntouch x", "echo a | tee x", "echo a &"),
        *("echo $(touch x)", "echo `touch x`", 'echo "$(touch x)"', "echo ${x:-`touch x`}"),
        *("echo a > x", "echo a >> x", "> x echo a", "echo <(touch x)", "echo $HOME"),
        *("echo <<E\n  $(touch x)\nE", "echo a \\\ntouch x", "echo a\r", "echo 'a", "(echo a)"),
        *("A=1 echo a", "PATH=.; echo a", "echo() { touch x; }; echo a", "echo a # b"),
        *("env echo a", "timeout 5 echo a", "bash -c 'echo a'", "cd .. && echo a", ". ./x"),
    ],
)
def test_an_allow_rule_does_not_vouch_for_the_rest_of_a_line(judge, command):
    allow = [f"Bash({name} *)" for name in ("echo", "env", "timeout", "bash", "cd", ".")]
    assert judge(command, allow=allow) == "ask"


@pytest.mark.parametrize(
    "rule, command, verdict",
    [
        ("Bash(make *)", "make", "allow"),
        ("Bash(make:*)", "make test && make lint", "allow"),
        ("Bash(make *)", "makeself x", "ask"),
        ("Bash(make test)", "make  'test'", "allow"),
        ("Bash(make test)", "make test install", "ask"),
        ("Bash(git * main)", "git merge main", "allow"),
        ("Bash(make t?st)", "make test", "ask"),
        ('Bash(git commit -m "a (b)")', 'git commit -m "a (b)"', "allow"),
        ("Bash", "make", "allow"),
        ("Bash", "make > x", "ask"),
    ],
)
def test_command_patterns(judge, rule, command, verdict):
    assert judge(command, allow=[rule]) == verdict


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "command",
    [
        *("touch x", "ls && /usr/bin/touch x", "A=1 'touch' x", "echo $(touch x)", "git >f push"),
        *("timeout 5 nice -n 1 touch x", "bash -c 'ls; touch x'", "ls | xargs touch"),
        *("cat .env", "cat ./sub/../.ENV", "head alias", "wc < .env", "tool --file=.env"),
        *("echo a > fixed/x", "rm fixed/x"),
    ],
)
def test_deny_rules_hold_in_every_mode(judge, command, mode):
    deny = ["Bash(touch *)", "Bash(git push *)", "Read(./.env)", "Edit(fixed/**)"]
    assert judge(command, mode, allow=["Bash"], deny=deny) == "deny"


@pytest.mark.parametrize("command", ["$X x", "t\\ouch x", "cat <<E\n`touch x`\nE", "echo 'a"])
def test_a_hidden_name_asks_even_in_bypass_if_a_rule_could_be_dodged(judge, command):
    assert judge(command, "bypassPermissions") == "allow"
    assert judge(command, "bypassPermissions", deny=["Bash(touch *)"]) in ("ask", "deny")


@pytest.mark.parametrize("command", ["grep -r KEY", "git show HEAD:.env", "git diff", "git log -p"])
def test_a_command_that_could_print_a_denied_file_asks(judge, command):
    assert (judge(command), judge(command, deny=["Read(./.env)"])) == ("allow", "ask")


def test_git_is_only_read_only_in_the_workspaces_own_repository(judge, workspace):
    (workspace / ".git").rmdir()
    assert judge("git status") == "ask"


@pytest.mark.parametrize(
    "block, verdicts",
    [
        (read("a"), "allow allow allow allow"),
        (read("door/a"), "ask ask ask allow"),
        (call("glob", pattern="../*"), "ask ask ask allow"),
        (write("a"), "ask allow deny allow"),
        (write("../a"), "ask ask deny allow"),
        (bash("ls"), "allow allow allow allow"),
        (bash("make"), "ask ask deny allow"),
        (call("mcp__notes__add"), "ask ask deny allow"),
    ],
)
def test_the_four_modes(judge, block, verdicts):
    assert [judge(block, mode) for mode in MODES] == verdicts.split()


@pytest.mark.parametrize(
    "block",
    [
        *map(write, [".claude/settings.json", ".git/config", "a/.GIT/hooks/x", ".mcp.json"]),
        *map(write, ["~/.claude/settings.json", "../oneloop/projects/x", "../course.env"]),
        *map(bash, ["cp a .claude/settings.json", "echo a > .git/config"]),
    ],
)
def test_edits_to_settings_and_git_always_ask(judge, block):
    assert judge(block, "bypassPermissions", allow=["Edit", "Bash"]) == "ask"


def test_settings_behind_a_symlink_are_protected_too(judge, workspace):
    (workspace / "config").mkdir()
    (workspace / ".claude").symlink_to("config")
    assert judge(write("config/settings.json"), "acceptEdits") == "ask"


def test_credentials_inside_the_workspace_ask(judge, workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace))
    (workspace / ".ssh").mkdir()
    assert [judge(b) for b in (read(".ssh/id"), "cat .ssh/id", "grep -r x .")] == ["ask"] * 3


@pytest.mark.parametrize(
    "rule, path, verdict",
    [
        ("Edit(src/**)", "src/a/b.py", "allow"),
        ("Edit(src/**)", "lib/src/b.py", "ask"),
        ("Edit(src/**)", "src/../b.py", "ask"),
        ("Edit(*.md)", "docs/a.md", "allow"),
        ("Edit(./a.md)", "docs/a.md", "ask"),
        ("Edit(/docs/**)", "docs/a.md", "allow"),
        ("Edit(~/notes/**)", "~/notes/a", "allow"),
        ("Edit(../user/a)", "~/a", "allow"),
        ("Edit(/{tmp}/user/*)", "~/a", "allow"),
        ("Edit(**)", "door/a", "ask"),
        ("Write(src/**)", "src/a", "ask"),
        ("Read(src/**)", "src/a", "ask"),
    ],
)
def test_path_patterns(judge, tmp_path, rule, path, verdict):
    assert judge(write(path), allow=[rule.format(tmp=tmp_path)]) == verdict


def test_a_read_denial_covers_symlinks_and_edits(judge):
    for block in (read(".env"), read("alias"), write(".env")):
        assert judge(block, "bypassPermissions", deny=["Read(./.env)"]) == "deny"


def test_deny_then_ask_then_allow(judge):
    assert judge("ls a", allow=["Bash(ls a)"], ask=["Bash(ls *)"]) == "ask"
    assert judge("ls a", "bypassPermissions", ask=["Bash(ls *)"]) == "ask"
    assert judge("ls a", ask=["Bash(ls a)"], deny=["Bash(l*)"]) == "deny"


def test_rules_go_by_effect_and_by_server(judge):
    assert judge(call("other_shell", line="touch x"), deny=["Bash(touch *)"]) == "deny"
    for rule in ("mcp__notes", "mcp__notes__*", "mcp__notes__add"):
        assert judge(call("mcp__notes__add"), allow=[rule]) == "allow"
    assert judge(call("mcp__notes__add"), allow=["mcp__note"]) == "ask"


def test_a_bare_deny_hides_the_tool(start, workspace):
    write_settings(workspace, permissions={"deny": ["Bash", "Write"]})
    assert list(start().tools) == ["read_file", "edit_file", "glob"]


def test_the_mode_comes_from_the_highest_ranking_file(start, workspace, tmp_path):
    def mode(*flags):
        return start("--trust", *flags).shared(Settings).mode

    write_settings(tmp_path / "user", permissions={"defaultMode": "plan"})
    assert mode() == "plan"
    write_settings(workspace, permissions={"defaultMode": "acceptEdits"})
    assert mode() == "acceptEdits"
    write_settings(workspace, "settings.local.json", permissions={"defaultMode": "manual"})
    assert (mode(), mode("--permission-mode", "plan")) == ("default", "plan")
    managed = {"permissions": {"disableBypassPermissionsMode": "disable"}}
    settings_files.MANAGED.write_text(json.dumps(managed))
    with pytest.raises(SetupError, match="disables bypassPermissions"):
        mode("--permission-mode", "bypassPermissions")


def test_settings_as_windows_saves_them(start, workspace):
    text = '{\r\n"permissions": {"deny": ["Read(./bí mật)"]}}\r\n'
    write_settings(workspace).write_bytes(text.encode("utf-8-sig"))
    assert [rule.text for rule in start().shared(Settings).rules] == ["Read(./bí mật)"]


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('{"permissions": {"deny": ["Bash",]}}', "line 1 column"),
        ('{"permissions": {"deny": ["Bash"], "deny": []}}', "twice"),
        ('{"permissions": {"deny": "Bash"}}', "permissions.deny must be a list"),
        ('{"permissions": {"deny": ["Bash(rm *"]}}', "is not a rule"),
        ('{"permissions": {"deny": [7]}}', "as a string"),
        ("[]", "JSON object"),
    ],
)
def test_settings_that_would_lose_a_deny_rule_stop_the_program(start, workspace, text, complaint):
    write_settings(workspace).write_text(text)
    with pytest.raises(SetupError, match=complaint) as error:
        start()
    assert str(Path(".claude/settings.json")) in str(error.value)


@pytest.mark.parametrize("rule", ["Write(a)", "bash(rm *)", "read_file(a)"])
def test_a_rule_with_no_effect_is_pointed_out(start, workspace, capsys, rule):
    write_settings(workspace, permissions={"allow": [rule, "WebFetch(domain:a.invalid)"]})
    start("--trust")
    out = capsys.readouterr().out
    assert f"{rule} has no effect" in out and "WebFetch" not in out


@pytest.mark.parametrize(
    "rule, block",
    [
        ("Bash(git\xa0push\xa0*)", bash("git push origin")),
        ("Bash( git  push * )", bash("git push origin")),
        ("Read(cafe\u0301\xa0keys)", call("read_file", path="caf\xe9 keys")),
        ("Read(caf\xe9)", bash("cat 'cafe\u0301'")),
    ],
)
def test_a_pasted_deny_rule_works_like_a_typed_one(judge, rule, block):
    assert judge(block, "bypassPermissions", deny=[rule]) == "deny"
