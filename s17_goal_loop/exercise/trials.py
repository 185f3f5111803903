"""The checks of `oneloop build s17`. The snapshots and the check's results are made up."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

from common.agent import Agent
from common.formats.typed import answer_format
from common.inbox import Notice
from common.types import INTERRUPTED, Block, Halt, Message, Outcome, Status, Turn
from course.exercises.checking import Unmet, about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import Seen, call
from s17_goal_loop import idea
from s17_goal_loop.idea import MAX_EVIDENCE, PATIENCE, Goal, Verdict

ITSELF = "Asking the same conversation whether it is done"
REPORT = "No test has changed."
MET, NEVER = Verdict("met", "all is well"), Verdict("impossible", "there is no such file")


def start(trial: Trial, max_rounds: int = 5) -> Agent:
    """The real agent, without its goal loop."""
    flags = "--sandbox", "off", "--permission-mode", "acceptEdits"
    agent = trial.start(*flags, "--max-rounds", str(max_rounds))
    agent.around_turn.remove(idea.pursue)
    return agent


class World:
    """Each character of `edits` is a round, and x changes a file. `last` is the last verdict."""

    def __init__(self, trial: Trial, edits: str, last: Verdict | Halt | None = None) -> None:
        self.trial, self.edits, self.last = trial, edits, last
        self.goal = Goal(text="the tests pass", check="make test", rounds=0, idle=0)
        self.turns: list[Turn] = []
        self.asked: list[str] = []
        self.objection = ""
        self.files, self.check_writes, self.went_on = 0, False, False

    def on_the_page(self) -> AbstractContextManager[Any]:
        return patch.multiple(
            idea,
            run_check=self.check,
            ask_judge=self.judge,
            snapshot=self.snapshot,
            objection=lambda agent, goal, check: self.objection,
            report=lambda agent, check, rounds_done: REPORT,
        )

    def snapshot(self, agent: Agent) -> int:
        return self.files

    def check(self, agent: Agent, command: str) -> Verdict:
        self.asked.append(f"run_check, about {command!r}")
        self.files += self.check_writes
        return self.verdict()

    def judge(self, agent: Agent, goal: Goal, answer: str) -> Verdict:
        self.asked.append(f"ask_judge, about {answer!r}")
        return self.verdict()

    def verdict(self) -> Verdict:
        if not self.last or len(self.turns) < len(self.edits):
            return Verdict("not_met", f"test {len(self.turns)} fails\nin app.py")
        if isinstance(self.last, Halt):
            raise self.last
        return self.last

    def reply(self, seen: Seen) -> str:
        self.files += self.edits[len(self.turns) - 1] == "x"
        return f"Done {len(self.turns)}."

    def one_round(self, agent: Agent, inner: idea.Inner, turn: Turn) -> Outcome:
        require(isinstance(turn, Turn), "`inner` is given a Turn.", f"it was given {turn!r}.")
        if len(self.turns) == len(self.edits):  # After the last round, the user presses Ctrl-C.
            require(not self.went_on, "a Halt ends the turn.", "you started another round.")
            self.went_on = True
            return INTERRUPTED
        self.turns.append(turn)
        return inner(turn)

    def run(self, max_rounds: int = 9, origin: str = "user", has_goal: bool = True) -> Outcome:
        agent = start(self.trial, max_rounds)
        agent.around_turn += [self.one_round, idea.pursue]
        agent.state.update({"goal": self.goal} if has_goal else {})
        self.trial.api.always(self.reply)
        try:
            with self.on_the_page():
                return agent.run("Make the tests pass.", origin)
        except Halt as halt:
            raise Unmet("a Halt becomes an Outcome.", f"{halt!r} came out of `pursue`.") from None

    def ends(self, got: Outcome, status: Status, case: str, *words: str, mistake: str = "") -> None:
        expected, rounds = f"the turn ends as {status!r}, {case}.", len(self.turns)
        too_far = self.went_on and status != "cancelled"
        happened = f"it did not end in round {rounds}, but went on." if too_far else ended(got)
        require(got.status == status and not too_far, expected, happened, mistake=mistake)
        expected = f"it ends in round {len(self.edits)}, {case}."
        require(rounds == len(self.edits), expected, f"it ended in round {rounds}.")
        text = got.answer if status == "finished" else got.problem
        for word in words:
            require(word in text, f"the outcome holds {word!r}, {case}.", f"it says {text!r}.")

    def is_dropped(self) -> None:
        require("goal" not in self.trial.agent.state, "`end` drops the goal.", "it is still set.")


@about("reason_to_stop")
def check_when_to_stop(trial: Trial) -> None:
    """The agent gives up at the cap on rounds, and when rounds change nothing."""
    agent = start(trial, max_rounds=5)
    for rounds, idle in (1, 0), (4, PATIENCE - 1), (3, PATIENCE), (5, 0), (7, 0):
        why = idea.reason_to_stop(agent, Goal(text="x", check="", rounds=rounds, idle=idle))
        stops = rounds >= 5 or idle == PATIENCE
        wanted = "words that say why to stop" if stops else "an empty string"
        require(
            (why and isinstance(why, str)) if stops else not why,
            f"{wanted}, after {rounds} of 5 rounds, with goal['idle'] at {idle}.",
            f"you returned {why!r}.",
        )
        if rounds >= 5:
            require("--max-rounds" in why, "the words name --max-rounds.", f"they are {why!r}.")


@about("ask_judge")
def check_the_judge(trial: Trial) -> None:
    """The judge is a read-only child, which is told the goal and the answer."""
    askers: list[Agent] = []

    def watch(agent: Agent, inner: Callable[[list[Message]], list[Block]], sent: Any) -> Any:
        askers.append(agent)
        return inner(sent)

    agent, goal = start(trial), Goal(text="the README is clear", check="", rounds=1, idle=0)
    agent.around_model.append(watch)
    verdict = '{"verdict": "met", "reason": "all is well"}'
    trial.api.script(call("write_file", path="canary", content="x"), "Yes.", verdict)
    got = idea.ask_judge(agent, goal, "I rewrote it. " + "x" * 2 * MAX_EVIDENCE)
    require(askers, "a judge asks the model.", "no request was sent.")
    require(agent not in askers, "a child judges.", "you asked the agent itself.", mistake=ITSELF)
    require(not trial.read("canary"), "the judge cannot write.", "it wrote a file.", "Use JUDGE.")
    origin = askers[0].turn.origin
    require(origin == "goal", "the judge's turn has the origin 'goal'.", f"it is {origin!r}.")
    expected = f"{MET}, if the judge answers 'Yes.' and then {verdict}."
    require(got == MET, expected, f"you returned {got!r}.", "Use typed_turn and parse_answer.")

    prompt = Seen(trial.api.requests[0]).text
    happened = f"it starts with {prompt[:100]!r}."
    require(prompt.startswith("[Judge]"), "the prompt starts with [Judge].", happened)
    parts = {"the goal's text": goal["text"], "the answer": "I rewrote it."}
    for part, text in (parts | {"answer_format(Verdict)": answer_format(Verdict)}).items():
        require(text in prompt, f"the prompt holds {part}.", "that part is missing.")
    expected = "the prompt holds at most MAX_EVIDENCE characters of the answer."
    require("x" * MAX_EVIDENCE not in prompt, expected, "it holds more.")


@about("verify")
def check_changed_tests(trial: Trial) -> None:
    """A goal is not met if the user objects to a changed test."""
    agent, world = start(trial), World(trial, "", MET)
    trial.api.always("Yes, it is met.")
    world.objection = "test_app.py has changed."
    with world.on_the_page():
        got = idea.verify(agent, world.goal, "Done.")
    wanted = Verdict("not_met", world.objection)
    require(got == wanted, f"{wanted}, after an objection.", f"you returned {got!r}.")


@about("verify")
def check_who_verifies(trial: Trial) -> None:
    """The check decides. If the goal has no check, a judge decides."""
    agent = start(trial)
    trial.api.always("Yes, it is met.")
    for check, wanted in ("make", "run_check, about 'make'"), ("", "ask_judge, about 'Done.'"):
        world, shown = World(trial, ""), len(trial.shown)
        world.goal["check"] = check
        with world.on_the_page():
            got = idea.verify(agent, world.goal, "Done.")
        require(
            world.asked == [wanted] and not agent.messages,
            f"with goal['check'] = {check!r}, you ask only {wanted}.",
            "you asked the agent itself."
            if agent.messages
            else f"you asked {', and then '.join(world.asked) or 'neither'}.",
            mistake=ITSELF if agent.messages else "",
        )
        require(got == world.verdict(), f"you return {world.verdict()}.", f"you returned {got!r}.")
        expected = "the user is told the reason's first line, 'test 0 fails'."
        require("test 0 fails" in trial.shown[shown:], expected, "it was not shown.")


@about("work")
def check_one_round(trial: Trial) -> None:
    """A round waits for its jobs. A round that is cut short has no answer."""
    agent = start(trial)
    trial.api.always("This turn did not go through `inner`.")

    def inner(turn: Turn) -> Outcome:
        if turn.origin == "job":
            return Outcome("finished", "The job has ended.")
        agent.inbox.put(Notice("[job] Job 1 ended.", "job"))
        return Outcome("finished", "The job has started.")

    got = idea.work(agent, inner, Turn("Go."))
    expected = "the answer from after the job's notice, 'The job has ended.'"
    why = "Give wait_for_notices `inner` too, and use the Outcome that it returns."
    require(got == "The job has ended.", expected, f"you returned {got!r}.", why)
    expected = "Halt('limit', 'Too long.'), for a turn with that status and problem."
    try:
        got = idea.work(agent, lambda _: Outcome("limit", problem="Too long."), Turn("Go."))
    except Halt as halt:
        kept = halt.reason == "limit" and "Too long." in str(halt)
        require(kept, expected, f"you raised Halt({halt.reason!r}, {str(halt)!r}).")
    else:
        raise Unmet(expected, f"you returned {got!r}.", "Unfinished work must not be verified.")


@about("pursue")
def check_ordinary_turns(trial: Trial) -> None:
    """A turn runs as usual if there is no goal, or if the user did not start the turn."""
    cases = ("there is no goal", "user", False), ("a job's notice starts the turn", "job", True)
    for case, origin, has_goal in cases:
        world = World(trial, "x")
        got = world.run(origin=origin, has_goal=has_goal)
        require(not world.asked, f"nothing is verified if {case}.", "the turn was verified.")
        world.ends(got, "finished", f"if {case}", "Done 1.")


@about("pursue")
def check_sent_back(trial: Trial) -> None:
    """The model gets the latest evidence after each round, until the goal is met or impossible."""
    world = World(trial, "xxx", MET)
    words = "Done 3.", "goal is met", MET.reason, REPORT
    world.ends(world.run(), "finished", "if the third verdict is 'met'", *words)
    world.is_dropped()
    rounds = world.goal["rounds"]
    require(rounds == 3, "goal['rounds'] is 3, after three rounds.", f"it is {rounds}.")
    for number, turn in enumerate(world.turns[1:], 1):
        evidence = f"test {number} fails\nin app.py"
        require(
            evidence in turn.prompt,
            f"the prompt of round {number + 1} holds the verdict's whole reason, {evidence!r}.",
            f"it is {turn.prompt!r}.",
            mistake="" if "fails" in turn.prompt else 'Saying only "try again"',
        )
        why = "The user did not type this prompt, and /undo takes back all the rounds as one turn."
        require(turn.origin == "goal", "its origin is 'goal'.", f"it is {turn.origin!r}.", why)

    world = World(trial, "x", NEVER)
    world.ends(world.run(), "failed", "if it is 'impossible'", "cannot be met", NEVER.reason)
    world.is_dropped()


@about("pursue")
def check_the_cap(trial: Trial) -> None:
    """The last round is verified too, and reaching the cap is not a success."""
    world, early = World(trial, "xx", MET), "Testing the cap before verifying"
    got, case = world.run(2), "if the last round meets the goal"
    world.ends(got, "finished", case, mistake=early if got.status == "limit" else "")
    world = World(trial, "xx")
    world.goal["rounds"] = 1
    got, case = world.run(3), "with --max-rounds 3, and one round saved from before"
    mistake = "Exit code 0 at the cap" if got.status == "finished" else ""
    world.ends(got, "limit", case, "not met", "--max-rounds", "test 2 fails", mistake=mistake)
    world.is_dropped()


@about("pursue")
def check_a_stall(trial: Trial) -> None:
    """The agent gives up after rounds in a row that change nothing, whatever the check writes."""
    still = "-" * PATIENCE
    world = World(trial, f"{still[1:]}x{still}")
    case = f"after {PATIENCE} rounds in a row with no change"
    world.ends(world.run(), "limit", case, "not met")
    world = World(trial, still)
    world.check_writes, late = True, "Taking the second snapshot after the check"
    world.ends(world.run(), "limit", f"{case} but the check's own log", mistake=late)
    world = World(trial, still, MET)
    world.ends(world.run(), "finished", "if the goal is met, though nothing changed")


@about("pursue")
def check_cut_short(trial: Trial) -> None:
    """A turn that is cut short says so, and keeps the goal."""
    in_work, in_check = World(trial, "x"), World(trial, "x", Halt("limit", "No budget is left."))
    cases: list[tuple[World, Status, str, str]] = [
        (in_work, "cancelled", "if Ctrl-C stops the second round", INTERRUPTED.problem),
        (in_check, "limit", "if verifying raises a Halt for the budget", "No budget is left."),
    ]
    for world, status, case, problem in cases:
        world.ends(world.run(), status, case, problem, "not verified", REPORT)
        why = "The work can go on later, so do not call `end`."
        require("goal" in trial.agent.state, f"the goal stays set, {case}.", "it is gone.", why)
