"""Reading the files of instructions, the files that they name with @path, and .claude/rules/."""

import re
from collections.abc import Iterator
from pathlib import Path

from common.agent import Agent
from common.services.frontmatter import read_markdown
from common.services.permissions.reading import may_read
from s15_harness.details.rule_files import Waiting, find_rule_files

MAX_HOPS = 4  # of one file naming another with @path


def instruction_texts(agent: Agent, places: list[tuple[Path, Path]]) -> Iterator[tuple[Path, str]]:
    seen: set[Path] = set()
    for first, root in places:
        yield from with_imports(agent, root, first, seen)
    for rule in find_rule_files(agent):
        if rule.matches:
            agent.shared(Waiting).append(rule)
        elif rule.path.resolve() not in seen:
            yield rule.path, rule.text


def with_imports(
    agent: Agent, root: Path, path: Path, seen: set[Path], hops: int = 0
) -> Iterator[tuple[Path, str]]:
    try:
        if not path.is_file() or path.resolve() in seen:
            return
        seen.add(path.resolve())
        # It reaches the model without passing the gate, so a cloned file must not choose freely.
        if not path.resolve().is_relative_to(root.resolve()) or not may_read(agent, path):
            raise ValueError(f"it is outside {root}, or reading it needs approval. Copy it in")
        text = read_markdown(agent, path).strip()
    except (OSError, ValueError) as error:
        agent.display.warn(f"{path} is skipped: {error}.")
        return
    yield path, text
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    for name in re.findall(r"(?<!\S)@([\w./~-]{0,200}\w)", prose) if hops < MAX_HOPS else []:
        named = agent.folders.user_home / name[2:] if name.startswith("~/") else path.parent / name
        yield from with_imports(agent, root, named, seen, hops + 1)


def nearest_first(texts: dict[Path, str], project: Path) -> list[Path]:
    """By how much of its path a file shares with the project. Of two as near, the shorter one."""

    def distance(path: Path) -> int:
        folders = [project, *project.parents]
        return next(
            (at for at, folder in enumerate(folders) if folder in path.parents), len(folders)
        )

    return sorted(texts, key=lambda path: (distance(path), len(texts[path])))
