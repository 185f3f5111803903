"""The checks for exercise s03. No command is really run."""

from typing import Any

from common.types import Output

RULES = {"allow": ["echo *", "git *"], "ask": ["git push*"], "deny": ["git push --force*", "rm *"]}


def expect(work: Any, line: str, wanted: str, why: str) -> None:
    got = work.decide(line, RULES)
    assert got == wanted, f"`{line}` should be {wanted!r}, not {got!r}. {why} The rules: {RULES}"


def through_gate(work: Any, line: str, answer: str | None) -> tuple[Any, list[str]]:
    happened = []

    def ask(line: str) -> str | None:
        happened.append("asked")
        return answer

    def run(line: str) -> Output:
        happened.append("ran")
        return {"content": "exit=0"}

    return work.gate(line, RULES, ask, run), happened


def check_one_command(work: Any) -> None:
    """A rule allows or denies a command, and with no rule it asks."""
    expect(work, "echo rm x", "allow", "A dangerous word is not a dangerous command.")
    expect(work, "rm x", "deny", "A deny rule matches it.")
    expect(work, "touch x", "ask", "What nobody thought of must ask.")


def check_the_order(work: Any) -> None:
    """Deny comes before ask, and ask before allow."""
    expect(work, "git push", "ask", "An ask rule outranks an allow rule.")
    expect(work, "git push --force", "deny", "A deny rule outranks both the others.")
    expect(work, "echo a && git push", "ask", "An ask rule catches any part of the line.")
    expect(work, "git push; rm x", "deny", "Look for a denied part before anything else.")


def check_every_part(work: Any) -> None:
    """Every part must be understood and allowed."""
    expect(work, "echo a && git status", "allow", "Both parts are allowed.")
    expect(work, "echo a && touch x", "ask", "`echo *` matches the line, but not its second part.")
    for line in ("echo $(touch x)", "echo a > x"):
        expect(work, line, "ask", "A rule cannot vouch for what you do not understand.")


def check_who_is_asked(work: Any) -> None:
    """The gate asks only when the verdict is to ask, and before the command runs."""
    for line, wanted in (("echo a", ["ran"]), ("touch x", ["asked", "ran"]), ("rm x", [])):
        output, happened = through_gate(work, line, "yes")
        assert happened == wanted, f"For `{line}`, expected {wanted}, but got {happened}."
        if wanted:
            assert output == {"content": "exit=0"}, "Return the output that `run` gave you."


def check_refusals(work: Any) -> None:
    """A refusal is a result, with the reason in it. With nobody to ask, the answer is no."""
    for line, answer in (("touch x", "you must use make"), ("touch x", None), ("rm x", None)):
        output, happened = through_gate(work, line, answer)
        assert "ran" not in happened, f"`{line}` ran, though the answer was {answer!r}."
        assert output and output.get("is_error") and "PermissionError" in output["content"], (
            f"A refused call still needs its result (invariant 2). You returned {output}."
        )
        assert (answer or "") in output["content"], "Pass the user's reason on to the model."
