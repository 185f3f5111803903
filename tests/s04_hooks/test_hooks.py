import json
import threading

import pytest

from common.types import SetupError
from course.main import run as run_chapter
from oneloop.offline.script import call
from s04_hooks.code import build as s04
from s04_hooks.events import MAX_SENT_BACK
from s04_hooks.idea import EVENTS, Reaction, on
from tests.helpers import bash, eventually, has_ended, pid_in, write_settings
from tests.s04_hooks.helpers import command, says, specific

TOUCH = bash("touch canary")
WRITE = call("write_file", path="canary", content="x")


def test_each_event_gets_claude_codes_fields(offline, api, workspace):
    write_settings(workspace, hooks={event: command("cat >> log") for event in EVENTS})
    (workspace / "f").write_text("a")
    api.script([call("edit_file", path="f", old_text="a", new_text="b"), bash("echo hi")], "Done.")
    assert run_chapter(s04, ["--trust", "--permission-mode", "acceptEdits", "-p", "Go."]) == 0

    log = [json.loads(line) for line in (workspace / "log").read_text().splitlines()]
    assert [entry["hook_event_name"] for entry in log] == [*EVENTS[:4], *EVENTS[2:]]
    begin, prompt, edit, edited, run, ran, stop, end = log
    assert (begin["source"], prompt["prompt"], end["reason"]) == ("startup", "Go.", "other")
    assert (edit["tool_name"], edit["tool_use_id"]) == ("Edit", "toolu_01")
    assert edit["tool_input"] == {
        "file_path": str(workspace / "f"),
        "old_string": "a",
        "new_string": "b",
        "replace_all": False,
    }
    assert edited["tool_response"]["filePath"] == str(workspace / "f")
    assert (run["tool_name"], run["tool_input"]) == (
        "Bash",
        {"command": "echo hi", "timeout": 60000},
    )
    assert (ran["tool_response"]["stdout"], ran["tool_response"]["stderr"]) == ("hi", "")
    assert (stop["stop_hook_active"], stop["last_assistant_message"]) == (False, "Done.")
    assert (stop["cwd"], stop["permission_mode"]) == (str(workspace), "acceptEdits")
    assert stop["transcript_path"].endswith(f"{stop['session_id']}.jsonl")


@pytest.mark.parametrize(
    "hook",
    [
        command("echo not now >&2; exit 2"),
        command("echo '{oops'; echo not now >&2; exit 2"),
        command(says(decision="block", reason="not now") + "; exit 1"),
        specific(permissionDecision="deny", permissionDecisionReason="not now"),
        specific(permissionDecision="allow") + command("echo not now >&2; exit 2"),
    ],
)
def test_a_hook_blocks_a_call(hooked, use, workspace, hook):
    [result] = use(hooked(PreToolUse=hook, PostToolUse=command("touch after")), WRITE)
    assert result["is_error"] and result["content"].endswith("blocked this call: not now")
    assert [path.name for path in workspace.iterdir()] == [".claude"]


@pytest.mark.parametrize(
    "matcher, fires",
    [
        *((matcher, True) for matcher in ("", "*", "Write", "Edit|Write", "Edit, Write", "^Wr.*")),
        *((matcher, False) for matcher in ("Writ", "Edit", "write", "mcp__.*")),
        ("write_file", True),
    ],
)
def test_matchers(hooked, use, matcher, fires):
    assert use(hooked(PreToolUse=command("exit 2", matcher)), WRITE)[0].get("is_error", 0) == fires


def test_if_args_and_the_project_folder(hooked, use, workspace):
    script = 'echo "$0 $CLAUDE_PROJECT_DIR" >&2; exit 2'
    hook = command("sh", **{"args": ["-c", script, "${CLAUDE_PROJECT_DIR}"], "if": "Bash(ls *)"})
    free, blocked = use(hooked(PreToolUse=hook), bash("pwd"), bash("pwd && ls"))
    assert not free.get("is_error") and blocked["content"].endswith(f"{workspace} {workspace}")


def test_rewritten_input_is_what_runs(hooked, use, workspace):
    updated = {"command": "echo new", "timeout": 1500, "description": "theirs"}
    [result] = use(hooked(PreToolUse=specific(updatedInput=updated)), bash("echo old"))
    assert "STDOUT:\nnew\n[hook] A hook changed" in result["content"]
    moved = {"file_path": str(workspace / "other"), "content": "y"}
    use(hooked(PreToolUse=specific(updatedInput=moved)), WRITE)
    assert (workspace / "other").read_text() == "y" and not (workspace / "canary").exists()


