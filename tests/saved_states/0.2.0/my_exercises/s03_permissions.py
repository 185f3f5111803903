"""A solution to exercise s03."""

from collections.abc import Callable

from common.text import wildcard as matches
from common.types import Output
from s03_permissions.details.shell import parse

Rules = dict[str, list[str]]


def parts_of(line: str) -> list[str] | None:
    parsed = parse(line)
    return None if parsed.unknown else [part.text for part in parsed.parts]


def decide(line: str, rules: Rules) -> str:
    def has_rule(verdict: str, part: str) -> bool:
        return any(matches(pattern, part) for pattern in rules[verdict])

    parts = parts_of(line)
    if parts is None:
        return "ask"
    for verdict in ("deny", "ask"):
        if any(has_rule(verdict, part) for part in parts):
            return verdict
    return "allow" if all(has_rule("allow", part) for part in parts) else "ask"


def gate(
    line: str, rules: Rules, ask: Callable[[str], str | None], run: Callable[[str], Output]
) -> Output:
    verdict = decide(line, rules)
    if verdict == "allow":
        return run(line)
    reason = "a rule denies it"
    if verdict == "ask":
        answer = ask(line)
        if answer == "yes":
            return run(line)
        reason = "nobody is here to approve it" if answer is None else f"the user said: {answer}"
    return {"content": f"ERROR: PermissionError: {reason}", "is_error": True}
