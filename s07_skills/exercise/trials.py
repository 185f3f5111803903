"""The checks of `oneloop build s07`."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from common.agent import Agent
from common.text import clip_line
from common.types import INTERRUPTED, Outcome
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import Seen, call
from s07_skills import idea
from s07_skills.details.library import Skill
from s07_skills.idea import Skills

TEA = Skill("tea", "Use when thirsty.", "Boil the water.", Path("skills/tea"), True, True)
DEPLOY = Skill("deploy", "Use on Fridays.", "Push the button.", Path("skills/deploy"), False, True)
STYLE = Skill("style", "Use when writing.", "Keep it short.", Path("skills/style"), True, False)
HIDDEN = "disable-model-invocation: true\n"


def offered(*skills: Skill, agent: Agent | None = None) -> Agent:
    if not agent:
        agent = Agent()
        agent.add_tools(idea.load_skill)
    with patch.object(idea, "find_skills", return_value={skill.name: skill for skill in skills}):
        idea.offer_skills(agent)
    return agent


def write(trial: Trial, skill: Skill, folder: str = ".claude/skills", fields: str = "") -> None:
    text = f"---\ndescription: {skill.description}\n{fields}---\n{skill.body}"
    trial.write(f"{folder}/{skill.name}/SKILL.md", text)


def shown(text: object) -> str:
    return repr(clip_line(text, 300) if isinstance(text, str) else text)


@about("offer_skills")
def check_the_list(trial: Trial) -> None:
    """The system prompt gets a line for each skill that the model may load, and no body."""
    agent = offered(TEA, DEPLOY, STYLE)
    kept = agent.shared(Skills)
    expected = "agent.shared(Skills) holds all three skills: tea, deploy and style."
    require(len(kept) == 3, expected, f"the dict holds {', '.join(map(str, kept)) or 'none'}.")
    for part in agent.instructions:
        require(isinstance(part, str), "only text in agent.instructions.", f"you added {part!r}.")
    text = "\n".join(agent.instructions)
    happened = f"you added {shown(text)}." if text else "you added nothing."
    require(idea.INSTRUCTIONS in text, "INSTRUCTIONS is in agent.instructions.", happened)
    for skill in TEA, STYLE:
        expected = f"the name and the description of `{skill.name}`, which is for_model."
        require(skill.name in text and skill.description in text, expected, happened)
    require(TEA.body not in text, "no body.", happened, "Every request would pay for the body.")
    require("deploy" not in text, "no line for `deploy`, which is not for_model.", happened)


@about("offer_skills")
def check_nothing_to_offer(trial: Trial) -> None:
    """If the model can load nothing, it is told nothing. The user still has the commands."""
    for case, agent in {
        "there are no skills": offered(),
        "no skill is for_model": offered(DEPLOY),
        "the agent has no load_skill": offered(DEPLOY, TEA, agent=Agent()),
    }.items():
        happened = f"you added {shown(' '.join(agent.instructions))}."
        require(not agent.instructions, f"no instructions, if {case}.", happened)
        has_it = "/deploy" in agent.slash_commands or case == "there are no skills"
        require(has_it, f"the command /deploy, even if {case}.", "there is no such command.")


@about("offer_skills")
def check_folders_and_commands(trial: Trial) -> None:
    """Each skill's files may be read, and a skill for the user is a command."""
    agent = Agent()
    agent.slash_commands["/todo"] = todo = lambda agent, words: None
    offered(TEA, DEPLOY, STYLE, replace(TEA, name="todo"), agent=agent)
    roots = [root.resolve() for root in agent.folders.readable if isinstance(root, Path)]
    for skill in TEA, DEPLOY, STYLE:
        expected = f"a Path in agent.folders.readable covers the folder of `{skill.name}`."
        covered = any(skill.folder.resolve().is_relative_to(root) for root in roots)
        require(covered, expected, f"the list is {agent.folders.readable}.")
    commands = agent.slash_commands
    require(
        set(commands) == {"/tea", "/deploy", "/todo"},
        "the commands /todo, /tea and /deploy. `style` is not for_user.",
        f"there are {', '.join(commands)}.",
    )
    expected = "the command /todo stays, though a skill is named `todo` too."
    require(commands["/todo"] is todo, expected, "the skill replaced the command.")
    made = callable(commands["/tea"])
    require(made, "/tea is as_command(skill).", f"/tea is {commands['/tea']!r}.")


