"""The model always sees a list of what it could learn, and loads only what it needs.

All that is in the system prompt is paid for in every request. So a skill comes in three layers:
one line in the system prompt, a page that a tool fetches, and files that the page points to.
No code chooses a skill. The model does, from the line alone. A skill is a folder with a SKILL.md:

    ---
    name: shelf-labels
    description: Print the labels for the shelves. Use when prices have changed.
    ---
    Run labels.py, which is in this folder, and save what it prints.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common.agent import Agent
from common.text import catalogue
from common.tools import Effect, tool
from common.types import Outcome

INSTRUCTIONS = "When a task fits one of these skills, call load_skill first and follow it."


@dataclass(frozen=True)
class Skill:
    name: str
    description: str  # layer 1: when to use it
    body: str  # layer 2: how
    folder: Path  # layer 3: its scripts and other files
    for_model: bool  # the model may load it, unless its file says not
    for_user: bool  # the user may type /NAME


class Skills(dict[str, Skill]):
    """The skills of this run, by name."""


def offer_skills(
    agent: Agent,
    *,
    find_skills: Callable[[Agent], dict[str, Skill]],  # reads each SKILL.md on disk
) -> None:
    """Once, at the start, because the first request fixes the system prompt."""
    skills = agent.shared(Skills)
    skills.update(find_skills(agent))
    listed = {name: skill.description for name, skill in skills.items() if skill.for_model}
    if listed and load_skill.name in agent.tools:  # A tool that is denied outright is removed.
        agent.instructions.append(f"{INSTRUCTIONS}\n{catalogue(listed)}")
    for name, skill in skills.items():
        # Its files may be read, wherever they are. To run one is a command, and passes the gate.
        agent.read_only_roots.append(skill.folder)
        if skill.for_user:
            agent.slash_commands.setdefault(f"/{name}", as_command(skill))


@tool(lambda args: Effect("bookkeeping"), aliases=("Skill",))
def load_skill(agent: Agent, name: str) -> str:
    """Get the full instructions of a skill that the system prompt lists."""
    skills = {name: skill for name, skill in agent.shared(Skills).items() if skill.for_model}
    if name not in skills:  # A name is looked up, and never made into a path.
        raise LookupError(f"there is no skill {name!r}. The skills are: {', '.join(skills)}.")
    return page(skills[name])  # As a result, it joins the end of the history, and stays there.


def page(skill: Skill) -> str:
    return f"{skill.body}\n\n[Paths in the skill {skill.name} start from {skill.folder}]"


def as_command(skill: Skill) -> Callable[[Agent, str], Outcome]:
    command = partial(use_skill, skill)
    command.__doc__ = f"a skill: {skill.description}"  # its line of help
    return command


def use_skill(skill: Skill, agent: Agent, arguments: str) -> Outcome:
    """`/NAME words`: the user picks the skill, and its page becomes the prompt."""
    prompt, places = re.subn(r"\$ARGUMENTS\b", lambda _: arguments, page(skill))
    return agent.run(prompt if places else f"{prompt}\n\n{arguments}".strip())
