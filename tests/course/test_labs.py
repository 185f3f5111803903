"""The labs' `--with` files."""

import json
import re

import pytest

from labs import office
from oneloop.offline.script import call
from s03_permissions.sandbox import why_unavailable
from s17_goal_loop.code import build as s17
from tests.helpers import ROOT, bash, contents, need, write, write_settings
from tests.machine import NO_BASH

COST = str(office.value("order", "cost", 7))


def labs(*names):
    return [word for name in names for word in ("--with", str(ROOT / f"labs/{name}.py"))]


def makes(name, text="x"):
    return call("write_file", path=name, content=text)


@pytest.fixture
def trying(start):
    need(not NO_BASH, "bash")
    flags = *labs("tries"), "--permission-mode", "bypassPermissions"
    return lambda *more: start(*flags, *more, build=s17)


def pursue(agent, check):
    return agent.slash_commands["/goal"](agent, f"It is done --check {check}")


def test_each_try_starts_from_the_same_files_and_history(trying, api, workspace):
    agent = trying()
    api.script(makes("earlier"), "Made.")
    pursue(agent, "true")
    sent = len(api.requests)
    api.script(bash("touch wrong; rm earlier"), "Done.", "I did nothing.", makes("right"), "Now.")
    outcome = pursue(agent, "test -e right")
    assert outcome.status == "finished" and "Try 3: the check says yes" in outcome.answer
    assert {path.name for path in workspace.iterdir()} == {"earlier", "right"}
    first, _, second, third, _ = (request["messages"] for request in list(api.requests)[sent:])
    assert first == second == third


def test_the_last_failed_try_stays_and_is_no_success(trying, api, workspace):
    api.script(makes("one"), "Done.", makes("two"), "Done.")
    outcome = pursue(trying("--tries", "2"), "false")
    assert outcome.status == "limit" and "No try passed" in outcome.problem
    assert [path.name for path in workspace.iterdir()] == ["two"]


def test_rounds_are_still_counted_after_a_try_is_taken_back(trying, api):
    agent, goals = trying("--tries", "2"), []
    api.always(lambda seen: goals.append(agent.state["goal"]) or "Done.")
    pursue(agent, "false")
    assert len(goals) == 2 and goals[0] is goals[1]


def test_tries_ask_the_model_just_what_afresh_asks(start, trying, api, workspace, monkeypatch):
    sent = []
    monkeypatch.setattr("s17_goal_loop.afresh.vary", lambda agent, how: sent[-1].append(how))
    flags = "--afresh", "--permission-mode", "bypassPermissions"
    for open_one in trying, lambda: start(*flags, build=s17):
        sent.append([])
        agent, before = open_one(), len(api.requests)
        api.script(makes("wrong"), "Done.", "No.", makes("right"), "Now.")
        assert pursue(agent, "test -e right").status == "finished"
        (workspace / "right").unlink()
        histories = (str(request["messages"]) for request in list(api.requests)[before:])
        sent[-1] += [re.sub(r"toolu_\w+|'signature': '.*?'", "", text) for text in histories]
    assert sent[0] == sent[1] and {"temperature": 0.8, "seed": 2} in sent[0]


def test_a_judge_chooses_if_there_is_no_check(trying, api):
    api.script("One.", "No, it is not.", "Two.", "**Yes**")
    assert trying().run("Go.").answer.startswith("Two.\nTry 1: the judge says no.")


def test_a_judge_never_overrules_a_check(trying, api):
    api.script("One.", "Yes.", "Two.")
    outcome = pursue(trying("--judge", "--tries", "2"), "false")
    assert "Try 1: the check says no, and the judge says yes.\nTry 2: the check" in outcome.problem


def test_a_try_that_weakens_a_test_does_not_meet_the_goal(trying, api, workspace):
    (workspace / "test_it.sh").write_text("false")
    api.script(bash("echo true > test_it.sh"), "Done.")
    outcome = pursue(trying("--max-rounds", "1"), "sh test_it.sh")
    assert outcome.status == "limit" and "test_it.sh" in outcome.problem


def test_tries_need_s17(oneloop, offline):
    code, out = oneloop("run", "s02", *labs("tries"), "-p", "Go.")
    assert code == 2 and "Use it with s17" in out


@pytest.mark.parametrize(("flags", "tools"), [((), 100), (("--few",), 10)])
def test_the_office_has_its_tools(start, use, api, flags, tools):
    [result] = use(start(*labs("office"), *flags), call("office__order_cost", id=7))
    assert result["content"] == COST and len(api.requests[0]["tools"]) == 1 + tools


