"""Rules as people really write them. A restriction holds as it was meant, or is refused."""

import posixpath
import re
import shutil
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PurePath

from common.agent import Agent
from common.services.permissions.rules import KINDS, Rule
from common.text import without_braces

# Only three tools take a pattern. Each of the other names means one of those three.
TAKES_A_PATTERN = {
    **dict.fromkeys(["bash", "shell"], "Bash"),
    **dict.fromkeys(["read", "read_file", "glob", "grep"], "Read"),
    **dict.fromkeys(["edit", "edit_file", "multiedit", "write", "write_file"], "Edit"),
}
AROUND = " \t\xa0\"'`“”‘’"


def tool_names(agent: Agent) -> list[str]:
    return [name for tool in agent.tools.values() for name in (tool.name, *tool.aliases)]


def why_it_allows_nothing(agent: Agent, rule: Rule) -> str:
    """A grant is never widened to what it may have meant."""
    if "*" in re.sub(r"^mcp__[^*]+?__.*", "", rule.tool):
        return "An allow rule must name its tool, or its server as in mcp__notes__*."
    if rule.spans_commands:
        return "Each command in a line is judged alone, so allow each by itself."
    if rule.tool in ("Read", "Edit") and re.search(r"(?<!\\)\{.*,.*\}", rule.pattern):
        return "A path cannot hold {a,b}. Write one rule for each choice."
    if rule.pattern and rule.tool not in KINDS and is_ours(agent, rule):
        return "Only Bash(...), Read(...) and Edit(...) take a pattern."
    return misspelt_tool(agent, rule)


def is_ours(agent: Agent, rule: Rule) -> bool:
    return rule.tool.startswith("mcp__") or rule.names(*tool_names(agent), "Agent", "Skill")


def misspelt_tool(agent: Agent, rule: Rule) -> str:
    if rule.tool in KINDS or is_ours(agent, rule):
        return ""
    meant = get_close_matches(rule.tool, tool_names(agent), 1, 0.75)
    return f"There is no such tool. Do you mean {meant[0]}?" if meant else ""


def as_meant(agent: Agent, rule: Rule) -> list[Rule]:
    """A deny or ask rule, with all its likely meanings. Raises ValueError if we cannot tell."""
    if tool := TAKES_A_PATTERN.get(rule.tool.lower()):
        if rule.pattern:
            patterns = meanings(rule.pattern, is_path=tool != "Bash")
            rules = [
                Rule.parse(rule.verdict, f"{tool}({p})", rule.roots, rule.file) for p in patterns
            ]
            return [refuse_if_unclear(each) if tool != "Bash" else each for each in rules]
        return [rule] if is_ours(agent, rule) else [replace(rule, tool=rule.tool.title())]
    if is_ours(agent, rule):
        if rule.pattern:
            agent.display.warn(f"{rule.text} covers all of {rule.tool}, which takes no pattern.")
        return [replace(rule, pattern="")]
    if re.search(r"\.", rule.tool) or (agent.folders.project / rule.tool).exists():
        raise ValueError(f"{rule.text} names no tool. For a file, write Read({rule.tool}).")
    if rule.tool.islower() and shutil.which(rule.tool):
        raise ValueError(f"{rule.text} names no tool. For a command, write Bash({rule.tool} *).")
    if cure := misspelt_tool(agent, rule):
        raise ValueError(f"{rule.text} would have no effect. {cure}")
    return [rule]  # It names another agent's tool, or one that a later chapter has.


def meanings(pattern: str, is_path: bool) -> list[str]:
    bare = re.sub(r"^\s*(command|(file_)?path)\s*[:=]", "", pattern)
    if is_path:
        separator = r"[,;|]|\s(?=[.*~])"
        pieces = [
            piece for each in without_braces([bare]) for piece in (each, *re.split(separator, each))
        ]
        pieces = [tidy_path(piece.strip(AROUND)) for piece in pieces if piece.strip(AROUND)]
    else:
        pieces = [bare.strip(), *re.split(r",\s*(?=[\"']?[a-z]+\b[^,]*\*)|, (?=[a-z]+$)", bare)]
        pieces = [re.sub(r"^\s*([\"'`“‘])(.+)[\"'`”’]\s*$", r"\2", piece) for piece in pieces]
    others = [piece for piece in pieces if piece and f"./{piece}" != pattern]
    return list(dict.fromkeys([pattern, *others]))


def tidy_path(path: str) -> str:
    path = re.sub(r"^(\$HOME|\$\{HOME\}|%USERPROFILE%)", "~", path.removesuffix(":*"))
    path = re.sub(r"^\$\{?(CLAUDE_PROJECT_DIR|PWD)\}?", ".", re.sub(r"\\(?=[\w.])", "/", path))
    path = posixpath.normpath(path)
    return {".": "**", "~": "~/**"}.get(path, path)


def refuse_if_unclear(rule: Rule) -> Rule:
    if re.search(r"^\^|\$$|\.\*\\\.", rule.pattern):
        raise ValueError(
            f"{rule.text} is a regular expression. Write a path, as in Read(**/*.env)."
        )
    if re.match("/(?!/)", rule.pattern):
        parts, root = PurePath(rule.pattern).parts[1:], rule.roots.settings
        if existing_depth(Path(root.anchor), parts) > existing_depth(root, parts):
            raise ValueError(
                f"{rule.text} starts from {root}, because it has one slash. Write "
                f"{rule.tool}(/{rule.pattern}) for a full path, or {rule.tool}(.{rule.pattern})."
            )
    return rule


def existing_depth(root: Path, parts: tuple[str, ...]) -> int:
    return sum(root.joinpath(*parts[: end + 1]).exists() for end in range(len(parts)))
