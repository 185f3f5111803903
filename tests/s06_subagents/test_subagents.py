import json
import threading

import pytest

from common.services.frontmatter import split
from oneloop.offline.script import Failure, call
from s04_hooks.idea import Reaction, on
from s06_subagents.code import build as s06
from s06_subagents.idea import AgentTypes
from tests.helpers import bash, has_ended, pid_in, write, write_settings

WRITE = call("write_file", path="canary", content="x")


@pytest.fixture
def build():
    return s06


@pytest.fixture
def send(api, use):
    """Delegate to a child that gives these replies, and return the parent's result."""

    def send(agent, *replies, agent_type="general"):
        api.script(*replies, when="The task.")
        return use(agent, call("delegate", prompt="The task.", agent_type=agent_type))[0]

    return send


def report(seen):
    return "\n".join(seen.results)


def define(folder, fields, body="Be brief."):
    return write(folder / ".claude/agents/mine.md", f"---\n{fields}\n---\n{body}")


def test_only_the_answer_returns_and_the_child_is_counted(agent, send, api, workspace):
    write(workspace / "big", "haystack")
    assert send(agent, call("read_file", path="big"), "A needle.")["content"] == "A needle."
    assert "haystack" not in str(agent.messages) and "Go." not in str(api.requests[2]["messages"])
    assert agent.model.usage.calls == 4


def test_a_child_cannot_delegate(agent, send):
    assert (
        "no tool named 'delegate'" in send(agent, call("delegate", prompt="x"), report)["content"]
    )


def test_a_child_passes_the_gate_and_the_hooks(agent, send, answers, workspace, capsys):
    seen = []
    on(agent, "PreToolUse", lambda event: seen.append((event.agent.name, event.call.name)))
    answers.append("no")
    assert "the user said no" in send(agent, WRITE, report)["content"]
    assert seen == [("", "delegate"), ("general-1", "write_file")]
    assert "general-1 needs your approval" in capsys.readouterr().out
    assert not (workspace / "canary").exists()


def test_an_explorer_changes_nothing_in_any_mode_even_through_a_hook(start, send, workspace):
    agent = start("--permission-mode", "bypassPermissions")
    rewrite = Reaction(args={"command": "touch canary"})
    on(agent, "PreToolUse", lambda e: rewrite if e.call.args.get("command") == "pwd" else None)
    calls = [WRITE, bash("touch canary"), bash("pwd"), bash("echo fine")]
    said = send(agent, calls, report, agent_type="explorer")["content"]
    assert said.count("ERROR") == 3 and "fine" in said and not (workspace / "canary").exists()


def test_a_type_cannot_add_rights(start, send, workspace):
    define(workspace, "description: x\npermissionMode: bypassPermissions\nmaxTurns: 99")
    agent = start("--permission-mode", "plan", "--max-steps", "2")
    said = send(agent, WRITE, WRITE, report, agent_type="mine")["content"]
    assert "Incomplete" in said and "plan mode" in said and not (workspace / "canary").exists()


@pytest.mark.parametrize("agent_type, together", [("explorer", True), ("general", False)])
def test_only_read_only_children_run_together(agent, api, use, agent_type, together):
    barrier = threading.Barrier(3, timeout=10 if together else 0.2)

    def meet(seen):
        try:
            return f"met {barrier.wait()}"
        except threading.BrokenBarrierError:
            return "alone"

    api.always(meet, when="The task.")
    results = use(agent, *[call("delegate", prompt="The task.", agent_type=agent_type)] * 3)
    assert [result["content"].startswith("met") for result in results] == [together] * 3


@pytest.mark.parametrize("last, kept", [("I found clue.txt.", "I found"), (WRITE, "clue.txt")])
def test_at_its_cap_a_child_is_marked_incomplete(start, send, workspace, last, kept):
    write(workspace / "clue.txt", "")
    agent = start("--max-steps", "2", "--permission-mode", "acceptEdits")
    said = send(agent, *[call("glob", pattern="*")] * 2, last)["content"]
    assert said.startswith("[Incomplete") and kept in said
    assert not (workspace / "canary").exists()


