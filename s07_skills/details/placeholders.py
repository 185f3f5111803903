"""Filling in a skill's page: `$0`, `$name`, `${CLAUDE_SESSION_ID}` and !`command`."""

import re
import shlex

from common.agent import Agent
from common.services.permissions.settings import Settings
from common.text import text_of
from common.tools import dispatch
from s07_skills.details.library import Skill

COMMAND = r"(?<!\S)!`(?P<line>[^`\n]+)`|^```!\n(?P<block>(?s:.*?))^```"
VARIABLE = r"\$\{CLAUDE_(?P<variable>SESSION_ID|PROJECT_DIR)\}"
NOT_RUN = "[No command that is marked with ! above has been run. Run those that you need.]"


def placeholders(skill: Skill) -> str:
    names = "|".join([r"ARGUMENTS\[\d{1,4}\]", *(rf"{n}\b" for n in word_patterns(skill))])
    return rf"{COMMAND}|{VARIABLE}|(?P<escape>(?<!\\)\\)?\$(?P<argument>{names})"


def word_patterns(skill: Skill) -> list[str]:
    return [r"\d{1,4}", "ARGUMENTS", *map(re.escape, skill.arguments)]


def fill_for_the_user(agent: Agent, skill: Skill, arguments: str) -> str:
    """In one pass, so that no argument and no command's output is taken for a placeholder."""
    values, placed = values_of(skill, arguments), []

    def fill(found: re.Match[str]) -> str:
        if found["variable"]:
            return with_variables(agent, found[0])
        if command := found["line"] or found["block"]:
            return output_of(agent, re.sub(placeholders(skill), fill, command))
        if found["escape"] or found["argument"] not in values:
            return found[0].removeprefix("\\")
        placed.append(found[0])
        return values[found["argument"]]

    text = re.sub(placeholders(skill), fill, skill.body, flags=re.M)
    return f"{text}\n\nARGUMENTS: {arguments}" if arguments and not placed else text


def values_of(skill: Skill, arguments: str) -> dict[str, str]:
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # C:\new keeps its slash.
    try:
        words = list(lexer)
    except ValueError:  # as for the apostrophe in "don't"
        words = arguments.split()
    names = skill.arguments
    values = dict.fromkeys(names, "") | dict(zip(names, words, strict=False))
    for number, word in enumerate(words):
        values |= {str(number): word, f"ARGUMENTS[{number}]": word}
    return values | {"ARGUMENTS": arguments}


def with_variables(agent: Agent, text: str) -> str:
    values = {
        "SESSION_ID": (agent.parent or agent).conversation.id,
        "PROJECT_DIR": agent.folders.project,
    }
    return re.sub(VARIABLE, lambda found: str(values[found["variable"]]), text)


def output_of(agent: Agent, command: str) -> str:
    """Anyone may have written the file, so this is a call like the model's, through the gate."""
    if agent.shared(Settings).setting("disableSkillShellExecution", bool):
        return f"[The settings keep `{command}` from running.]"
    call = {"id": "in_a_skill", "name": "bash", "input": {"command": command.strip()}}
    agent.display.show_call(call)
    agent.display.show_output(output := dispatch(agent, call))
    return re.sub(r"\Aexit=0(\nSTDOUT:\n)?", "", text_of(output["content"])).rstrip()


def fill_for_the_model(agent: Agent, skill: Skill) -> str:
    """Loading a skill counts as looking, so it runs no command."""
    not_run = f"\n{NOT_RUN}" if re.search(COMMAND, skill.body, re.M) else ""
    return with_variables(agent, skill.body) + not_run
