"""Setting a goal, with --goal or /goal, and dropping it."""

import re

from common.agent import Agent
from common.flags import positive
from common.runtime.saved.damage import needs_a_file
from common.services.kept import Kept
from common.types import Outcome, SetupError
from s17_goal_loop.details.changes import drop_goal, save_baseline
from s17_goal_loop.idea import Goal

USAGE = "Set one with /goal TEXT, or /goal TEXT --check COMMAND."


def set_up(agent: Agent) -> None:
    agent.shared(Kept)["Your goal"] = briefing
    add = agent.flags.add_argument_group("goals").add_argument
    add("--goal", metavar="TEXT", help="work until this is verified, then exit")
    add("--check", metavar="COMMAND", help="the goal is met when this exits with 0")
    rounds = "how often the work is verified before giving up (default: %(default)s)"
    add("--max-rounds", metavar="N", type=positive, default=10, help=rounds)
    add("--afresh", action="store_true", help="take back each failed round, and start again")
    add("--may-change-tests", action="store_true", help="agree in advance to changed tests")
    agent.one_offs["--goal"] = from_flags
    agent.slash_commands["/goal"] = slash_command
    agent.on_start.append(check_flags)
    agent.on_resume.append(check_flags)


def start(agent: Agent, text: str, check: str, more: str = "") -> Outcome:
    save_baseline(agent, check)
    agent.state["goal"] = Goal(text=text, check=check, rounds=0, idle=0)
    return agent.run(f"{briefing(agent)}\n\n{more}".strip())


def briefing(agent: Agent) -> str:
    if not (goal := agent.state.get("goal")):
        return ""
    how = f"`{goal['check']}` is run, and must pass" if goal["check"] else "a judge looks at it"
    return f"Goal: {goal['text']}\nWhen you stop, {how}. Do not weaken what verifies your work."


def from_flags(agent: Agent) -> Outcome:
    options = agent.options
    return start(agent, options.goal, options.check or "", options.prompt or "")


@needs_a_file
def slash_command(agent: Agent, words: str) -> Outcome | None:
    """work until verified: /goal TEXT, or /goal TEXT --check COMMAND; /goal clear drops it"""
    if words in ("", "clear"):
        said = briefing(agent).partition("\n")[0] or f"There is no goal. {USAGE}"
        if words and "goal" in agent.state:
            drop_goal(agent)
            agent.add_text(said := "[The user has dropped the goal.]")
        agent.display.say(said)
        return None
    text, *check = (
        unquoted(part) for part in re.split(r"(?:^|\s)--check(?:[\s=]|$)", words, maxsplit=1)
    )
    if not text or check == [""]:
        return Outcome("misconfigured", problem=f"Part of that is missing. {USAGE}")
    return start(agent, text, check[0] if check else agent.options.check or "")


def unquoted(text: str) -> str:
    """People put quotes round it, as they would in a shell."""
    found = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text.strip(), re.S)
    return (found[2] if found else text).strip()


def check_flags(agent: Agent) -> None:
    options = agent.options
    if any(value is not None and not value.strip() for value in (options.goal, options.check)):
        raise SetupError(
            '--goal and --check cannot be empty. Try --goal "tests pass" --check pytest'
        )
    if options.check and options.goal is None and options.prompt is not None:
        raise SetupError("--check verifies a goal. Give the goal with --goal, in place of -p.")
    if (goal := agent.conversation.recall("goal", Goal)) and options.goal is None:
        agent.display.note(f"Your next prompt goes on with the goal: {goal['text']}")