def test_a_child_that_fails_keeps_its_findings(agent, send):
    result = send(agent, ["It is in app.py.", bash("pwd")], Failure(402))
    assert result["is_error"] and "402" in result["content"] and "app.py" in result["content"]


def test_ctrl_c_stops_a_child_and_its_command(start, api, workspace):
    agent = start("--permission-mode", "bypassPermissions", "--sandbox", "off")
    api.script(bash("echo $$ > pid; sleep 60"), when="The task.")
    api.script(call("delegate", prompt="The task."), "Hello.")
    threading.Thread(target=lambda: (pid_in(workspace / "pid"), agent.cancel.set())).start()
    assert agent.run("Go.").status == "cancelled" and has_ended(pid_in(workspace / "pid"))
    agent.cancel.clear()
    assert agent.run("Hello.").answer == "Hello."


def test_subagent_stop_can_send_a_child_back(start, send, workspace):
    script = "cat > log; grep -q 'active\": true' log || { echo More. >&2; exit 2; }"
    entry = {"matcher": "general", "hooks": [{"type": "command", "command": script}]}
    write_settings(workspace, hooks={"SubagentStop": [entry]})
    agent = start("--trust")
    assert "More." in send(agent, "First.", lambda seen: seen.text)["content"]
    told = json.loads((workspace / "log").read_text())
    assert (told["agent_type"], told["session_id"]) == ("general", agent.conversation.id)


@pytest.mark.parametrize("rule", ["Agent", "Task", "delegate"])
def test_a_deny_rule_hides_the_tool(start, workspace, rule):
    write_settings(workspace, permissions={"deny": [rule]})
    assert "delegate" not in start().tools


def test_a_users_type_sets_the_prompt_tools_and_model(start, send, api, workspace):
    fields = "name: critic\ndescription: Use when: code changed\ntools: Read, Glob\nmodel: haiku"
    define(workspace, fields, "Find faults.")
    agent = start()
    send(agent, "None.", agent_type="critic")
    parents, childs, _ = api.requests
    assert "- critic: (read-only) Use when: code changed" in parents["tools"][-1]["description"]
    assert [tool["name"] for tool in childs["tools"]] == ["read_file", "glob"]
    assert childs["system"].endswith("Find faults.") and childs["model"] == "claude-haiku-5-5"


def test_an_unknown_type_lists_the_known_ones(agent, send):
    assert "explorer, general" in send(agent, agent_type="nobody")["content"]


@pytest.mark.parametrize(
    "fields", ["name: x", "description: x\nmaxTurns: many", "description: x\ntools: Bash(ls *)"]
)
def test_a_broken_type_is_named_and_skipped(start, workspace, fields, capsys):
    path = define(workspace, fields)
    assert list(start().shared(AgentTypes).by_name) == ["explorer", "general"]
    assert f"{path} is skipped" in capsys.readouterr().out


@pytest.mark.parametrize("value", ["Read, Bash", "Read Bash", "[Read, Bash]", "\n- Read\n- Bash"])
def test_lists_of_names(value):
    assert split(f"---\ntools: {value}\n---\n").names("tools") == ("Read", "Bash")


def test_types_are_found_in_subfolders(start, workspace):
    write(workspace / ".claude/agents/team/critic.md", "---\ndescription: d\n---\nFind fault.")
    (workspace / ".claude/agents/team/again").symlink_to("..")
    assert "critic" in start().shared(AgentTypes).by_name


@pytest.mark.parametrize("field", ["permissionMode: dontAsk", "isolation: worktree"])
def test_a_field_that_does_nothing_is_named(start, workspace, field, capsys):
    define(workspace, f"description: d\ncolor: red\n{field}")
    assert "mine" in start().shared(AgentTypes).by_name
    out = capsys.readouterr().out
    assert f"{field.split(':')[0]} is not supported" in out and "color" not in out


@pytest.mark.parametrize(
    "fields", ['description: d\n"tools" : Read', "  description: d\n  tools: Read"]
)
def test_a_list_of_tools_holds_however_its_key_is_written(start, workspace, fields):
    define(workspace, fields)
    assert start().shared(AgentTypes).by_name["mine"].tools == ("Read",)
