"""The model always sees a list of what it could learn, and loads only what it needs.

You pay for the system prompt in every request. So a skill comes in three layers: one line in the
system prompt, a page that a tool fetches, and files that the page points to. No code chooses a
skill. The model chooses by reading that line. A skill is a folder with a SKILL.md like this:

    ---
    name: shelf-labels
    description: Print the labels for the shelves. Use when prices have changed.
    ---
    Run labels.py, which is in this folder, and save what it prints.

`find_skills` reads each such file into a Skill, with a name, a description, a body and a folder.
"""

from collections.abc import Callable

from common.agent import Agent
from common.text import catalogue
from common.tools import Effect, tool
from common.types import INTERRUPTED, Outcome
from s07_skills.details.library import MAX_PAGE, Skill, find_skills, folders_of
from s07_skills.details.placeholders import fill_for_the_model, fill_for_the_user

INSTRUCTIONS = "When a task fits one of these skills, call load_skill first and follow it."


class Skills(dict[str, Skill]):
    """The skills of this run, by name."""


def offer_skills(agent: Agent) -> None:
    """This runs once, at the start, because the first request freezes the system prompt."""
    skills = agent.shared(Skills)
    skills.update(find_skills(agent))
    # Layer 1: the model is told only each skill's name and description.
    listed = {name: skill.description for name, skill in skills.items() if skill.for_model}
    if listed and load_skill.name in agent.tools:  # A deny rule may have removed the tool.
        agent.instructions.append(f"{INSTRUCTIONS}\n{catalogue(listed)}")
    # Layer 3: the model may read a skill's files. Running a script still goes through the gate.
    agent.folders.readable += folders_of(agent, skills.values())
    for name, skill in skills.items():
        if skill.for_user:
            agent.slash_commands.setdefault(f"/{name}", as_command(skill))


# A skill that is cut short would mislead the model, so this tool may return more text than others.
@tool(lambda args: Effect("bookkeeping"), aliases=("Skill",), max_output=MAX_PAGE)
def load_skill(agent: Agent, name: str) -> str:
    """Get the full instructions of a skill that the system prompt lists."""
    skills = {name: skill for name, skill in agent.shared(Skills).items() if skill.for_model}
    if name not in skills:  # We look the name up, and never make a path out of the model's text.
        raise LookupError(f"there is no skill {name!r}. The skills are: {', '.join(skills)}.")
    # Layer 2: the page is a tool result, so it joins the end of the history and stays there.
    return page(skills[name], fill_for_the_model(agent, skills[name]))


def page(skill: Skill, body: str) -> str:
    return f"{body}\n\n[The skill {skill.name} keeps its own files in {skill.folder}]"


def as_command(skill: Skill) -> Callable[[Agent, str], Outcome]:
    def command(agent: Agent, arguments: str) -> Outcome:
        return use_skill(agent, skill, arguments)

    command.__doc__ = f"a skill: {skill.description}"  # /help shows a command's docstring.
    return command


def use_skill(agent: Agent, skill: Skill, arguments: str) -> Outcome:
    """With `/NAME words`, the user chooses the skill, and the skill's page becomes the prompt."""
    body = fill_for_the_user(agent, skill, arguments)  # This puts the words in place of $ARGUMENTS.
    if agent.cancel.is_set():  # A placeholder can run a command, which the user may interrupt.
        return INTERRUPTED
    return agent.run(page(skill, body))
