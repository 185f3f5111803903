"""The checks for exercise s01. The model's replies are scripted."""

import copy
from typing import Any

from common.agent import Agent
from common.text import text_of
from common.tools import tool
from common.types import Block
from course.exercises.checking import about, require
from course.exercises.trial import on_trial
from oneloop.offline.script import call
from s01_agent_loop.code import build

THINKING = {"type": "thinking", "thinking": "", "signature": "abc"}
NOT_APPENDED = "Not appending the reply"
BAD_RESULT = "A missing result, or an invented id"
ANSWER = [THINKING, {"type": "text", "text": "Done."}]


def calling(*ids: str) -> list[Block]:
    calls = [{"type": "tool_use", "id": id, "name": "bash", "input": {}} for id in ids]
    return [THINKING, {"type": "text", "text": "Let me look."}, *calls]


class Run:
    """One run of the learner's loop, and what it did."""

    def __init__(self, work: Any, replies: list[list[Block]], max_steps: int = 10) -> None:
        self.replies = replies
        self.messages: list[Any] = [{"role": "user", "content": [{"type": "text", "text": "Go."}]}]
        self.sent: list[Any] = []
        self.last_when_run: Any = None
        self.ran: list[list[str]] = []
        self.status = work.agent_loop(self.messages, self.ask_model, self.run_tools, max_steps)

    def expect_status(self, status: str) -> None:
        require(self.status == status, f"you return {status!r}.", f"you returned {self.status!r}.")

    def ask_model(self, messages: list[Any]) -> list[Block]:
        require(
            len(self.sent) < len(self.replies),
            "you stop after a reply with no call, or after max_steps replies.",
            "you asked the model again.",
            "Invariant 3: there is always an exit.",
        )
        self.sent.append(copy.deepcopy(messages))
        return copy.deepcopy(self.replies[len(self.sent) - 1])

    def run_tools(self, calls: list[Block]) -> list[Any]:
        require(isinstance(calls, list), "run_tools is given a list.", f"it got {calls!r}.")
        kinds = [call["type"] for call in calls]
        require(
            set(kinds) <= {"tool_use"},
            "run_tools is given only the reply's tool_use blocks.",
            f"it got blocks of the types {kinds}.",
        )
        self.last_when_run = copy.deepcopy(self.messages[-1])
        self.ran.append([call["id"] for call in calls])
        return [{"content": f"from {call['id']}", "is_error": call["id"] == "b"} for call in calls]


@about("agent_loop")
def check_an_answer(work: Any) -> None:
    """A reply with no call ends the loop."""
    run = Run(work, [ANSWER])
    run.expect_status("finished")
    require(
        run.messages[1:] == [{"role": "assistant", "content": ANSWER}],
        "the last reply is appended too, whole, as one assistant message.",
        f"`messages` gained {run.messages[1:]}.",
        "The model remembers nothing but `messages`, so append to that list, and not to a copy.",
        "" if run.messages[1:] else NOT_APPENDED,
    )


@about("agent_loop")
def check_the_order(work: Any) -> None:
    """Invariant 1: the reply is appended before its tools run."""
    run = Run(work, [calling("a"), ANSWER])
    ran = sum(map(len, run.ran))
    require(ran == 1, "the model made one call, so it runs once.", f"it ran {ran} times.")
    require(
        run.last_when_run == {"role": "assistant", "content": calling("a")},
        "when the tools run, the whole reply is the last message.",
        f"the last message was {run.last_when_run}.",
        "A result can only answer a call that is already in the history.",
        NOT_APPENDED,
    )


@about("agent_loop")
def check_the_results(work: Any) -> None:
    """Invariant 2: each call gets exactly one result, with its id."""
    run = Run(work, [calling("a", "b", "c"), ANSWER])
    require(len(run.sent) == 2, "the model is asked again, to see the results.", "you stopped.")
    require(
        len(run.ran) == 1,
        "run_tools is given all of a reply's calls at once, since it picks their order.",
        f"it was called {len(run.ran)} times.",
    )
    added = run.sent[1][2:]
    require(len(added) == 1, "the results go back in one message.", f"they were in {len(added)}.")
    role, results = added[0]["role"], added[0]["content"]
    require(role == "user", 'results have the role "user".', f"yours have {role!r}.")
    require(isinstance(results, list), "their content is a list of blocks.", f"it is {results!r}.")
    ids = [result.get("tool_use_id") for result in results]
    require(
        ids == ["a", "b", "c"],
        "results with the tool_use_ids a, b and c, which are the calls' ids.",
        f"yours have {ids}.",
        "The API refuses a request with a dropped result or a wrong id.",
        BAD_RESULT,
    )
    wanted = {"type": "tool_result", "tool_use_id": "b", "content": "from b", "is_error": True}
    require(results[1] == wanted, f"the second result should be {wanted}.", f"it is {results[1]}.")


@about("agent_loop")
def check_the_cap(work: Any) -> None:
    """Invariant 3: there is always an exit, and the history is valid when the loop stops."""
    run = Run(work, [calling("a"), calling("b"), calling("c")], max_steps=3)
    asked = f"you made {len(run.sent)}."
    require(len(run.sent) == 3, "with max_steps 3, three model calls.", asked, "", "Too few steps")
    run.expect_status("out_of_steps")
    require(
        run.messages[-1]["role"] == "user",
        "the last call has its result before you stop.",
        "the history ends with that call.",
        "The API would refuse the next turn.",
        BAD_RESULT,
    )


@about("agent_loop")
def check_the_last_step(work: Any) -> None:
    """An answer on the last allowed step still counts."""
    Run(work, [calling("a"), ANSWER], max_steps=2).expect_status("finished")


@about("agent_loop")
def check_a_whole_agent(work: Any) -> None:
    """Your loop drives a whole agent, with scripted replies."""

    @tool
    def count_lines(agent: Agent, path: str) -> int:
        """How many lines a file has."""
        return len((agent.workspace / path).read_bytes().splitlines())

    with on_trial(build) as trial:
        trial.api.script(call("count_lines", path="app.py"), lambda seen: f"{seen.result} lines.")
        agent = trial.start()
        agent.add_tools(count_lines)
        agent.add_text("Count the lines of app.py.")
        work.agent_loop(agent.messages, agent.ask_model, agent.run_tools, 5)
    last = text_of(agent.messages[-1]["content"])
    require(last == "42 lines.", "the answer '42 lines.'", f"the last message says {last!r}.")
