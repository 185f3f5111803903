"""The kinds of child that the user writes in .claude/agents/."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

from common.agent import Agent
from common.services.frontmatter import Document, bases, load_each, markdown_files
from s04_hooks.idea import Hooks
from s06_subagents.idea import BRIEF, MAX_STEPS, READERS, AgentType, AgentTypes


def set_up(agent: Agent) -> None:
    agent.shared(Hooks).events.append("SubagentStop")
    agent.on_start.append(load_types)


def load_types(agent: Agent) -> None:
    folders = (base / ".claude/agents" for base in bases(agent))
    paths = [path for folder in folders for path in markdown_files(folder)]
    ours = [name for name, tool in agent.tools.items() if set(tool.aliases) & set(READERS)]
    parse = partial(parse_type, readers=[*READERS, *ours])
    for kind in load_each(agent, paths, parse):  # The workspace's come last, so they win.
        agent.shared(AgentTypes).by_name[kind.name] = kind


def parse_type(path: Path, document: Document, readers: Collection[str] = READERS) -> AgentType:
    tools, steps = document.names("tools"), document.text("maxTurns") or str(MAX_STEPS)
    if not steps.isdecimal() or int(steps) < 1:
        raise ValueError(f"maxTurns is {steps!r}. Make it a whole number from 1 up")
    if not document.text("description"):
        raise ValueError("it has no description. Add one that says when to use it")
    if narrowed := [name for name in tools if "(" in name]:  # Ignoring it would widen the tool.
        raise ValueError(f"tools cannot take a pattern, as in {narrowed[0]}. Use a permission rule")
    if misspelt := [key for key in document.fields if re.match("(?i)allowed.?tools", key)]:
        raise ValueError(f"{misspelt[0]} would not limit its tools. Name that field `tools`")
    only_reads = bool(tools) and all(name in readers for name in tools)
    denied = [name.partition("(")[0] for name in document.names("disallowedTools")]
    if (mode := document.text("permissionMode")) not in ("", "plan"):
        document.asked.remove("permissionMode")  # so that it is named as doing nothing
    return AgentType(
        name=document.text("name") or path.stem,
        description=document.text("description"),
        prompt=f"{BRIEF}\n\n{document.body}",
        tools=with_servers(tools) if "tools" in document.fields else ("*",),
        denied=with_servers(denied),
        read_only=only_reads or mode == "plan",
        max_steps=int(steps),
        model=document.text("model"),
    )


def with_servers(names: Collection[str]) -> tuple[str, ...]:
    """`mcp__gh` stands for all of that server's tools."""
    return (*names, *(f"{n}__*" for n in names if n.startswith("mcp__") and n.count("__") == 1))
