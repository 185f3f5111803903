"""Whatever the model, the server and the user do, the last chapter keeps the invariants."""

import copy
from collections import Counter

import pytest
from hypothesis import HealthCheck, example, given, seed, settings
from hypothesis import strategies as st

from common.inbox import Notice
from common.start.prompts import respond
from common.tools import Effect, tool
from common.waiting import wake
from oneloop.offline.rules import check_history
from oneloop.offline.script import OVERLOADED, Failure, Reply, call
from s17_goal_loop.code import build as s17
from tests.helpers import FREE, bash, todos, write

MAX_STEPS = 3
FLAGS = [*FREE, "--max-steps", str(MAX_STEPS), "--context-window", "9000", "--max-rounds", "2"]

words = st.sampled_from(["Done.", "", " \n", "Xin chào \x1b[2J", "bad \ud83d", "long " * 400])
calls = st.sampled_from(
    [
        call("read_file", path="big"),
        call("read_file", path="missing"),
        call("write_file", path="new", content="x"),
        call("write_file", path=".claude/settings.json", content="{}"),  # The gate refuses it.
        call("no_such_tool"),
        call("bash", wrong=1),
        bash("cat big big; exit 3"),
        todos("in_progress", "pending"),
        call("remember", name="go", text="Go on."),
        call("delegate", prompt="Help.", agent_type="explorer"),
        call("delegate", prompt="Help."),
        call("job_start", command="echo hi"),
        call("happen", what="interrupt"),
        call("happen", what="notice"),
    ]
)
blocks = st.lists(calls | words, max_size=4)
STOPS = ["max_tokens", "end_turn", "tool_use", "refusal", "model_context_window_exceeded", "new"]
FAILURES = [
    OVERLOADED,
    Failure(401),
    Failure(400, "invalid_request_error", "prompt is too long: 9001 tokens > 8000"),
]
replies = st.one_of(
    st.builds(Reply, st.lists(calls, min_size=1, max_size=3)),
    st.builds(Reply, blocks),
    st.builds(Reply, blocks, st.sampled_from(STOPS)),
    st.builds(Reply, blocks, breaks=st.sampled_from(["early", "cut", "overloaded"])),
    st.sampled_from([*FAILURES, Reply(["A pause."], "pause_turn"), "interrupt", "notice"]),
)
ACTS = ["na\udcefve", "/compact \udcef", "/undo", "/goal \udcef --check false", "wake", "restart"]
turns = st.tuples(st.just("Go on.") | st.sampled_from(ACTS), st.lists(replies, max_size=8))


@pytest.fixture
def build():
    return s17


class Watched:
    """An agent, with a record of each breach. A wrapper cannot assert: its errors are caught."""

    def __init__(self, agent, seen):
        self.agent, self.seen, self.breaches, self.ran = agent, seen, [], set()
        self.history, self.fixed, self.steps = copy.deepcopy(agent.messages), None, 0
        agent.display.console.quiet = True
        agent.add_tools(tool(lambda args: Effect("bookkeeping"))(self.happen))
        agent.around_tool.append(self.before_a_call)
        agent.around_model.append(self.before_a_step)
        agent.around_turn.insert(0, self.before_the_loop)
        self.replace, agent.conversation.replace = agent.conversation.replace, self.compacted

    def happen(self, what: str) -> str:
        self.seen[what] += 1
        if what == "interrupt":
            self.agent.cancel.set()
        else:
            self.agent.inbox.put(Notice("A job ended.", "job"))
        return "It happened."

    def before_a_call(self, agent, inner, call):
        appended = [block.get("id") for block in agent.messages[-1]["content"]]
        if call.id not in appended or call.id in self.ran:
            self.breaches.append(f"{call} ran before its reply was appended, or ran twice")
        self.ran.add(call.id)
        return inner(call)

    def before_the_loop(self, agent, inner, turn):
        self.steps = 0
        return inner(turn)

    def before_a_step(self, agent, inner, messages):
        if agent is self.agent:
            self.steps += 1
            self.check()
        return inner(messages)

    def compacted(self, messages):
        self.seen["compaction"] += 1
        self.check()
        self.replace(messages)
        self.history = copy.deepcopy(self.agent.messages)

    def check(self):
        messages, saved = self.agent.messages, self.agent.conversation
        assert self.breaches == [] and self.steps <= MAX_STEPS
        assert messages[: len(self.history)] == self.history
        self.history = copy.deepcopy(messages)
        if messages:
            check_history(messages)
        if saved.system:
            self.fixed = self.fixed or copy.deepcopy((saved.system, saved.tools))
            assert (saved.system, saved.tools) == self.fixed


def test_the_invariants_hold_and_history_only_grows(start, api, workspace):
    write(workspace / "big", "a line of the file\n" * 400)
    seen = Counter()

    @seed(17)
    @settings(max_examples=120, deadline=None, database=None, suppress_health_check=[*HealthCheck])
    @given(st.lists(turns, min_size=1, max_size=5))
    @example([("Go on.", [bash(f"echo {n}") for n in range(8)]), ("Go on.", [])])  # the step cap
    def converse(turns):
        watched, waiting = Watched(start(*FLAGS), seen), []

        def play(_):
            reply = waiting.pop(0) if waiting else "Done."
            return watched.happen(reply) if reply in ("interrupt", "notice") else reply

        api.always(play)
        api.rejections.clear()
        for act, waiting[:] in turns:
            agent, outcome = watched.agent, None
            agent.cancel.clear()
            if act == "restart" and agent.messages:
                watched = Watched(start(*FLAGS, "--resume", agent.conversation.id), seen)
                assert watched.agent.messages[: len(agent.messages)] == agent.messages
            elif act == "wake" and (notice := agent.inbox.take()):
                outcome = wake(agent, notice)
            else:
                outcome = respond(agent, act)
            seen[outcome.status if outcome else act] += 1
            watched.check()
            assert api.rejections == []

    converse()
    wanted = {"interrupt", "notice", "compaction", "restart", "finished", "cancelled", "refused"}
    assert wanted | {"out_of_steps", "limit"} <= set(seen), "the examples miss a kind of event"
