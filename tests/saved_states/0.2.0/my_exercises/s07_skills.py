"""A solution to exercise s07."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Skill:
    description: str
    body: str
    folder: Path


def find_skills(root: Path, report: Callable[[str], None]) -> dict[str, Skill]:
    skills = {}
    for path in sorted(root.glob("*/SKILL.md")):
        parts = path.read_text(encoding="utf-8-sig").split("---\n", 2)
        if len(parts) == 3 and (found := re.search(r"(?m)^description:(.+)", parts[1])):
            skills[path.parent.name] = Skill(found[1].strip(), parts[2].strip(), path.parent)
        else:
            report(f"{path} needs a description between two --- lines.")
    return skills


def listing(skills: dict[str, Skill]) -> str:
    return "\n".join(f"- {name}: {skill.description}" for name, skill in skills.items())


def load_skill(skills: dict[str, Skill], name: str) -> str:
    if name not in skills:
        raise LookupError(f"there is no skill {name!r}. The skills are: {', '.join(skills)}.")
    return f"{skills[name].body}\n\nIts files are in {skills[name].folder}"
