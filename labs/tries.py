"""Lab 6: several tries at one request. Each starts from the same files and the same history."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from common.agent import Agent
from common.flags import positive
from common.local.wire import LocalWire
from common.services.transcript import transcript
from common.types import Halt, Message, Outcome, SetupError, Turn
from s15_harness.details.undo_store import Undo, open_store
from s15_harness.idea import note_changes, take_back
from s17_goal_loop.idea import pursue, run_check

JUDGE = "You judge the work of a coding agent. Its own claims are no evidence."
ASK = "Does the work do what the user asked, with no bug left? Answer with one word: yes or no."
MAX_WORK = 3_000  # characters of a try that the judge reads
TEMPERATURE = 0.8


def try_again(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    if turn.origin != "user":
        return inner(turn)
    history, state, verdicts = list(agent.messages), deepcopy(agent.state), list[str]()
    try:
        for number in range(1, agent.options.tries + 1):
            turns_before = len(agent.shared(Undo).turns)
            agent.turn = replace(agent.turn)  # To whatever watches it, each try is a new turn.
            outcome = inner(turn)
            if outcome.status not in ("finished", "out_of_steps"):
                return outcome  # Another try would not mend Ctrl-C, a budget or an outage.
            passed, verdict = choose(agent, agent.messages[len(history) :], number)
            verdicts.append(f"Try {number}: {verdict}.")
            agent.display.note(verdicts[-1])
            if passed:
                return Outcome("finished", "\n".join([outcome.answer, *verdicts]))
            if number < agent.options.tries:
                # A model that sees its own failed edit tends to make it again. So the try is gone.
                take_back_files(agent, agent.shared(Undo).turns[turns_before:])
                take_back_state(agent.state, state)
                agent.conversation.replace(history)
                vary(agent, {"temperature": TEMPERATURE, "seed": number})
    except Halt as halt:
        return Outcome(halt.reason, problem=str(halt))
    finally:
        vary(agent, {"temperature": 0})
    kept = "No try passed. The files are as the last one left them, and /undo takes that back."
    return Outcome("limit", problem="\n".join([kept, *verdicts]))


def choose(agent: Agent, work: list[Message], number: int) -> tuple[bool, str]:
    """A check decides, if there is one. With --judge, we also learn how often the judge agrees."""
    said: dict[str, bool] = {}
    if check := agent.state.get("goal", {}).get("check"):
        said["check"] = run_check(agent, check).verdict == "met"
    if not said or (agent.options.judge and number == 1):
        said["judge"] = ask_judge(agent, work)
    words = ", and ".join(f"the {who} says {'yes' if yes else 'no'}" for who, yes in said.items())
    return next(iter(said.values())), words


def ask_judge(agent: Agent, work: list[Message]) -> bool:
    """The judge is the same model, in a request of its own. Anything but a yes counts as a no."""
    reply = agent.model.aside(agent, JUDGE, f"{transcript(work, MAX_WORK)}\n\n{ASK}")
    return reply.lstrip("*# \n").lower().startswith("yes")


def take_back_files(agent: Agent, turns: list[str]) -> None:
    """/undo would not do. After a try that changed nothing, it would take back an earlier turn."""
    for turn in reversed(turns):
        with open_store(agent) as store:
            note_changes(store)
            files = store.changes(turn)
        if agent.workspace in files:
            raise Halt("failed", "This try's files were not all copied, so it cannot be undone.")
        if files:
            take_back(agent, turn, files)


def take_back_state(state: dict[str, Any], before: dict[str, Any]) -> None:
    """What has not changed stays the same object, because `pursue` counts its rounds in one."""
    unchanged = {name: value for name, value in state.items() if value == before.get(name)}
    state.clear()
    state.update(deepcopy(before) | unchanged)


def vary(agent: Agent, sampling: dict[str, float]) -> None:
    """A hosted model varies by itself. The local one would repeat its first try, word for word."""
    if isinstance(agent.model.wire, LocalWire):
        agent.model.wire.sampling = sampling


def build(agent: Agent) -> None:
    if pursue not in agent.around_turn:
        raise SetupError("labs/tries.py needs the check of a goal, and /undo. Use it with s17.")
    add = agent.flags.add_argument_group("tries").add_argument
    add("--tries", metavar="N", type=positive, default=4, help="default: %(default)s")
    add("--judge", action="store_true", help="with --check, also have the first try judged")
    # Inside the goal loop, the tries are one round, so a try that weakened a test is still caught.
    agent.around_turn.insert(agent.around_turn.index(pursue), try_again)
