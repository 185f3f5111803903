"""--break NAME: a classic mistake or a fault, made on purpose around the untouched loop."""

from collections.abc import Callable, Iterator
from threading import Timer

from common.agent import Agent
from common.runtime.system.commands import Process
from common.text import text_of
from common.tools import check
from common.types import Block, Message, Output
from course.demos.demo import Demo
from oneloop.offline.script import OVERLOADED, Reply, Seen, call

PROMPT = "How long are app.py and test_app.py?"
COUNT_APP = call("bash", command="wc -l < app.py")
COUNT_TESTS = call("bash", command="wc -l < test_app.py")


def numbers(seen: Seen) -> str:
    return " and ".join(result.split()[-1] for result in seen.results) + " lines."


def sent_wrongly(demo: Demo, spoil: Callable[[Agent], object], complaint: str) -> None:
    """Make the history what a loop with this mistake would have built."""

    def careless(
        agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
    ) -> list[Block]:
        if messages[-1]["content"][0]["type"] == "tool_result":
            spoil(agent)
        return inner(messages)

    demo.start().around_model.append(careless)
    outcome = demo.turn(PROMPT, [COUNT_APP, COUNT_TESTS], ends="failed")
    demo.check("the tools ran, but the API refused the next request", complaint in outcome.problem)


def dropped_result(demo: Demo) -> None:
    """The loop answers only the first of two calls. That breaks invariant 2."""
    sent_wrongly(demo, lambda agent: agent.messages[-1]["content"].pop(), "no tool_result")


def wrong_id(demo: Demo) -> None:
    """The loop makes up an id for a result. That breaks invariant 2."""
    made_up = {"tool_use_id": "call_1"}
    sent_wrongly(demo, lambda agent: agent.messages[-1]["content"][0].update(made_up), "call_1")


def reply_not_appended(demo: Demo) -> None:
    """The loop runs the tools but never appends the reply. That breaks invariant 1."""

    def lose_the_reply(agent: Agent) -> None:
        prompt, _, results = agent.messages
        agent.conversation.replace([prompt, results])

    sent_wrongly(demo, lose_the_reply, "answers no open tool_use")


def edited_history(demo: Demo) -> None:
    """The loop rewords a message that it has already sent."""
    shorter = {"text": "How long are they?"}
    sent_wrongly(demo, lambda agent: agent.messages[0]["content"][0].update(shorter), "has changed")


def tool_raises(demo: Demo) -> None:
    """The dispatcher has no try/except, and a command that times out raises."""

    def unguarded(agent: Agent, calls: list[Block]) -> Iterator[Output]:
        for block in calls:
            yield {"content": agent.tools[block["name"]].run(agent, check(agent, block))}

    demo.start().run_calls = unguarded
    try:
        demo.turn("Take a nap.", call("bash", command="sleep 5", timeout=1))
    except TimeoutError as error:
        demo.terminal.error(f"The program crashes with TimeoutError: {error}")
    demo.say("Catching that outside the loop is too late, because the call has no result.")

    def without_rescue(
        agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
    ) -> list[Block]:
        del messages[-2]  # Our own kernel has added the missing result, which a plain loop lacks.
        return inner(messages)

    demo.agent.around_model.append(without_rescue)
    outcome = demo.turn("Try again.", ends="failed")
    demo.check("the conversation cannot go on", "no tool_result" in outcome.problem)


def tool_hangs(demo: Demo) -> None:
    """A command never ends. The demo waits 3 s, then presses Ctrl-C."""
    agent = demo.start()
    start_command = agent.start_command

    def start_and_lose_patience(agent: Agent, command: str) -> Process:
        Timer(3, agent.cancel.set).start()
        return start_command(agent, command)

    agent.start_command = start_and_lose_patience
    hang = call("bash", command="tail -n 1 -f notes.txt", timeout=600)
    demo.turn("Watch notes.txt.", hang, ends="cancelled")
    agent.start_command = start_command
    demo.say("The step cap was no help: the step never ended. A timeout is the cure.")
    demo.turn(
        "Watch it for one second.",
        call("bash", command="tail -n 1 -f notes.txt", timeout=1),
        lambda seen: f"The last line is: {seen.result.splitlines()[-1]}",
    )
    result = agent.messages[-2]["content"][0]
    demo.check("the hang became a result", "TimeoutError" in text_of(result["content"]))


def low_cap(demo: Demo) -> None:
    """The step cap is 1, but even this small task takes two model calls."""
    demo.start().max_steps = 1
    outcome = demo.turn(PROMPT, [COUNT_APP, COUNT_TESTS], ends="out_of_steps")
    demo.check("the tools ran, but the model never saw their results", not outcome.answer)


def overloaded(demo: Demo) -> None:
    """The API is overloaded, and then a stream breaks in the middle of a call."""
    agent = demo.start()
    calls = [COUNT_APP, COUNT_TESTS]
    demo.turn(PROMPT, OVERLOADED, Reply(calls, breaks="overloaded"), Reply(calls), numbers)
    blocks = [block for message in agent.messages for block in message["content"]]
    results = [block for block in blocks if block["type"] == "tool_result"]
    demo.check("the failed tries left no trace, and each tool ran once", len(results) == 2)


BREAKS = {
    play.__name__.replace("_", "-"): play
    for play in (
        dropped_result,
        wrong_id,
        reply_not_appended,
        edited_history,
        tool_raises,
        tool_hangs,
        low_cap,
        overloaded,
    )
}


def find_break(name: str) -> Callable[[Demo], None]:
    def announce_and_play(demo: Demo) -> None:
        demo.needs("bash")
        demo.say(f"Broken on purpose. {BREAKS[name].__doc__}")
        demo.other_answers = "yes"  # Later chapters ask before they run these commands.
        BREAKS[name](demo)

    return announce_and_play
