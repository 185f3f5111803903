"""Rules in Claude Code's syntax: `Bash(git diff *)`, `Read(./.env)`, `Edit(src/**)`."""

from __future__ import annotations

import os
import re
import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from common.runtime.system.current import SYSTEM
from common.text import wildcard

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

KINDS = {"Bash": "command", "Read": "read", "Edit": "edit"}
OPERATOR = re.compile(r"[|&;<>]+")
MAX_OPTIONS = 20
SYNTAX = re.compile(r"\s*([\w*.-]+)(?:\((.+)\))?\s*", re.S)
Verdict = Literal["allow", "ask", "deny"]


@dataclass
class Part:
    """One simple command in a command line."""

    text: str
    words: list[str]
    expanded: list[str] = field(default_factory=list, kw_only=True)  # with wildcards filled in


@dataclass(frozen=True)
class Need:
    """One thing that a call must be allowed to do. A rule is matched against a need."""

    kind: str  # the kind of effect, such as "read", "edit" or "command"
    tools: tuple[str, ...] = ()  # the names of the tool
    part: Part | None = None  # the command
    paths: tuple[Path, ...] = ()  # the file, as it was written and with symlinks followed
    inside: bool = False  # The file is in the workspace.
    harmless: bool = False  # This may happen without an allow rule, as `ls` may.
    doubt: str = ""  # why we do not understand it
    alarm: str = ""  # why the user must always be asked
    lasts: bool = False  # It is harmless, but a later conversation would notice it.

    @property
    def may_change(self) -> bool:
        return self.lasts or (self.kind != "read" and not self.harmless)

    def __str__(self) -> str:
        if self.part:
            return f"`{shlex.join(self.part.words)}`"
        if self.paths:
            return f"this {self.kind}" + ("" if self.inside else " outside the workspace")
        return self.tools[0]


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str
    lacking: Sequence[Need] = ()  # the needs that lack an allow rule, if that is why we ask


@dataclass(frozen=True)
class Roots:
    """Where a path pattern starts from, by how it begins."""

    workspace: Path  # src/** and ./src/**
    settings: Path  # /src/**
    user_home: Path  # ~/src/**
    top: Path | None = None  # src/** in a deny or ask rule: the outermost folder of the project


