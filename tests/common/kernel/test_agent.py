from copy import copy
from dataclasses import replace
from threading import Thread

import pytest

from common.agent import Agent
from common.inbox import Notice
from common.marks import LOOK_ONLY
from oneloop.offline.script import Seen
from tests.helpers import bash, blocks, eventually, has_ended, pid_in


def test_a_later_wrapper_goes_around_the_earlier_on_every_seam(agent, use):
    order = []

    def named(name):
        def wrapper(agent, inner, value):
            order.append(name)
            return inner(value)

        return wrapper

    for seam in ("turn", "model", "tool"):
        getattr(agent, f"around_{seam}").extend([named(f"{seam} 1"), named(f"{seam} 2")])
    use(agent, bash("true"))
    assert ", ".join(order) == "turn 2, turn 1, model 2, model 1, tool 2, tool 1, model 2, model 1"


def test_ctrl_c_in_the_first_of_two_calls_answers_both(agent, api, workspace):
    api.script([bash("echo $$ > pid; sleep 300"), bash("touch canary")], "Here again.")
    Thread(target=lambda: (pid_in(workspace / "pid"), agent.cancel.set())).start()
    assert agent.run("Go.").status == "cancelled"
    eventually(lambda: has_ended(pid_in(workspace / "pid")))

    agent.cancel.clear()
    assert agent.run("Still there?").answer == "Here again."
    results = blocks(api.requests[-1]["messages"], "tool_result")
    assert ["interrupted" in result["content"] for result in results] == [True, True]
    assert not (workspace / "canary").exists()


def test_a_turn_stopped_at_the_cap_can_go_on(start, api):
    agent = start("--max-steps", "2")
    api.script(bash("true"), bash("true"), "Finished.")
    outcome = agent.run("Go.")
    assert outcome.status == "out_of_steps" and "--max-steps" in outcome.problem
    assert agent.run("Go on.").answer == "Finished."


def test_notices_follow_the_results_and_precede_the_model_wrappers(agent, api):
    last_seen = []

    def deliver(agent, inner, call):
        agent.inbox.put(Notice("A job ended.", "job"))
        agent.inbox.put(Notice("It is noon.", "schedule", when_idle=True))
        return inner(call)

    def watch(agent, inner, messages):
        last_seen.append(messages[-1]["content"][0].get("text"))
        return inner(messages)

    agent.around_tool.append(deliver)
    agent.around_model.append(watch)
    api.script(bash("true"), "Done.")
    agent.run("Go.")
    assert [block["type"] for block in Seen(api.requests[-1]).blocks] == ["tool_result", "text"]
    assert last_seen == ["Go.", "A job ended."]
    assert agent.inbox.take().text == "It is noon." and not agent.inbox


def test_system_and_tools_are_fixed_at_the_first_request(agent, api, use):
    use(agent, bash("true"))
    agent.instructions.append("Something new.")
    del agent.tools["bash"]
    [result] = use(agent, bash("true"))
    assert "no tool named 'bash'" in result["content"]
    first, last = api.requests[0], api.requests[-1]
    assert (first["system"], first["tools"]) == (last["system"], last["tools"])


def test_a_child_has_the_tool_wrappers_but_not_the_turn_wrappers_or_history(agent, use, chapter):
    seen = []
    agent.around_tool.append(lambda a, inner, call: seen.append(f"tool {a.name}") or inner(call))
    agent.around_turn.append(lambda a, inner, turn: seen.append(f"turn {a.name}") or inner(turn))
    agent.state["mine"] = "secret"
    child = agent.child("helper")
    assert use(child, bash("echo hi"))[0]["content"].endswith("hi")
    assert seen == ["tool helper"]
    its_own = {} if chapter.short == "s01" else {"request": "Go."}  # Compaction keeps that.
    assert (agent.messages, child.state) == ([], its_own)
    assert agent.model.usage.calls == 2
    assert child.cancel is agent.cancel and child.shared(list) is agent.shared(list)
    assert child.conversation.path.parent.name == agent.conversation.id


def test_a_change_to_a_child_never_reaches_its_parent(agent):
    def containers():
        return {n: copy(v) for n, v in vars(agent).items() if isinstance(v, list | dict | set)}

    before, child = containers(), agent.child("helper")
    child.add_tools(replace(agent.tools["bash"], name="other"), inherited=False)
    child.flags.add_argument("--theirs")
    for name in before.keys() - {"_shared"}:
        getattr(child, name).clear()
    assert containers() == before and "--theirs" not in agent.flags.format_help()


def test_a_cancel_stops_one_turn_and_a_child_leaves_it_set(agent, api):
    api.script(lambda seen: agent.cancel.set() or "Too late.", "Here again.")
    assert agent.run("Go.").status == "cancelled"
    assert agent.child("helper").run("Go.").status == "cancelled"
    assert agent.run("Again.").answer == "Here again."


@pytest.mark.parametrize("name, runs", [("look_onyl", False), ("LOOK-ONLY", False), ("mine", True)])
def test_a_misspelt_mark_stops_the_call(agent, use, workspace, name, runs):
    assert LOOK_ONLY == "look_only"
    agent.around_tool.append(lambda agent, inner, call: inner(call.marked(name, "Only look.")))
    [result] = use(agent, bash("touch canary"))
    assert (workspace / "canary").exists() == runs == ("no mark" not in result["content"])


def test_an_agent_that_was_never_opened_says_so(workspace):
    assert "open_agent" in Agent().run("Go.").problem and not list(workspace.iterdir())
