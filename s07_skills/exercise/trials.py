"""The checks of `oneloop build s07`."""

from dataclasses import replace
from pathlib import Path

from common.agent import Agent
from common.text import clip_line
from common.types import Outcome
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from course.offline.script import Seen, call
from s07_skills import idea
from s07_skills.idea import Skill, Skills

TEA = Skill("tea", "Use when thirsty.", "Boil the water.", Path("skills/tea"), True, True)
DEPLOY = Skill("deploy", "Use on Fridays.", "Push the button.", Path("skills/deploy"), False, True)
STYLE = Skill("style", "Use when writing.", "Keep it short.", Path("skills/style"), True, False)
HIDDEN = "disable-model-invocation: true\n"


def offered(*skills: Skill, agent: Agent | None = None) -> Agent:
    if not agent:
        agent = Agent()
        agent.add_tools(idea.load_skill)
    idea.offer_skills(agent, find_skills=lambda _: {skill.name: skill for skill in skills})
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
    require(len(kept) == 3, expected, f"it holds {', '.join(map(str, kept)) or 'none'}.")
    for part in agent.instructions:
        require(isinstance(part, str), "only text in agent.instructions.", f"you added {part!r}.")
    text = "\n".join(agent.instructions)
    happened = f"you added {shown(text)}." if text else "you added nothing."
    require(idea.INSTRUCTIONS in text, "INSTRUCTIONS is in agent.instructions.", happened)
    for skill in TEA, STYLE:
        expected = f"the name and the description of `{skill.name}`, since it is for_model."
        require(skill.name in text and skill.description in text, expected, happened)
    require(TEA.body not in text, "no body.", happened, "Every request would pay for it.")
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
        expected = f"the folder of `{skill.name}` is in agent.folders.readable, as a Path."
        require(skill.folder.resolve() in roots, expected, "it is not.")
    commands = agent.slash_commands
    require(
        set(commands) == {"/tea", "/deploy", "/todo"},
        "the commands /todo, /tea and /deploy. `style` is not for_user.",
        f"there are {', '.join(commands)}.",
    )
    expected = "the command /todo stays, though a skill is named `todo` too."
    require(commands["/todo"] is todo, expected, "the skill took its place.")
    made = callable(commands["/tea"])
    require(made, "/tea is as_command(skill).", f"it is {commands['/tea']!r}.")


@about("page")
def check_the_page(trial: Trial) -> None:
    """A page is the body, and then where its files are."""
    text = idea.page(TEA)
    happened = f"you returned {shown(text)}."
    starts = isinstance(text, str) and text.lstrip().startswith(TEA.body)
    require(starts, f"text that starts with the body, {TEA.body!r}", happened)
    line = f"[Paths in the skill tea start from {TEA.folder}]"
    require(
        text.rstrip().endswith(line),
        f"it ends with {line}",
        happened,
        "The model finds the skill's scripts by this line.",
        "" if str(TEA.folder) in text else "Leaving the folder out of the page",
    )


@about("load_skill")
def check_loading(trial: Trial) -> None:
    """In the agent, a skill's page comes as the result of a call."""
    write(trial, TEA)
    agent = trial.start()
    [result] = trial.use(call("load_skill", name="tea"))
    require(
        TEA.body not in agent.system_prompt(),
        "the page is only returned.",
        "you added it to the instructions.",
        "The first request fixed the system prompt, so the model is never sent this.",
        "Adding the loaded body to the system prompt",
    )
    whole = not result.failed and idea.page(agent.shared(Skills)["tea"]).strip() in result.text
    require(whole, "the result is page(the skill `tea`).", f"the model got {result}.")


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
    """/NAME makes the page the prompt, with the user's words in it."""
    words = r"C:\new \1"  # In the replacement of re.sub, a backslash is special.

    def prompt_for(line: str) -> str:
        trial.api.requests.clear()
        how = ended(outcome := trial.turn(line, "Done."))
        require(trial.api.requests, f"`{line}` starts a turn.", f"no model was asked, and {how}")
        same = outcome == Outcome("finished", "Done.")
        require(same, "you return the outcome of agent.run, with the model's answer.", how)
        return Seen(trial.api.requests[-1]).text

    write(trial, TEA)
    write(trial, replace(DEPLOY, body="Pack $ARGUMENTS, and ship $ARGUMENTS now."), fields=HIDDEN)
    skills = trial.start().shared(Skills)
    page = idea.page(skills["tea"]).strip()
    prompt = prompt_for("/tea")
    require(page in prompt, "`/tea` sends page(skill).", f"the prompt is {shown(prompt)}.")
    prompt = prompt_for("/tea no sugar")
    expected = "`/tea no sugar` sends the page, and then 'no sugar'."
    require("no sugar" in prompt.partition(page)[2], expected, f"the prompt is {shown(prompt)}.")
    for typed in "v2.0-final", words:
        prompt = prompt_for(f"/deploy {typed}")
        happened = f"the prompt is: {clip_line(prompt, 300)}"
        wanted = f"Pack {typed}, and ship {typed} now."
        require(wanted in prompt, f"each $ARGUMENTS is filled in: {wanted}", happened)
        require(
            str(skills["deploy"].folder) in prompt, "the whole page, with its folder.", happened
        )
        require(prompt.count(typed) == 2, "the words are not added at the end as well.", happened)