def test_an_office_task_passes_only_with_the_right_number(server, api, oneloop, workspace):
    need(not why_unavailable(), "bubblewrap")
    office.write_tasks(workspace / "tasks", 1)
    total = office.value("order", "cost", 102) + office.value("order", "cost", 103)
    api.script(f"It is {total:,} euros.", f"{total}0")
    out = oneloop("eval", "tasks/sum-of-2-cost", "--agent", "s01", "--runs", "2", "--yes")[1]
    assert re.findall(r"\] (\w+)", out) == ["pass", "FAIL"]


def test_a_tool_that_is_found_runs_and_never_joins_the_list(start, use, api):
    agent = start(*labs("office", "tool_search"), build=s17)
    found, none = use(agent, *(call("find_tools", query=q) for q in ("orders' costs", "zebra")))
    assert json.loads(found["content"].splitlines()[0])["name"] == "office__order_cost"
    right, wrong, ours = use(
        agent,
        call("use_tool", name="office__order_cost", arguments={"id": 7}),
        call("use_tool", name="office__order_cost", arguments={"number": 7}),
        call("use_tool", name="use_tool", arguments={}),
    )
    assert right["content"] == COST and none["is_error"] and wrong["is_error"] and ours["is_error"]
    assert all(request["tools"] == api.requests[0]["tools"] for request in api.requests)
    assert "office__" not in json.dumps(api.requests[0]["tools"])


@pytest.mark.parametrize("lab", ["tool_search", "code_mode"])
def test_each_inner_call_passes_the_gate(start, use, answers, workspace, lab):
    need(lab == "tool_search" or not why_unavailable(), "bubblewrap")
    write_settings(workspace, permissions={"deny": ["office__order_tax"]})

    def inner(name):
        if lab == "tool_search":
            return call("use_tool", name=name, arguments={"id": 7})
        return call("run_script", code=f"print({name}(7))")

    answers += ["n", "y"]
    names = "office__order_cancel", "office__order_cancel", "office__order_tax"
    no, yes, denied = use(start(*labs("office", lab), build=s17), *map(inner, names))
    assert "was not run" in no["content"] and "Cancelled order 7" in yes["content"]
    assert "Error" in denied["content"]


@pytest.fixture
def script(start, use):
    need(not why_unavailable(), "bubblewrap")
    agent = start(*labs("office", "code_mode"))
    return lambda code: use(agent, call("run_script", code=code))[0]["content"]


def test_only_what_a_script_prints_reaches_the_model(script, api):
    total = sum(office.value("order", "cost", id) for id in range(50))
    assert script("print(sum(office__order_cost(id=n) for n in range(50)))") == f"{total}\n"
    assert len(api.requests) == 2


def test_a_script_reaches_no_file_and_no_variable(script, workspace, monkeypatch):
    monkeypatch.setenv("CANARY", "tweet")
    canary, before = write(workspace / "canary", "tweet"), contents(workspace)
    assert "FileNotFoundError" in script(f"print(open({str(canary)!r}).read())")
    assert "Read-only" in script("open('new', 'w')")
    assert "tweet" not in script("import os; print(os.environ)") and contents(workspace) == before


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("while True: office__order_cost(1)", "after 200 calls"),
        ("import os; os._exit(1)", "broke off"),
        ("print('so far'); 1 / 0", "so far\nZeroDivisionError"),
        ("def", "SyntaxError"),
    ],
)
def test_a_faulty_script_gives_a_result(script, code, said):
    assert said in script(code)


def test_lab_2_changes_only_the_text_that_is_named(start, use, api):
    agent = start(*labs("words"), "--better", "error")
    wrong, right = use(agent, call("lookup", key="apples"), call("lookup", key="apple"))
    assert "one of: apple" in wrong["content"] and right["content"] == "412"
    assert api.requests[0]["tools"][-1]["description"] == "Looks something up."


def test_lab_4_retries_and_turns_caching_off(offline, api, oneloop, monkeypatch):
    monkeypatch.setattr("common.client.model.RETRY_WAITS", (0, 0))
    api.script("Hello there.")
    flags = *labs("wire"), "--fail", "2", "--no-cache"
    code, out = oneloop("run", "s01", *flags, "-p", "Hi")
    assert code == 0 and "Retry 2 of 2" in out and re.search(r"\$0\.000\d+ so far", out)
    assert "cache_control" not in api.requests[0]
