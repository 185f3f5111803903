"""The checks of `oneloop build s03`. No command is really run."""

import json
from dataclasses import replace
from pathlib import Path

from common.services.permissions.rules import Decision, Need, Part, Roots, Rule, Verdict
from common.text import text_in
from common.types import Block
from course.exercises.checking import about, require
from course.exercises.trial import Result, Trial
from oneloop.offline.script import call
from s03_permissions import idea
from s03_permissions.details.policy import Policy

WHOLE_LINE = "Judging only the start of the line"
OWN_RULES = "Letting the agent edit its own rules"
WORDS = "Listing dangerous words"


def command(text: str, harmless: bool = False, doubt: str = "") -> Need:
    return Need("command", ("bash",), part=Part(text, text.split()), harmless=harmless, doubt=doubt)


def policy(allow: str = "", ask: str = "", deny: str = "") -> Policy:
    """Each argument names a program, and becomes a rule such as Bash(git *)."""
    programs: dict[Verdict, str] = {"allow": allow, "ask": ask, "deny": deny}
    roots = Roots(Path(), Path(), Path())
    return Policy([Rule(v, "Bash", f"{name} *", roots) for v, name in programs.items() if name])


def judge(needs: list[Need], rules: Policy, wanted: str, case: str, mistake: str = "") -> Decision:
    got = idea.decide(needs, rules)
    require(isinstance(got, Decision), "a Decision.", f"you returned {got!r}.")
    require(got.verdict == wanted, f"{wanted!r} for {case}.", f"you gave {got}.", mistake=mistake)
    return got


def start(trial: Trial, *flags: str, **rules: list[str]) -> None:
    trial.write(".claude/settings.json", json.dumps({"permissions": rules}))
    trial.start("--trust", *flags)


def write(path: str) -> Block:
    return call("write_file", path=path, content="new")


def refusal(result: Result, words: str) -> None:
    require(
        result.failed and "PermissionError" in result.text and words in result.text,
        f"the model gets a PermissionError that holds {words!r}.",
        f"it got {result}.",
        "A refusal is a result like any other, and the reason lets the model change its plan.",
    )


@about("is_allowed")
def check_one_need(trial: Trial) -> None:
    """A need is allowed if it is harmless, or if a rule or the mode allows it."""
    make, edits = policy(allow="make"), Policy(accept_edits=True)
    inside, outside = Need("edit", inside=True), Need("edit")
    cases = {
        "`grep shutdown`, which is harmless": (command("grep shutdown", harmless=True), make, True),
        "`find -delete`, which no rule allows": (command("find -delete"), make, False),
        "`make test`, which a rule allows": (command("make test"), make, True),
        "a command with a doubt and an allow rule": (command("make", doubt="$(...)"), make, False),
        "a harmless command that has a doubt": (command("ls", True, "$(...)"), make, False),
        "an edit inside the workspace, in the default mode": (inside, make, False),
        "an edit inside the workspace, with accept_edits": (inside, edits, True),
        "an edit outside the workspace, with accept_edits": (outside, edits, False),
        "a command, with accept_edits": (Need("command", inside=True), edits, False),
    }
    for number, (case, (need, rules, wanted)) in enumerate(cases.items()):
        got = idea.is_allowed(need, rules)
        mistake = WORDS if number < 2 else ""
        require(bool(got) == wanted, f"{wanted} for {case}.", f"you gave {got!r}.", mistake=mistake)


@about("decide")
def check_every_need(trial: Trial) -> None:
    """One denied need refuses a call. A call runs unasked only if every need is allowed."""
    echo, rm = command("echo hi"), command("rm notes.txt")
    judge([echo], policy(allow="echo"), "allow", "`echo hi`, which a rule allows")
    line = "`echo hi && rm notes.txt`"
    case = f"{line}, if only echo is allowed"
    lacking = list(judge([echo, rm], policy(allow="echo"), "ask", case, WHOLE_LINE).lacking)
    expected = f"the decision lists {rm} as the only need that is not allowed."
    why = 'The answer "always" saves a rule for each need in that list.'
    require(lacking == [rm], expected, f"it lists {[str(need) for need in lacking]}.", why)
    rules = policy(allow="echo", deny="rm")
    reason = judge([echo, rm], rules, "deny", f"{line}, if rm is denied", WHOLE_LINE).reason
    require("Bash(rm *)" in reason, "the reason names the rule.", f"it is {reason!r}.")
    doubted = command("echo $(rm x)", doubt="it holds $(...)")
    reason = judge([doubted], rules, "ask", "a need that has a doubt").reason
    require(doubted.doubt in reason, "the reason is the need's doubt.", f"it is {reason!r}.")


