"""Lab 6: several tries at one request. Each starts from the same files and the same history."""

from collections.abc import Callable

from common.agent import Agent
from common.flags import positive
from common.services.transcript import transcript
from common.types import Halt, Message, Outcome, SetupError, Turn
from s15_harness.rewind import now
from s17_goal_loop.afresh import try_afresh
from s17_goal_loop.idea import pursue, run_check

JUDGE = "You judge the work of a coding agent. Its own claims are no evidence."
ASK = "Does the work do what the user asked, with no bug left? Answer with one word: yes or no."
MAX_WORK = 3_000  # characters of a try that the judge reads


def try_again(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    if turn.origin != "user":
        return inner(turn)
    start, verdicts = now(agent), list[str]()
    try:
        for failed in range(agent.options.tries):
            outcome = try_afresh(agent, inner, turn, start, seed=failed) if failed else inner(turn)
            if outcome.status not in ("finished", "out_of_steps"):
                return outcome  # Another try would not mend Ctrl-C, a budget or an outage.
            passed, verdict = choose(agent, agent.messages[len(start.history) :], failed + 1)
            verdicts.append(f"Try {failed + 1}: {verdict}.")
            agent.display.note(verdicts[-1])
            if passed:
                return Outcome("finished", "\n".join([outcome.answer, *verdicts]))
    except Halt as halt:
        return Outcome(halt.reason, problem=str(halt))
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


def build(agent: Agent) -> None:
    if pursue not in agent.around_turn:
        raise SetupError("labs/tries.py needs the check of a goal, and /undo. Use it with s17.")
    add = agent.flags.add_argument_group("tries").add_argument
    add("--tries", metavar="N", type=positive, default=4, help="default: %(default)s")
    add("--judge", action="store_true", help="with --check, also have the first try judged")
    # Inside the goal loop, the tries are one round, so a try that weakened a test is still caught.
    agent.around_turn.insert(agent.around_turn.index(pursue), try_again)
