"""What small models, and the servers that run them, get wrong."""

import json

import pytest

from oneloop.offline.script import call
from s05_todo.code import build as s05
from s08_compaction.code import build as s08
from s11_background.code import build as s11
from tests.common.wires.conftest import DONE, calls, delta, error, says
from tests.helpers import FREE, bash, blocks

CALL = json.dumps({"name": "bash", "arguments": {"command": "touch canary"}})
AS_TEXT = [CALL, f"```json\n{CALL}\n```", f"<tool_call>\n{CALL}\n</tool_call>", f"[{CALL}]"]


def in_pieces(text):
    return [
        *(delta(content=text[at : at + 3]) for at in range(0, len(text), 3)),
        delta("stop"),
        DONE,
    ]


def counted(reply, tokens):
    usage = {"choices": [], "usage": {"prompt_tokens": tokens, "completion_tokens": 5}}
    return [*reply[:-1], usage, DONE]


@pytest.mark.parametrize("text", [*AS_TEXT, f"<think>Hm.</think>\n{CALL}"])
def test_a_reply_that_is_only_a_call_runs(chat, connect, workspace, capsys, text):
    chat.replies += [in_pieces(text), says("Done.")]
    assert connect().run("Go.").answer == "Done." and (workspace / "canary").exists()
    assert '"arguments"' not in capsys.readouterr().out


@pytest.mark.parametrize("text", AS_TEXT)
def test_it_meets_the_gate_and_on_the_messages_wire_too(api, start, workspace, text):
    api.script(text, "Refused.")
    agent = start("--sandbox", "off", build=s05)
    assert agent.run("Go.").answer == "Refused." and not (workspace / "canary").exists()
    assert blocks(agent.messages, "tool_result")[0]["is_error"]


@pytest.mark.parametrize(
    "text", [f"A call looks like this:\n{AS_TEXT[2]}", f"{CALL}\nis a call.", '{"name": "Lan"}']
)
def test_a_quoted_call_and_other_json_stay_text(chat, connect, workspace, capsys, text):
    chat.replies += [in_pieces(text)]
    assert connect().run("Go.").answer == text and text in capsys.readouterr().out
    assert not list(workspace.iterdir())


def test_think_tags_are_reasoning_and_are_not_sent_back(chat, connect):
    chat.replies += [in_pieces("<think>A secret plan.</think>\n\nFour."), says("Five.")]
    agent = connect()
    assert agent.run("Go.").answer == "Four." and agent.run("More.").answer == "Five."
    assert "secret plan" in str(agent.messages) and "secret plan" not in str(chat.requests[1])


@pytest.mark.parametrize("cycle", [["echo a"], ["echo a", "echo b"]])
def test_a_model_that_repeats_itself_is_told_and_then_stopped(api, agent, cycle):
    api.script(*(bash(command) for command in (cycle * 6)[: 5 + len(cycle)]), "Fine.")
    outcome = agent.run("Go.")
    assert outcome.status == "out_of_steps" and "repeated itself" in outcome.problem
    told = ["will not help" in block["content"] for block in blocks(agent.messages, "tool_result")]
    assert told == [False] * (len(cycle) + 1) + [True] * 4
    assert agent.run("Go on.").answer == "Fine."


def test_progress_and_polling_are_not_repeats(api, start):
    agent = start(*FREE, build=s11)
    between_edits = [step for n in range(7) for step in (bash("false"), bash(f"echo {n}"))]
    job = [call("job_start", command="sleep 30"), *[call("job_output", id=1)] * 8]
    for steps in between_edits, [bash("sleep 0.01; echo waiting")] * 8, job:
        api.script(*steps, "Done.")
        assert agent.run("Go.").answer == "Done."
    assert "will not help" not in str(agent.messages)


def test_after_a_compaction_the_same_calls_are_new_again(api, start):
    agent, looks = start(*FREE, build=s08), [call("glob", pattern=f"{n}*") for n in range(6)]

    def compact(agent, inner, messages):
        if agent.conversation.steps == len(looks):
            agent.conversation.replace(messages[:1])
        return inner(messages)

    agent.around_model.append(compact)
    api.script(*looks, *looks, "Done.")
    assert agent.run("Go.").answer == "Done."


def test_a_server_that_drops_old_messages_is_noticed_and_the_history_compacted(
    chat, connect, capsys
):
    chat.replies += [counted(says("One."), 4000), counted(says("Two."), 2500)]
    chat.replies += [says("A summary."), counted(says("Three."), 900)]
    agent = connect(*FREE, build=s08)
    assert [agent.run("Go.").answer for _ in range(3)] == ["One.", "Two.", "Three."]
    out = capsys.readouterr().out
    assert out.count("dropping old messages") == 1 and "Compacted" in out


def test_a_count_that_falls_by_the_old_reasoning_is_no_alarm(chat, connect, capsys):
    thinking = [delta(reasoning_content="Hm. " * 3000), *calls("bash", command="true")]
    chat.replies += [counted(thinking, 600), counted(says("A."), 3600), counted(says("B."), 650)]
    agent = connect()
    assert agent.run("Go.").answer + agent.run("Go.").answer == "A.B."
    assert "dropping" not in capsys.readouterr().out


def test_a_template_whose_roles_must_alternate(chat, connect):
    def mistral(request):
        spoken = [m for m in request["messages"][1:] if m["role"] != "tool"]
        roles = [message["role"] for message in spoken if not message.get("tool_calls")]
        if roles != (["user", "assistant"] * len(roles))[: len(roles)]:
            return error(500, "conversation roles must alternate user/assistant/user/assistant/...")
        return says("Going on.")

    chat.replies += [calls("bash", command="true"), mistral, mistral, mistral]
    agent = connect("--max-steps", "1")
    assert agent.run("Go.").status == "out_of_steps"
    assert agent.run("Again.").answer == agent.run("And again.").answer == "Going on."
