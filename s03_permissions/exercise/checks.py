"""The checks for exercise s03. No command is really run."""

from typing import Any

from common.types import Output
from course.exercises.checking import about, require

RULES = {"allow": ["echo *", "git *"], "ask": ["git push*"], "deny": ["git push --force*", "rm *"]}
WHOLE_LINE = "Judging only the start of the line"


def expect(work: Any, line: str, wanted: str, why: str, mistake: str = "") -> None:
    got = work.decide(line, RULES)
    expected = f"{wanted!r} for `{line}`, with the rules {RULES}."
    require(got == wanted, expected, f"you returned {got!r}.", why, mistake)


def through_gate(work: Any, line: str, answer: str | None) -> tuple[Any, list[str]]:
    happened = []

    def ask(line: str) -> str | None:
        happened.append("asked")
        return answer

    def run(line: str) -> Output:
        happened.append("ran it")
        return {"content": "exit=0"}

    return work.gate(line, RULES, ask, run), happened


@about("decide")
def check_one_command(work: Any) -> None:
    """A rule allows or denies a command, and with no rule it asks."""
    denied = work.decide("ls '*'", {"allow": [], "ask": [], "deny": ["ls 'x'"]}) == "deny"
    allowed = work.decide("ls '*'", {"allow": ["ls 'x'"], "ask": [], "deny": []}) == "allow"
    unruled = work.decide("ls '*'", {"allow": [], "ask": [], "deny": []})
    require(
        unruled != "ask" or not (denied or allowed),
        "matches(pattern, part): the rule's pattern first, and the command second.",
        "a * in the command matched a rule that has none.",
        "The arguments of `matches` are swapped.",
    )
    expect(work, "echo hi", "allow", "An allow rule matches it.")
    why = "A dangerous word is not a dangerous command."
    expect(work, "echo rm x", "allow", why, "Listing dangerous words")
    expect(work, "rm x", "deny", "A deny rule matches it.")
    expect(work, "touch x", "ask", "If no rule matches a command, ask the user.")


@about("decide")
def check_the_order(work: Any) -> None:
    """Deny comes before ask, and ask before allow."""
    expect(work, "git push", "ask", "An ask rule outranks an allow rule.")
    expect(work, "git push --force", "deny", "A deny rule outranks both the others.")
    expect(work, "echo a && git push", "ask", "An ask rule catches any part.", WHOLE_LINE)
    expect(work, "git push; rm x", "deny", "Look for a denied part before anything else.")


@about("decide")
def check_every_part(work: Any) -> None:
    """Every part must be understood and allowed."""
    expect(work, "echo a && git status", "allow", "Both parts are allowed.")
    why = "`echo *` matches the line, but not its second part."
    expect(work, "echo a && touch x", "ask", why, WHOLE_LINE)
    for line in ("echo $(touch x)", "echo a > x"):
        expect(work, line, "ask", "No rule can allow a line that you cannot parse.")


@about("gate")
def check_who_is_asked(work: Any) -> None:
    """The gate asks only when the verdict is to ask, and before the command runs."""

    def story(events: list[str]) -> str:
        return ", and then ".join(events) or "neither asked nor ran it"

    for line, wanted in (("echo a", ["ran it"]), ("touch x", ["asked", "ran it"]), ("rm x", [])):
        output, happened = through_gate(work, line, "yes")
        require(happened == wanted, f"`{line}`: you {story(wanted)}.", f"you {story(happened)}.")
        if wanted:
            expected = "you return the output that `run` gave you."
            require(output == {"content": "exit=0"}, expected, f"you returned {output!r}.")


@about("gate")
def check_refusals(work: Any) -> None:
    """Any answer but "yes" is a no. A refusal is a result, with the reason in it."""
    noes = ["you must use make", "no, I did that yesterday", "yes, but not now", "", None]
    for line, answer in [*(("touch x", answer) for answer in noes), ("rm x", None)]:
        output, happened = through_gate(work, line, answer)
        require(
            "ran it" not in happened,
            f"`{line}` does not run.",
            f"it ran, though the answer was {answer!r}.",
            'Only an answer that is exactly "yes" is a yes.',
        )
        failed = isinstance(output, dict) and output.get("is_error")
        require(
            failed and "PermissionError" in str(output.get("content")),
            'an output with "is_error", and PermissionError in its "content".',
            f"you returned {output!r}.",
            "A refused call still needs its result (invariant 2).",
        )
        require(
            (answer or "") in str(output["content"]),
            f"the user's reason, {answer!r}, is passed on to the model.",
            f"you returned {output!r}.",
        )
