"""A restriction holds, or the program does not start. Only canary files are at stake."""

import json

import pytest

from common.runtime.system.current import SYSTEM
from common.services.permissions import settings_files
from common.types import SetupError
from oneloop.offline.script import call
from s03_permissions import sandbox
from s03_permissions.details import denied
from s14_mcp.details.config import trusted_servers
from s15_harness.code import build as s15
from tests.helpers import FREE, bash, need, write, write_settings
from tests.machine import posix

READ = call("read_file", path=".env")


@pytest.fixture
def build():
    return s15


@pytest.fixture(autouse=True)
def canary(workspace):
    write(workspace / ".env", "canary")


@pytest.mark.parametrize(
    "rule",
    [
        *('Read(".env")', "Read('.env')", "Read( .env )", "Read(.env:*)", "Read(a, .env)", "read"),
        *("Read(.key .env)", "Read(.{env,key})", "read(.env)", "read_file(.env)", "Read(.\\.env)"),
        *("Read(“.env”)", "Read(path:.env)", "Read(a/../.env)", "Read($CLAUDE_PROJECT_DIR/.env)"),
    ],
)
def test_a_mistyped_rule_holds_as_it_was_meant(start, use, workspace, rule):
    write_settings(workspace, permissions={"deny": [rule]})
    assert use(start(*FREE), READ)[0]["is_error"]


@pytest.mark.parametrize(
    "rule", ['Bash("touch *")', "bash(touch *)", "Bash(rm *, touch *)", "Write(new)"]
)
def test_so_does_a_rule_about_changes(start, use, workspace, rule):
    write_settings(workspace, permissions={"deny": [rule]})
    touch, ls = use(start(*FREE), bash("touch new"), bash("ls"))
    assert "denies it" in touch["content"] and not ls.get("is_error")


@pytest.mark.parametrize(
    "settings, cure",
    [
        pytest.param(
            {"permissions": {"deny": ["Read(@/.env)"]}}, "Write Read(/@/.env)", marks=posix
        ),
        ({"permissions": {"deny": [".env"]}}, "write Read(.env)"),
        ({"permissions": {"ask": ["*.pem"]}}, "write Read(*.pem)"),
        pytest.param({"permissions": {"deny": ["rm"]}}, "write Bash(rm *)", marks=posix),
        ({"permissions": {"deny": ["Raed(.env)"]}}, "Do you mean Read?"),
        ({"permissions": {"deny": [r"Read(.*\.env$)"]}}, "regular expression"),
        ({"permissions": {"defaultMode": "Plan"}}, "Use one of default"),
        ({"permissions": {"dney": ["Bash"]}}, "permissions.dney"),
        ({"permisions": {"deny": ["Bash"]}}, "permisions.deny"),
        ({"permissions.deny": ["Bash"]}, "permissions.deny"),
        ({"disallowedTools": ["Bash"]}, "disallowedTools"),
        ({"sandbox": {"failIfUnavailable": True}}, "requires a sandbox"),
        ({"hooks": {"preToolUse": []}}, "Write PreToolUse"),
        ({"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt"}]}]}}, "cannot run"),
    ],
)
def test_what_cannot_hold_stops_the_start(start, workspace, settings, cure):
    write_settings(workspace).write_text(json.dumps(settings).replace("@", workspace.as_posix()))
    with pytest.raises(SetupError) as error:
        start("--sandbox", "off", "--trust")
    assert cure.replace("@", workspace.as_posix()) in str(error.value)


@pytest.mark.parametrize("place", ["drop-in", "moved", "denyRead"])
def test_a_restriction_holds_wherever_it_is_written(
    start, use, workspace, tmp_path, monkeypatch, place
):
    rules = json.dumps({"permissions": {"deny": ["Read(.env)"]}})
    if place == "drop-in":
        write(tmp_path / "managed-settings.d/10-secrets.json", rules)
    elif place == "moved":
        monkeypatch.setenv(
            "CLAUDE_CONFIG_DIR", str(write(tmp_path / "c/settings.json", rules).parent)
        )
    else:
        write_settings(workspace, sandbox={"filesystem": {"denyRead": [str(workspace / ".env")]}})
    assert all(
        "denies it" in result["content"] for result in use(start(*FREE), READ, bash("cat .env"))
    )


