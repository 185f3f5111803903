"""The rules that would spare the user a question: for "always", or for when nobody is there."""

import json
import re
import shlex
from dataclasses import replace

from common.agent import Agent
from common.runtime.system.current import SYSTEM
from common.tools import Call
from s03_permissions.details.needs import OUTSIDE, needs_of
from s03_permissions.details.policy import decide, is_allowed
from s03_permissions.details.rules import Rule
from s03_permissions.details.settings import Settings, make_rule
from s03_permissions.details.settings_files import read_ours, remembered, write_ours
from s03_permissions.idea import Need

# The start of a command that says what it does: `pytest`, `git commit`, `npm run test`.
PREFIX = re.compile(
    r"""(?: (?:uv|poetry|pdm|pipenv)\ run\ )?
    (?: (?:python[\d.]*|py|node|ruby|perl|php)\ (?:-m\ pip\ \w+|-m\ [\w.]+|[\w./][\w./-]*)
      | (?:npm|pnpm|yarn|bun|deno|docker|gh)\ (?:(?:run|exec|compose|pr|issue)\ )?\w[\w:-]*
      | (?:git|pip3?|uv|poetry|cargo|go|make|just|npx|uvx|mvn|gradle|dotnet|kubectl)\ \w[\w:-]*
      | pytest|ruff|mypy|pyright|black|flake8|tox|jest|vitest|eslint|prettier|tsc|rspec|mkdir|touch
      | \./[\w./-]+ ) (?=\ |$)""",
    re.X,
)


def rules_that_would_allow(
    agent: Agent, call: Call, by_prefix: bool = False, needs: list[Need] | None = None
) -> list[Rule]:
    """The narrowest rules that let this call run unasked, or none if no rule can."""
    settings = agent.shared(Settings)
    needs = needs or needs_of(agent, call, settings)
    lacking = [need for need in needs if not is_allowed(need, settings)]
    texts = dict.fromkeys(text for need in lacking for text in rule_texts(agent, need, by_prefix))
    rules = [make_rule(agent, "allow", text, remembered(agent), agent.project) for text in texts]
    trial = replace(settings, rules=settings.rules + rules)
    return rules if decide(agent, call, trial, needs).verdict == "allow" else []


def rule_texts(agent: Agent, need: Need, by_prefix: bool = False) -> list[str]:
    if need.kind == "command":
        command = shlex.join(need.part.words) if need.part else ""
        if by_prefix and (prefix := PREFIX.match(command)):
            return [f"Bash({prefix[0]} *)"]
        exact = command and "*" not in command  # A * would allow far more.
        return [f"Bash({command})"] if exact else []
    if not need.paths:
        return [need.tools[0]]
    path = need.paths[-1]
    inside = path.is_relative_to(agent.project)
    name = (
        "./" + path.relative_to(agent.project).as_posix() if inside else "/" + SYSTEM.in_rules(path)
    )
    escaped = re.sub(r"[*?\[\]\\]", r"\\\g<0>", name)
    return [f"{need.kind.title()}({escaped})"]


def remember(agent: Agent, rules: list[Rule]) -> None:
    data = read_ours(remembered(agent))
    data.setdefault("permissions", {}).setdefault("allow", []).extend(r.text for r in rules)
    write_ours(remembered(agent), data)
    agent.shared(Settings).rules.extend(rules)


def cure(agent: Agent, call: Call, rules: list[Rule], needs: list[Need] | None = None) -> str:
    """What would let this call run with nobody to ask."""
    cures = []
    if OUTSIDE in call.args:
        cures.append("name the command in sandbox.excludedCommands, and allow it")
    if rules:
        listed = ", ".join(json.dumps(rule.text, ensure_ascii=False) for rule in rules)
        cures.append(f"add {listed} to permissions.allow in ~/.claude/settings.json")
    for mode in ("acceptEdits", "bypassPermissions"):
        trial = replace(agent.shared(Settings), mode=mode)
        if decide(agent, call, trial, needs).verdict == "allow":
            cures.append(f"use --permission-mode {mode}")
            break
    return f"To allow it, {', or '.join(cures) or 'run at a terminal without -p and say yes'}."
