"""/undo over turns and restarts, /resume, /model, /diff, /init, and the files of rules."""

import json
import subprocess

import pytest

from common.formats.usage import Usage
from common.services import window
from common.start.prompts import respond
from common.types import SetupError
from oneloop.offline.script import call
from s15_harness.details import undo_store
from s17_goal_loop.code import build as s17
from tests.helpers import FREE, bash, blocks, write

THINKS = {"type": "thinking", "thinking": "Let me see."}


def put(text, path="f"):
    return call("write_file", path=path, content=text)


def test_undo_goes_back_turn_by_turn_after_a_restart(start, agent, use, typed, workspace):
    write(workspace / "f", "0")
    use(agent, call("read_file", path="f"))
    for text in "123":
        use(agent, put(text))
    assert f"/resume {agent.conversation.id}" in typed(start(*FREE), "/undo")
    agent, seen = start(*FREE, "--continue"), ""
    for _ in range(4):
        typed(agent, "/undo")
        seen += (workspace / "f").read_text()
    assert seen == "2100"


def test_a_file_that_cannot_go_back_holds_undo_up_once(agent, use, typed, workspace):
    use(agent, put("1", "first"))
    use(agent, put("2"))
    write(workspace / "f", "the user's")
    assert "left as it is" in typed(agent, "/undo") and "Removed first" in typed(agent, "/undo")
    write(workspace / "f", "2")
    assert "Removed f." in typed(agent, "/undo")


@pytest.mark.parametrize("limit, value", [("MAX_TURNS", 2), ("MAX_BYTES", 25)])
def test_the_oldest_turns_are_let_go(agent, use, typed, workspace, monkeypatch, limit, value):
    monkeypatch.setattr(undo_store, limit, value)
    for name in "abc":
        use(agent, put("ten bytes.", name))
    assert ["Removed" in typed(agent, "/undo") for _ in "abc"] == [True, True, False]
    assert (workspace / "a").exists()


def test_a_damaged_store_stops_only_undo(agent, use, capsys):
    write(undo_store.database(agent), "Not a database. " * 50)
    assert not use(agent, put("1"))[0].get("is_error")
    assert "will not cover" in capsys.readouterr().out
    assert "undo.sqlite" in respond(agent, "/undo").problem


def test_resume_lists_and_goes_on(start, agent, api, typed):
    api.script([THINKS, "Tea it is."], "Other.", "Still tea.")
    agent.run("I like trà.")
    first, agent = agent.conversation.id, start(*FREE)
    agent.run("Something else.")
    agent.on_leave.clear()
    second, listing = agent.conversation.id, typed(agent, "/resume")
    assert f"1  {first}" in listing and "I like trà." in listing and second not in listing
    assert "no conversation" in respond(agent, "/resume 7").problem
    assert "Tea it is." in typed(agent, "/resume 1") and agent.run("And now?").answer
    assert "trà" in str(api.requests[-1]) and "Something else" not in str(api.requests[-1])
    typed(agent, f"/resume {second}")
    assert agent.conversation.id == second


def test_resume_checks_the_saved_state_as_a_restart_does(start, use, typed):
    agent = start(*FREE, build=s17)
    use(agent, bash("true"))
    agent.state.update(goal=7, has_jobs=True)
    agent = start(*FREE, build=s17)
    assert "'goal' is damaged" in typed(agent, "/resume 1")
    assert "none of your jobs" in str(agent.messages) and use(agent, bash("true"))


def test_model_changes_the_next_request(agent, api, typed):
    api.script([THINKS, "One."], "Two.")
    agent.run("Go.")
    assert "claude-sonnet-5-6" in typed(agent, "/model")
    assert "claude-haiku-5-5" in typed(agent, "/model haiku") and agent.run("More.").answer
    assert api.requests[-1]["model"] == "claude-haiku-5-5"
    assert not blocks(api.requests[-1]["messages"], "thinking")
    for wrong in "you", "two words":
        assert respond(agent, f"/model {wrong}").problem and agent.model_id == "claude-haiku-5-5"