@about("page")
def check_the_page(trial: Trial) -> None:
    """A page is the filled-in body, and then a line that names the skill's folder."""
    text = idea.page(TEA, body := "Boil two cups of water.")
    happened = f"you returned {shown(text)}."
    starts = isinstance(text, str) and text.lstrip().startswith(body)
    require(starts, f"text that starts with the argument `body`, {body!r}", happened)
    line = f"[The skill tea keeps its own files in {TEA.folder}]"
    require(
        text.rstrip().endswith(line),
        f"the page ends with {line}",
        happened,
        "The model finds the skill's scripts by this line.",
        "" if str(TEA.folder) in text else "Leaving the folder out of the page",
    )


@about("load_skill")
def check_loading(trial: Trial) -> None:
    """In the agent, a skill's page comes as the result of a call."""
    write(trial, replace(TEA, body=TEA.body + " Serve in ${CLAUDE_PROJECT_DIR}."))
    agent = trial.start()
    [result] = trial.use(call("load_skill", name="tea"))
    require(
        TEA.body not in agent.system_prompt(),
        "the page is only returned.",
        "you added the page to the instructions.",
        "The first request fixed the system prompt, so the model would never see the page.",
        "Adding the loaded body to the system prompt",
    )
    body = f"{TEA.body} Serve in {agent.folders.project}."
    whole = (
        not result.failed and idea.page(agent.shared(Skills)["tea"], body).strip() in result.text
    )
    expected = "the result is the page of `tea`, with the body that fill_for_the_model gives."
    require(whole, expected, f"the model got {result}.")


@about("load_skill")
def check_other_names(trial: Trial) -> None:
    """Any other name is an error that lists the skills, even a path or a hidden skill."""
    write(trial, TEA)
    write(trial, DEPLOY, fields=HIDDEN)
    write(trial, STYLE, folder="private")
    trial.start()
    for name, body, mistake in (
        ("../../private/style", STYLE.body, "Joining the name to a path"),
        ("deploy", DEPLOY.body, "Checking `for_model` only in the list"),
        ("coffee", TEA.body, ""),
    ):
        [result] = trial.use(call("load_skill", name=name))
        expected, happened = f"a LookupError for the name {name!r}.", f"the model got {result}."
        require(body not in result.text, expected, happened, mistake=mistake)
        raised = any(kind in result.text for kind in ("LookupError", "KeyError"))
        require(result.failed and raised, expected, happened)
        why = "With the names, the model can correct itself."
        require("tea" in result.text, "the error lists the skill `tea`.", happened, why)
    expected = "the error does not list `deploy`, which is not for_model."
    require("deploy" not in result.text, expected, happened)


@about("use_skill")
def check_a_command(trial: Trial) -> None:
    """/NAME makes the page the prompt, with the user's words in the body."""
    write(trial, replace(DEPLOY, body="Ship $ARGUMENTS now."), fields=HIDDEN)
    skill = trial.start().shared(Skills)["deploy"]
    how = ended(outcome := trial.turn("/deploy v2.0", "Done."))
    require(trial.api.requests, "`/deploy v2.0` starts a turn.", f"no model was asked, and {how}")
    same = outcome == Outcome("finished", "Done.")
    require(same, "you return the outcome of agent.run, with the model's answer.", how)
    prompt, body = Seen(trial.api.requests[-1]).text, "Ship v2.0 now."
    happened = f"the prompt is {shown(prompt)}."
    require(body in prompt, f"$ARGUMENTS is filled in: {body}", happened)
    require(idea.page(skill, body).strip() in prompt, "the whole page, with its folder.", happened)


@about("use_skill")
def check_an_interruption(trial: Trial) -> None:
    """If the user presses Ctrl-C while the body is filled in, no turn starts."""

    def press_ctrl_c(agent: Agent, skill: Skill, arguments: str) -> str:
        agent.cancel.set()
        return skill.body

    trial.api.always("Done.")
    with patch.object(idea, "fill_for_the_user", press_ctrl_c):
        outcome = idea.use_skill(trial.start(), TEA, "")
    require(not trial.api.requests, "no model call after Ctrl-C.", "the model was asked.")
    require(outcome == INTERRUPTED, "the result INTERRUPTED.", f"you returned {outcome!r}.")