@dataclass(frozen=True)
class Rule:
    """An allow rule is read narrowly, and a deny or ask rule broadly."""

    verdict: Verdict
    tool: str
    pattern: str
    roots: Roots
    file: Path | None = None

    @staticmethod
    def parse(verdict: Verdict, text: str, roots: Roots, file: Path | None = None) -> Rule:
        if not (found := SYNTAX.fullmatch(text)):
            raise ValueError(f"{text!r} is not a rule. Write Tool or Tool(pattern).")
        tool, pattern = found[1], found[2] or ""
        if tool == "Bash" and not re.search("['\"]", pattern):  # Pasted text has no-break spaces.
            pattern = re.sub(r"[^\S\n]+", " ", pattern).strip() or pattern
        rule = Rule(verdict, tool, pattern, roots, file)
        if pattern and tool in ("Read", "Edit"):
            try:
                gitignore(rule.anchored()[1])
            except (ValueError, re.error):
                raise ValueError(f"{text!r} holds no valid gitignore pattern.") from None
        return rule

    @property
    def text(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    def names(self, *tools: str) -> bool:
        """`mcp__server` stands for all of that server's tools."""
        whole_server = self.tool.startswith("mcp__") and self.tool.count("__") == 1
        if self.verdict == "allow" and self.tool.startswith("mcp__"):
            tools = tools[:1]  # Two tools can share another spelling, but never our name.
        return any(wildcard(f"{self.tool}__*" if whole_server else self.tool, t) for t in tools)

    def matches(self, need: Need) -> bool:
        if not self.pattern:
            # A path among a command's words has no tool, and only a rule about paths judges it.
            return self.names(*need.tools) or (
                KINDS.get(self.tool) == need.kind and bool(need.tools)
            )
        if self.tool == "Bash":
            return need.part is not None and self._matches_command(need.part)
        # What may not be read may not be edited either.
        also_edits = self.tool == "Read" and self.verdict == "deny"
        if need.paths and (KINDS.get(self.tool) == need.kind or also_edits):
            return (all if self.verdict == "allow" else any)(map(self._matches_path, need.paths))
        return False

    def _matches_command(self, part: Part) -> bool:
        pattern = re.sub(r":\*$", " *", self.pattern)
        patterns = [pattern, pattern.removesuffix(" *")]  # `ls *` covers plain `ls`, but not lsof
        if not part.words:  # It stands for the whole line.
            if self.verdict == "allow" or not self.spans_commands:
                return False
            return any(wildcard(f"* {spaced(p)} *", f" {spaced(part.text)} ") for p in patterns)
        spellings = [part.text, shlex.join(part.words)]
        if self.verdict != "allow":
            words = part.expanded or part.words
            spellings += [shlex.join(words), *other_spellings(words), *other_spellings(part.words)]
        return any(wildcard(p, text) for p in patterns for text in spellings)

    @property
    def spans_commands(self) -> bool:
        """As `Bash(curl *|sh)` does, which no single command can match."""
        unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", self.pattern)
        return self.tool == "Bash" and bool(OPERATOR.search(unquoted))

    def _matches_path(self, path: Path) -> bool:
        root, pattern = self.anchored()
        bases = [base for base in (root, root.resolve()) if path.is_relative_to(base)]
        if SYSTEM.tidy_rule(self.pattern).startswith("//"):  # It may name any drive.
            name = SYSTEM.in_rules(path)[1:]
        elif bases:
            name = path.relative_to(bases[0]).as_posix()
        else:
            return False
        if self.verdict != "allow":
            name, pattern = folded(name), folded(pattern)
        elif SYSTEM.ignores_case:
            name, pattern = name.lower(), pattern.lower()
        return gitignore(pattern).match_file(f"{name}/" if os.path.isdir(path) else name)

    def from_the_root(self) -> str:
        """A deny or ask rule's pattern, for a folded path from the root of the disk."""
        root, pattern = self.anchored()
        escaped = re.sub(r"[*?\[\]\\]", r"\\\g<0>", root.resolve().as_posix().rstrip("/"))
        return folded(f"{escaped}/{pattern.lstrip('/')}")

    def anchored(self) -> tuple[Path, str]:
        """The folder that the pattern starts from, and the rest as a gitignore pattern."""
        pattern, roots = SYSTEM.tidy_rule(self.pattern), self.roots
        if pattern.startswith("//"):
            return Path(roots.workspace.anchor), pattern[1:]
        if pattern.startswith("~/"):
            return roots.user_home, pattern[1:]
        if pattern.startswith("/"):
            return roots.settings, pattern
        root = roots.workspace
        while pattern.startswith("../"):
            root, pattern = root.parent, pattern[3:]
        if root != roots.workspace or (self.verdict == "allow" and pattern.startswith("./")):
            return root, "/" + pattern.removeprefix("./")
        if self.verdict == "allow":
            return root, pattern
        return roots.top or root, "**/" + pattern.removeprefix("./")


@cache
def gitignore(*patterns: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def other_spellings(words: list[str]) -> Iterator[str]:
    """`/usr/bin/git -C . tag x` is also `git tag x`. Any leading option may have a value."""
    name, rest = SYSTEM.program_name(words[0]), words[1:]
    yield " ".join([name, *rest])
    for at, word in enumerate(rest[:MAX_OPTIONS]):
        if not word.startswith("-") and not (at and rest[at - 1].startswith("-")):
            break
        yield " ".join([name, *rest[at + 1 :]])


def spaced(line: str) -> str:
    return " ".join(OPERATOR.sub(r" \g<0> ", line).split())


def folded(name: str) -> str:
    """On macOS, .ENV opens .env, and an accent may be a character of its own."""
    return unicodedata.normalize("NFKC", name).lower()