def test_a_budget_holds_for_a_child_on_haiku_and_refuses_an_unpriced_model(
    start, api, use, workspace
):
    write(workspace / ".claude/agents/quick.md", "---\ndescription: d\nmodel: haiku\n---\nGo.")
    agent = start("--max-cost", "1")
    api.script("Found.", when="The task.")
    [result] = use(agent, call("delegate", prompt="The task.", agent_type="quick"))
    assert result["content"] == "Found." and agent.model.usage.cost
    assert "models.json" in respond(agent, "/model other").problem


def test_prices_by_date_and_by_size():
    def cost(model, tokens):
        return Usage.of(model, {"input_tokens": tokens}).cost

    assert cost("claude-haiku-4-5-20251001", 100_000) == 0.1 and cost("other", 1) is None
    assert [cost("claude-haiku-5-5", tokens) for tokens in (100_000, 200_000)] == [0.01, 0.1]


def test_the_user_can_give_a_price_and_a_window(start, use, home):
    write(home / "models.json", json.dumps({"mine": {"input": 1, "output": 0, "window": 64_000}}))
    use(agent := start("--model", "mine", "--max-cost", "1"), bash("true"))
    assert agent.model.usage.cost and window.size(agent) == 64_000


@pytest.mark.parametrize("facts", [1, {"input": 1}, {"window": "big"}, {"window": 5}, {"in": 1}])
def test_a_wrong_price_names_its_file(start, home, facts):
    write(home / "models.json", json.dumps({"mine": facts}))
    with pytest.raises(SetupError, match=r"models\.json, mine needs"):
        start()


def test_diff_shows_what_differs_from_the_commit(repository, agent, typed, workspace):
    assert "Nothing has changed" in typed(agent, "/diff")
    write(workspace / "a", "second\x1b]0;title\a")
    write(workspace / "việc", "")
    out = typed(agent, "/diff")
    assert "-first" in out and "+second" in out and "việc is new" in out and "\x1b" not in out
    assert "second" not in typed(agent, "/diff việc")
    subprocess.run(["git", "config", "filter.x.clean", "touch canary"], check=True)
    assert "run a program" in respond(agent, "/diff").problem


def test_diff_without_a_commit_or_a_repository(agent, use, typed, workspace):
    write(workspace / "f", "0")
    use(agent, call("read_file", path="f"), put("1"))
    use(agent, put("2"))
    assert typed(agent, "/diff").splitlines()[-2:] == ["-0", "+2"]
    subprocess.run("git init -q && git add f", shell=True, check=True)
    assert "+2" in typed(agent, "/diff")


def test_init_asks_for_the_file_that_the_project_uses(start, agent, api, workspace):
    api.script(put("Run make.", "AGENTS.md"), "Done.", lambda seen: seen.text)
    respond(agent, "/init")
    assert "Run make." in start().system_prompt()
    write(workspace / "CLAUDE.md", "Old.")
    assert "improve CLAUDE.md" in respond(start(), "/init in Vietnamese").answer


def test_a_users_own_init_stays_theirs(start, api, workspace):
    write(workspace / ".claude/commands/init.md", "Mine.")
    api.script(lambda seen: seen.text)
    assert respond(start(), "/init").answer.startswith("Mine.")


@pytest.mark.parametrize(
    "paths", ['\n  - "src/**/*.{ts,tsx}"', " src/**/*.{ts,tsx}, lib/*", "\n  - **/*.tsx"]
)
def test_a_rule_with_paths_waits_for_such_a_file_and_comes_once(start, use, api, workspace, paths):
    write(workspace / ".claude/rules/style.md", "Use tabs.")
    write(workspace / ".claude/rules/web/react.md", f"---\npaths:{paths}\n---\nNo classes.")
    use(agent := start(*FREE), put("", "src/a.py"))
    assert "Use tabs." in api.requests[0]["system"] and "No classes." not in str(api.requests)
    for name in "ab":
        use(agent, put("", f"src/ui/{name}.tsx"))
        assert str(api.requests[-1]).count("No classes.") == 1