@about("decide")
def check_the_order(trial: Trial) -> None:
    """No mode and no allow rule can override something that forbids a call."""
    git, ls = command("git push"), command("ls", harmless=True)
    settings = Need("edit", ("write_file",), inside=True, alarm="it edits the rules.")
    judge([git], policy(allow="git", ask="git"), "ask", "a need with an allow and an ask rule")
    judge([git], policy(ask="git", deny="git"), "deny", "a need with an ask and a deny rule")
    judge([settings, git], policy(deny="git"), "deny", "an alarm beside a denied need")
    judge([ls, settings], Policy(accept_edits=True), "ask", "a need with an alarm", OWN_RULES)

    plan = replace(policy(allow="git", ask="git"), refuse_changes="only look.")
    judge([ls], plan, "allow", "`ls` with refuse_changes")
    judge([settings], plan, "deny", "an edit with an alarm, with refuse_changes")
    reason = judge([ls, git], plan, "deny", "`ls && git push` with refuse_changes").reason
    require(plan.refuse_changes in reason, "the text of refuse_changes.", f"it is {reason!r}.")

    def bypass(**rules: str) -> Policy:
        return replace(policy(**rules), otherwise=Decision("allow", "all is allowed."))

    judge([git], bypass(), "allow", "a need with no rule, if `otherwise` allows")
    judge([git], bypass(deny="git"), "deny", "a denied need, though `otherwise` allows")
    judge([git], bypass(ask="git"), "ask", "a need with an ask rule, though `otherwise` allows")
    judge([settings], bypass(), "ask", "a need with an alarm, though `otherwise` allows", OWN_RULES)
    judge([ls], Policy(otherwise=Decision("ask", "")), "ask", "`ls`, if `otherwise` says to ask")


@about("gate")
def check_allow_and_deny(trial: Trial) -> None:
    """In the agent, an allowed call runs and a denied call does not. The user is not asked."""
    trial.write("secret.txt", "canary")
    start(trial, deny=["Read(./secret.txt)"])
    notes, secret = trial.use(*(call("read_file", path=p) for p in ("notes.txt", "secret.txt")))
    require(not trial.asked, "no question.", f"the user was asked {len(trial.asked)} times.")
    require("till" in notes.text, "reading notes.txt gives its text.", f"it gave {notes}.")
    require(
        "canary" not in secret.text,
        "secret.txt is not read, because of the rule Read(./secret.txt).",
        f"the model got {secret}.",
        "A model may ignore what it is told. To stop a call, do not pass it to `inner`.",
        "Putting the rule in the system prompt",
    )
    refusal(secret, "Read(./secret.txt)")


@about("gate")
def check_the_question(trial: Trial) -> None:
    """On "ask", the user decides. The user's decision is logged."""
    start(trial)
    _, refused = trial.use(write("yes.txt"), write("no.txt"), answers=["y", "no, not today"])
    require(len(trial.asked) == 2, "a question for each edit.", f"there were {len(trial.asked)}.")
    require(trial.read("yes.txt"), "after a yes, the call runs.", "yes.txt was not written.")
    require(not trial.read("no.txt"), "after a no, the call does not run.", "no.txt was written.")
    refusal(refused, "not today")
    log = trial.agent.folders.store / "decisions.jsonl"
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    verdicts = [json.loads(line)["verdict"] for line in lines]
    require(
        verdicts == ["allow", "deny"],
        "the log holds allow, and then deny.",
        f"you logged {verdicts}.",
    )


@about("gate")
def check_the_mark(trial: Trial) -> None:
    """After a yes, the call may open its file even outside the workspace."""
    (trial.scratch / "outside.txt").write_text("far away", encoding="utf-8")
    start(trial)
    calls = call("read_file", path="../outside.txt"), write("../made.txt")
    for result in trial.use(*calls, answers=["y", "y"]):
        why = "Mark a read or an edit as APPROVED, and give `inner` the marked call."
        require(not result.failed, "the approved call runs.", f"it gave {result}.", why)


@about("gate")
def check_an_interruption(trial: Trial) -> None:
    """Ctrl-C at a question is an interruption, and not a refusal."""

    def press_ctrl_c() -> str:
        trial.agent.cancel.set()
        return "no"

    start(trial)
    trial.terminal.stand_in = press_ctrl_c
    trial.turn("Go.", write("new.txt"))
    said = " ".join(text_in(block) for m in trial.agent.messages[2:3] for block in m["content"])
    why = "Call stop_if_cancelled(agent) before you refuse."
    require("InterruptedError" in said, "an InterruptedError.", f"the result is {said!r}.", why)