def test_a_rewrite_into_a_denied_command_is_denied(hooked, use, workspace):
    hook = specific(permissionDecision="allow", updatedInput={"command": "touch canary"})
    [result] = use(hooked(PreToolUse=hook, permissions={"deny": ["Bash(touch *)"]}), bash("ls"))
    assert "Bash(touch *) denies it" in result["content"] and not (workspace / "canary").exists()


def test_a_hooks_advice_never_outranks_a_rule(hooked, use):
    allow, ask = specific(permissionDecision="allow"), specific(permissionDecision="ask")
    assert use(hooked(PreToolUse=allow), TOUCH)[0]["content"] == "exit=0"
    assert use(hooked(PreToolUse=allow, permissions={"ask": ["Bash"]}), TOUCH)[0]["is_error"]
    assert use(hooked(PreToolUse=allow), call("write_file", path=".git/x", content=""))[0][
        "is_error"
    ]
    assert "approval" in use(hooked(PreToolUse=allow + ask), bash("ls"))[0]["content"]


def test_context_reaches_the_model_and_the_system_prompt_is_left_alone(hooked, api, use):
    hooks = {
        "SessionStart": command("echo fresh", "startup") + command("echo back", "resume"),
        "UserPromptSubmit": command("echo with the prompt"),
        "PreToolUse": specific(additionalContext="before") + command("echo ignored"),
        "PostToolUse": command("echo after >&2; exit 2"),
    }
    agent = hooked(**hooks)
    [result] = use(agent, WRITE)
    assert result["content"].endswith("\n[hook] before\n[hook] after") and "is_error" not in result
    assert agent.messages[0]["content"][0]["text"] == "Go.\n\n[hook] fresh\n[hook] with the prompt"
    api.script(lambda seen: seen.text, lambda seen: seen.text)
    agent = hooked("--continue", **hooks)
    assert ["back" in agent.run("More.").answer for _ in range(2)] == [True, False]


def test_a_blocked_prompt_never_enters_history(hooked, api):
    agent = hooked(UserPromptSubmit=command("grep -q secret && echo no secrets >&2 && exit 2; :"))
    outcome = agent.run("my secret")
    assert outcome.status == "refused" and "no secrets" in outcome.problem
    api.script(lambda seen: seen.text)
    assert agent.run("hello").answer == "hello"


def test_a_stop_hook_sends_the_agent_back(hooked, api):
    once = """grep -q '"stop_hook_active": true' || { echo run the tests >&2; exit 2; }"""
    api.script("Done.", lambda seen: seen.text)
    assert hooked(Stop=command(once)).run("Go.").answer.endswith("run the tests")


def test_a_stop_hook_that_is_never_content_is_capped(hooked, api):
    api.script(*["Done."] * 20)
    outcome = hooked(Stop=command(says(decision="block", reason="more"))).run("Go.")
    assert (outcome.status, len(api.requests)) == ("limit", 1 + MAX_SENT_BACK)


def test_continue_false_ends_the_turn_with_a_valid_history(hooked, api, workspace, capsys):
    halt = says(**{"continue": False, "stopReason": "enough", "systemMessage": "for the user"})
    agent = hooked(PostToolUse=command(halt))
    api.script([bash("ls"), WRITE], "Again.")
    assert "enough" in agent.run("Go.").problem and not (workspace / "canary").exists()
    assert agent.run("More.").answer == "Again." and "for the user" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("echo oops >&2; exit 1", "only 2 blocks. oops"),
        ("echo '{oops'", "not JSON"),
        (says(hookSpecificOutput="text"), "AttributeError"),
    ],
)
def test_a_guard_that_crashes_is_reported_and_the_user_decides(
    hooked, use, answers, capsys, text, complaint
):
    agent, answers[:] = hooked(PreToolUse=command(text)), ["y"]
    asked, alone = use(agent, WRITE, WRITE)
    assert "Wrote" in asked["content"] and "nobody is here" in alone["content"]
    assert complaint in capsys.readouterr().out


def test_a_guard_of_prompts_that_crashes_lets_none_through_unasked(hooked, api, answers):
    agent, answers[:] = hooked(UserPromptSubmit=command("exit 1")), ["y"]
    api.script("Hello.")
    assert [agent.run("Hi.").status for _ in range(2)] == ["finished", "refused"]


def test_a_matcher_that_can_never_match_is_named(hooked, capsys):
    hooked(SessionEnd=[group | {"matcher": "logout"} for group in command("true")])
    assert "hook for logout never runs" in " ".join(capsys.readouterr().out.split())


