"""Finding skills in the Agent Skills format, and commands, which are skills of a single file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from common.agent import Agent
from common.services.frontmatter import MAX_BYTES, Document, bases, load_each, markdown_files
from common.services.permissions.settings import Settings

OURS = Path(__file__).resolve().parents[1] / "bundled"
MAX_PAGE = 2 * MAX_BYTES


@dataclass(frozen=True)
class Skill:
    name: str
    description: str  # layer 1: when to use the skill
    body: str  # layer 2: how to use it
    folder: Path  # layer 3: its scripts and other files
    for_model: bool  # The model may load it.
    for_user: bool  # The user may type /NAME.
    arguments: tuple[str, ...] = ()  # names for the first words after /NAME


def folders_of(agent: Agent, skills: Iterable[Skill]) -> list[Path]:
    """Each call is compared with each folder, so a whole library of skills counts as one folder."""
    folders = (skill.folder for skill in skills if skill.folder != agent.folders.project)
    return list(dict.fromkeys(f.parent if f.parent.name == "skills" else f for f in folders))


def find_skills(agent: Agent) -> dict[str, Skill]:
    """Of two with one name the later wins: the workspace's, then the user's, then ours."""
    agent.shared(Settings).setting("disableSkillShellExecution", bool)  # We honour this key later.
    ours = list(load_each(agent, sorted(OURS.glob("*/SKILL.md")), parse_skill))
    folders = [base / kind / "skills" for base in bases(agent) for kind in (".agents", ".claude")]
    paths = [path for folder in folders for path in sorted(folder.glob("*/SKILL.md"))]
    theirs = [*find_commands(agent), *load_each(agent, paths, parse_skill)]
    return {skill.name: skill for skill in ours + theirs}


def find_commands(agent: Agent) -> list[Skill]:
    folders = [base / ".claude/commands" for base in bases(agent)]
    names = {p: ":".join(p.relative_to(f).parts)[:-3] for f in folders for p in markdown_files(f)}
    return list(load_each(agent, list(names), partial(parse_command, agent, names), optional=True))


def parse_command(agent: Agent, names: dict[Path, str], path: Path, document: Document) -> Skill:
    """It has no files of its own, so the paths in it are the project's."""
    return replace(
        parse_skill(path, document), name=as_name(names[path]), folder=agent.folders.project
    )


def parse_skill(path: Path, document: Document) -> Skill:
    description = document.text("description") or " ".join(document.body.split("\n\n")[0].split())
    if not document.body:
        raise ValueError("it has no instructions. Write them below the second --- line")
    document.asked.add("allowed-tools")  # It would only spare questions, so nothing is dropped.
    folder = path.resolve().parent
    return Skill(
        name=as_name(document.text("name") or path.parent.name),
        description=f"{description} {document.text('when_to_use')}".strip(),
        body=document.body.replace("${CLAUDE_SKILL_DIR}", str(folder)),
        folder=folder,
        for_model=document.text("disable-model-invocation").lower() not in ("true", "yes"),
        for_user=document.text("user-invocable").lower() not in ("false", "no"),
        arguments=document.names("arguments"),
    )


def as_name(text: str) -> str:
    return re.sub(r"\s", "-", text)[:64]
