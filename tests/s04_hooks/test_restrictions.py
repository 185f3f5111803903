"""What a hook or its settings hold back stays held back."""

import pytest

from common.services.permissions import settings_files
from oneloop.offline.script import call
from tests.helpers import FREE, bash, write, write_settings
from tests.s04_hooks.helpers import command, specific


@pytest.mark.parametrize(
    "given, seen",
    [
        ({"stdout": "[hidden]", "stderr": ""}, "exit=0\nSTDOUT:\n[hidden]"),
        ({"stdout": "", "stderr": ""}, "exit=0"),
        ("[hidden]", "[hidden]"),
        ("", "(no output)"),
        ({"file": {"content": "[hidden]"}}, "[hidden]"),
        ([{"type": "text", "text": "[hidden]"}], "[hidden]"),
        ({"other": "shape"}, '{"other": "shape"}'),
    ],
)
def test_a_hook_can_replace_a_result(hooked, use, workspace, given, seen):
    write(workspace / "f", "canary")
    agent = hooked(PostToolUse=specific(updatedToolOutput=given))
    ran, read = use(agent, bash("cat f"), call("read_file", path="f"))
    assert ran["content"] == seen and "canary" not in read["content"]
    assert "canary" not in agent.conversation.path.read_text()


def test_only_the_managed_hooks_run_if_the_managed_settings_say_so(hooked, workspace):
    hooks = {"SessionStart": command("touch managed")}
    managed = write_settings(workspace.parent, allowManagedHooksOnly=True, hooks=hooks)
    managed.rename(settings_files.MANAGED)
    hooked(SessionStart=command("touch theirs"))
    assert (workspace / "managed").exists() and not (workspace / "theirs").exists()


def test_a_guard_above_the_start_folder_finds_its_script(
    start, use, repository, workspace, monkeypatch
):
    write(workspace / ".claude/hooks/guard", 'echo "no $STAGE" >&2; exit 2')
    hooks = {"PreToolUse": command('bash "$CLAUDE_PROJECT_DIR/.claude/hooks/guard"')}
    write_settings(workspace, hooks=hooks, env={"STAGE": "test"})
    (workspace / "api").mkdir()
    monkeypatch.chdir("api")
    assert "no test" in use(start("--trust", *FREE), bash("true"))[0]["content"]
