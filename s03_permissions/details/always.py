"""The rules that would spare the user a question: for "always", or for when nobody is there."""

import json
import re
import shlex
from collections.abc import Sequence

from common.agent import Agent
from common.runtime.system.current import SYSTEM
from common.services.permissions.reading import secret_among
from common.services.permissions.rules import Need, Rule
from common.services.permissions.settings import Settings, make_rule
from common.services.permissions.settings_files import read_ours, remembered, write_ours
from common.tools import Call
from s02_tool_use.idea import real_path
from s03_permissions.details.commands import OUTSIDE
from s03_permissions.details.files import file_need

# The start of a command that says what it does: `pytest`, `git commit`, `npm run test`.
PREFIX = re.compile(
    r"""(?: (?:uv|poetry|pdm|pipenv)\ run\ )? (?:[\w./-]*/(?:\.?bin|Scripts)/)?+
    (?: (?:python[\d.]*|py|node|ruby|perl|php)\ (?:-m\ pip\ \w+|-m\ [\w.]+|[\w./][\w./-]*)
      | (?:npm|pnpm|yarn|bun|deno|docker|gh)\ (?:(?:run|exec|compose|pr|issue)\ )?\w[\w:-]*
      | (?:git|pip3?|uv|poetry|cargo|go|make|just|npx|uvx|mvn|gradle|dotnet|kubectl)\ \w[\w:-]*
      | pytest|ruff|mypy|pyright|black|flake8|tox|jest|vitest|eslint|prettier|tsc|rspec|mkdir|touch
      | \./[\w./-]+ ) (?=\ |$)""",
    re.X,
)


def rules_that_would_allow(agent: Agent, lacking: Sequence[Need], by_prefix: bool) -> list[Rule]:
    """The narrowest rules that would allow all these needs, or none if no rule can."""
    texts = dict.fromkeys(text for need in lacking for text in rule_texts(agent, need, by_prefix))
    rules = [
        make_rule(agent, "allow", text, remembered(agent), agent.folders.project) for text in texts
    ]
    allowed = (not need.doubt and any(rule.matches(need) for rule in rules) for need in lacking)
    return rules if all(allowed) else []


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
    inside = path.is_relative_to(agent.folders.project)
    name = (
        "./" + path.relative_to(agent.folders.project).as_posix()
        if inside
        else "/" + SYSTEM.in_rules(path)
    )
    escaped = re.sub(r"[*?\[\]\\]", r"\\\g<0>", name)
    return [f"{need.kind.title()}({escaped})"]


def remember(agent: Agent, rules: list[Rule]) -> None:
    data = read_ours(remembered(agent))
    data.setdefault("permissions", {}).setdefault("allow", []).extend(r.text for r in rules)
    write_ours(remembered(agent), data)
    agent.shared(Settings).rules.extend(rules)


def cure(agent: Agent, call: Call, rules: list[Rule], lacking: Sequence[Need]) -> str:
    """What would let this call run with nobody to ask."""
    cures = []
    if OUTSIDE in call.args:
        cures.append("name the command in sandbox.excludedCommands, and allow it")
    if call.effect.kind == "read" and secret_among(agent, real_path(agent, call.effect.target)):
        rules = rules_that_would_allow(agent, [file_need(agent, "read", call.effect.target)], False)
    if rules:
        listed = ", ".join(json.dumps(rule.text, ensure_ascii=False) for rule in rules)
        cures.append(f"add {listed} to permissions.allow in ~/.claude/settings.json")
    if lacking:
        only_edits = all(need.kind == "edit" and need.inside and not need.doubt for need in lacking)
        cures.append(
            f"use --permission-mode {'acceptEdits' if only_edits else 'bypassPermissions'}"
        )
    return f"To allow it, {', or '.join(cures) or 'run at a terminal without -p and say yes'}."