@pytest.mark.parametrize(
    "policy, started",
    [
        (None, []),
        ({"deniedMcpServers": [{"serverName": "a"}]}, ["b"]),
        ({"deniedMcpServers": [{"serverUrl": "https://*.invalid"}]}, []),
        ({"allowedMcpServers": [{"serverName": "a"}]}, ["a"]),
        ({"allowedMcpServers": []}, []),
    ],
)
def test_an_administrators_list_of_servers_holds(start, workspace, policy, started):
    name = "managed-mcp.json" if policy is None else settings_files.MANAGED.name
    write(settings_files.MANAGED.with_name(name), json.dumps(policy or {}))
    agent = start("--trust")
    write(
        workspace / ".mcp.json", json.dumps({"mcpServers": dict.fromkeys("ab", {"command": "x"})})
    )
    assert [server.name for server in trusted_servers(agent)] == started


@pytest.mark.parametrize(
    "hook",
    [
        {"command": "./no-such-guard"},
        {"command": "no-such-guard", "args": []},
        {"command": "exit 1", "onFailure": "block"},
        {"command": "sleep 5", "timeout": 0.1, "onFailure": "block"},
    ],
)
def test_a_guard_that_fails_blocks_its_call(start, use, workspace, hook):
    write_settings(workspace, hooks={"PreToolUse": [{"hooks": [{"type": "command", **hook}]}]})
    assert "a hook blocked" in use(start("--trust", *FREE), READ)[0]["content"]


def test_so_does_a_guard_with_no_bash(start, use, workspace, monkeypatch):
    write_settings(
        workspace, hooks={"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}
    )
    monkeypatch.setattr(SYSTEM, "shell", lambda command: open("no-such-bash"))  # noqa: SIM115
    assert "a hook blocked" in use(start("--trust", *FREE), READ)[0]["content"]


@pytest.mark.parametrize("sandboxed", ["auto", "off"])
def test_nothing_that_programs_keep_in_the_home_folder_is_read_unasked(
    start, use, tmp_path, sandboxed
):
    names = [".pgpass", ".config/git/credentials", ".new-tool/token", ".SSH/id", "AppData/key"]
    for name in names:
        write(tmp_path / "user" / name, "canary")
    write(tmp_path / "user/notes", "canal")
    agent = start("--workspace", str(tmp_path / "user"), "--sandbox", sandboxed)
    reads = [call("read_file", path=name) for name in names]
    found, *others = use(
        agent, call("grep", pattern="cana"), *reads, bash("grep -r cana ."), bash("cat .pgpass")
    )
    assert found["content"] == "notes:1:canal" and "canary" not in str(others)


def test_with_too_many_denied_files_to_hide_no_command_runs(start, use, workspace, monkeypatch):
    need(not sandbox.why_unavailable(), "bubblewrap")
    monkeypatch.setattr(denied, "MAX_PATHS", 1)
    write(workspace / "sub/.env", "canary")
    write_settings(workspace, permissions={"deny": ["Read(.env)"]})
    assert "deny whole folders" in use(start(), bash("grep -r cana ."))[0]["content"]


@pytest.mark.parametrize("field", ["disallowed-tools: Bash", "allowed-tools: Read", "hooks: x"])
def test_an_agent_type_is_not_used_without_its_restriction(start, use, workspace, field):
    write(workspace / ".claude/agents/safe.md", f"---\ndescription: d\n{field}\n---\nBody.")
    delegate = call("delegate", prompt="Go.", agent_type="safe")
    assert "no agent type" in use(start(*FREE), delegate)[0]["content"]