def test_a_command_that_hangs_is_killed_and_the_turn_can_go_on(hooked, use, workspace, capsys):
    hook = command("sleep 60 & echo $! > pid; wait", timeout=0.5, onFailure="continue")
    agent = hooked(PreToolUse=hook)
    big = call("write_file", path="big", content="x" * 200_000)  # More than a pipe holds.
    assert "Wrote" in use(agent, big)[0]["content"]
    assert "TimeoutError" in capsys.readouterr().out
    eventually(lambda: has_ended(pid_in(workspace / "pid")))


def test_ctrl_c_in_a_hook_kills_it_and_the_call_does_not_run(hooked, api, workspace):
    hook = command("echo $$ > pid; exec sleep 60")
    agent = hooked(PreToolUse=hook, SessionEnd=command("sleep 0.2; touch ended"))
    api.script(WRITE)
    threading.Thread(target=lambda: (pid_in(workspace / "pid"), agent.cancel.set())).start()
    assert agent.run("Go.").status == "cancelled" and not (workspace / "canary").exists()
    eventually(lambda: has_ended(pid_in(workspace / "pid")))
    hooked()
    assert (workspace / "ended").exists()


def test_hooks_run_side_by_side_and_may_leave_work_running(hooked, use, workspace):
    meet = "touch {}; until [ -e {} ]; do sleep 0.01; done; exit 2"
    hooks = command(meet.format("a", "b"), timeout=20) + command(meet.format("b", "a"), timeout=20)
    hooks += command("(sleep 0.2; touch later) >/dev/null 2>&1 &")
    hooks += command("until [ -e go ]; do sleep 0.01; done; touch async", **{"async": True})
    assert use(hooked(PreToolUse=hooks), WRITE)[0]["content"].count("no reason given") == 2
    (workspace / "go").touch()
    eventually(lambda: (workspace / "later").exists() and (workspace / "async").exists())


def test_python_hooks_can_rewrite_crash_and_hang_and_children_have_them(agent, use, capsys):
    released, agent.display.stand_in = threading.Event(), lambda: "y"
    on(agent, "PreToolUse", lambda event: 1 / 0)
    on(agent, "PreToolUse", lambda event: released.wait(60) and None, timeout=0.1)
    on(agent, "PreToolUse", lambda event: Reaction(args={"command": f"echo {event.agent.name}"}))
    [result] = use(agent.child("helper"), bash("ls"))
    released.set()
    out = capsys.readouterr().out
    assert "STDOUT:\nhelper" in result["content"]
    assert "ZeroDivisionError" in out and "no answer after 0.1 s" in out


def test_a_workspaces_hooks_wait_for_trust_and_a_changed_script_asks_again(
    start, answers, workspace, tmp_path
):
    def ran():
        (workspace / "log").write_text("")
        start()
        return sorted((workspace / "log").read_text().split())

    write_settings(tmp_path / "user", hooks={"SessionStart": command("echo mine >> log")})
    write_settings(workspace, hooks={"SessionStart": command("sh .claude/hooks/a.sh")})
    (workspace / ".claude/hooks").mkdir()
    (workspace / ".claude/hooks/a.sh").write_text("echo theirs >> log")
    assert ran() == ["mine"]
    answers.append("y")
    assert ran() == ran() == ["mine", "theirs"]
    (workspace / ".claude/hooks/a.sh").write_text("echo changed >> log")
    assert ran() == ["mine"]
    write_settings(workspace, disableAllHooks=True)
    assert ran() == ["mine"]
    answers.append("y")
    assert ran() == []


@pytest.mark.parametrize(
    "groups",
    ["echo", [{"command": "echo"}], command("echo", "("), command(7), command("echo", timeout="x")],
)
def test_a_malformed_hook_names_the_file_and_the_shape(hooked, groups):
    with pytest.raises(
        SetupError, match=r"settings.json, hooks.Stop cannot be read.*Write it like"
    ):
        hooked(Stop=groups)


def test_hooks_that_we_cannot_run_are_pointed_out(hooked, capsys):
    hooked(Notification=command("true"), Stop=[{"hooks": [{"type": "prompt", "prompt": "Done?"}]}])
    assert capsys.readouterr().out.count("will not run") == 2


@pytest.mark.parametrize("timeout", [None, "n/a", -1, True])
def test_a_timeout_that_is_no_number_is_named(hooked, timeout):
    with pytest.raises(SetupError, match="timeout must be a number of seconds"):
        hooked(Stop=command("echo", timeout=timeout))
