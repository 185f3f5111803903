"""The checks of `oneloop build s01`. The loop drives the real agent, with one small tool added."""

from collections.abc import Iterator

from common.agent import Agent
from common.tools import one_at_a_time, tool
from common.types import Block, Output
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import blocks_of, call

NOT_APPENDED = "Not appending the reply"
BAD_RESULT = "A missing result, or an invented id"


@tool
def shout(agent: Agent, word: str) -> str:
    """Say a word loudly."""
    agent.state.setdefault("last when run", []).append(agent.messages[-1]["role"])
    if not word:
        raise ValueError("there is no word.")
    return word.upper()


def start(trial: Trial, *flags: str) -> Agent:
    trial.start(*flags).add_tools(shout)
    return trial.agent


def roles(agent: Agent) -> str:
    return ", ".join(str(message["role"]) for message in agent.messages)


@about("agent_loop")
def check_an_answer(trial: Trial) -> None:
    """A reply with no call ends the turn."""
    agent = start(trial)
    outcome = trial.turn("Hello?", "Hello.")
    asked = len(trial.api.requests)
    require(asked == 1, "one model call.", f"you asked the model {asked} times.")
    require(
        roles(agent) == "user, assistant",
        "the history holds the user's prompt, and then the assistant's reply.",
        f"the roles in the history are: {roles(agent)}.",
        "The model remembers nothing but `messages`, so append to that list, and not to a copy.",
        NOT_APPENDED,
    )
    kinds = [block["type"] for block in blocks_of(dict(agent.messages[1]))]
    require(
        kinds == ["thinking", "text"],
        "the reply is appended whole: its thinking, and its text.",
        f"you appended {kinds}.",
    )
    require(outcome.status == "finished", 'you return "finished".', ended(outcome))


@about("agent_loop")
def check_the_order(trial: Trial) -> None:
    """Invariant 1: the reply is appended before its tools run."""
    agent = start(trial)
    outcome = trial.turn("Shout.", ["One moment.", call("shout", word="hi")], "Done.")
    last = agent.state.get("last when run", [])
    require(len(last) == 1, "the call runs once.", f"it ran {len(last)} times. {ended(outcome)}")
    require(
        last == ["assistant"],
        "when the tool runs, the reply that called it is the last message.",
        "the last message was still the user's prompt.",
        "A result can only answer a call that is already in the history.",
        NOT_APPENDED,
    )


@about("agent_loop")
def check_the_shape(trial: Trial) -> None:
    """A result has the shape that the API asks for."""
    agent = start(trial, "--max-steps", "1")
    trial.turn("Shout.", call("shout", word="hi"))
    content = agent.messages[-1]["content"]
    result = content[0] if content and isinstance(content, list) else content
    wanted = {"type": "tool_result", "tool_use_id": "toolu_01", "content": "HI"}
    fits = isinstance(result, dict) and wanted.items() <= result.items()
    if agent.messages[1:]:  # Otherwise the loop stopped too soon, which a later check explains.
        require(fits, f"the result {wanted}.", f"you appended {result!r}.", mistake=BAD_RESULT)


@about("agent_loop")
def check_the_results(trial: Trial) -> None:
    """Invariant 2: each call gets exactly one result, with its id."""
    batches = []

    def counted(agent: Agent, calls: list[Block]) -> Iterator[Output]:
        batches.append(len(calls))
        return one_at_a_time(agent, calls)

    agent = start(trial)
    agent.run_calls = counted
    calls = [call("shout", word=word) for word in ("a", "", "c")]
    first, failed, third = trial.use(*calls, mistake=BAD_RESULT)
    require(
        (first.text, third.text) == ("A", "C"),
        "the results 'A' and 'C', for the first call and the third.",
        f"the model got {first} and {third}.",
    )
    require(
        failed.failed,
        'the second output\'s "is_error" reaches the model.',
        f"the model got {failed}, with no is_error.",
        "Copy all of an output's keys into its result.",
    )
    require(
        batches == [3],
        "run_tools is given all three calls at once.",
        f"it was given them in {len(batches)} parts.",
        "run_tools needs all the calls, because it decides which calls may run together.",
    )
    require(
        roles(agent) == "user, assistant, user, assistant",
        "all three results are in one user message.",
        f"the roles in the history are: {roles(agent)}.",
    )


@about("agent_loop")
def check_the_last_step(trial: Trial) -> None:
    """The loop repeats, and an answer on the last allowed step still counts."""
    start(trial, "--max-steps", "3")
    outcome = trial.turn("Go.", call("shout", word="a"), call("shout", word="b"), "Done.")
    asked = len(trial.api.requests)
    require(
        asked == 3,
        "with max_steps 3, two replies with a call and then an answer take three model calls.",
        f"you made {asked}.",
        mistake="Too few steps" if asked < 3 else "",
    )
    require(outcome.status == "finished", 'you return "finished".', ended(outcome))


@about("agent_loop")
def check_the_cap(trial: Trial) -> None:
    """Invariant 3: there is always an exit, and the history is valid when the loop stops."""
    agent = start(trial, "--max-steps", "2")
    outcome = trial.turn("Go.", *[call("shout", word="again")] * 5)
    asked = len(trial.api.requests)
    require(asked == 2, "with max_steps 2, two model calls.", f"you made {asked}.")
    require(outcome.status == "out_of_steps", 'you return "out_of_steps".', ended(outcome))
    require(
        agent.messages[-1]["role"] == "user",
        "the last call has its result before you stop.",
        "the history ends with that call.",
        "The API would refuse the next turn.",
        BAD_RESULT,
    )
