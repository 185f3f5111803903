"""`.claude/rules/`: more instructions. One with `paths` waits until such a file is touched."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common.agent import Agent
from common.services.frontmatter import Document, bases, load_each, markdown_files
from common.services.permissions.reading import as_in_project, may_read
from common.services.permissions.rules import gitignore
from common.text import without_braces
from common.types import Block, Message
from s02_tool_use.idea import real_path

FILE_TOOLS = ("read_file", "write_file", "edit_file")


@dataclass(frozen=True)
class RuleFile:
    path: Path
    text: str
    root: Path  # where its patterns start
    matches: Callable[[str], bool] | None  # None if it always applies

    def is_about(self, file: Path) -> bool:
        inside = file.is_relative_to(self.root)
        return bool(inside and self.matches and self.matches(str(file.relative_to(self.root))))


class Waiting(list[RuleFile]):
    """Those with `paths`."""


def find_rule_files(agent: Agent) -> Iterator[RuleFile]:
    for base in dict.fromkeys(bases(agent)):
        root = agent.folders.project if base == agent.folders.user_home else base
        paths = markdown_files(base / ".claude/rules")
        yield from load_each(agent, paths, partial(parse_rule, agent, root), optional=True)


def parse_rule(agent: Agent, root: Path, path: Path, document: Document) -> RuleFile:
    if not may_read(agent, path):
        raise ValueError("reading it needs approval")
    document.asked.update(["paths", "description"])
    listed = document.fields.get("paths", [])
    if isinstance(listed, str):  # on one line, or a list whose bare * is not YAML
        listed = re.findall(r"""(?:\{[^{}]*\}|[^\s,"'])+""", listed.strip("[]"))
    if not all(isinstance(pattern, str) for pattern in listed):
        raise ValueError("paths must be a list of patterns, each in quotes")
    patterns = without_braces([p.removeprefix("./") for p in listed if p != "-"])
    return RuleFile(
        path, document.body, root, gitignore(*patterns).match_file if patterns else None
    )


def add_rules_that_apply(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """Each goes at the end of the history, and again only if a summary has replaced it."""
    touched = files_just_touched(agent) if agent.shared(Waiting) else []
    for rule in agent.shared(Waiting):
        if any(map(rule.is_about, touched)):
            text = f"[Instructions from {rule.path}, for such files]\n{rule.text}"
            if not any(block.get("text") == text for m in messages for block in m["content"]):
                agent.display.note(f"  Instructions: {rule.path.name}")
                agent.add_text(text)
    return inner(messages)


def files_just_touched(agent: Agent) -> list[Path]:
    reply = next((m["content"] for m in reversed(agent.messages) if m["role"] == "assistant"), [])
    calls = [
        block for block in reply if block["type"] == "tool_use" and block["name"] in FILE_TOOLS
    ]
    names = [str(call["input"].get("path", "")) for call in calls]
    return [as_in_project(agent, real_path(agent, name)) for name in names if name.isprintable()]
