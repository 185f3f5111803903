"""The slash commands that a skill of the same name may replace."""

from collections.abc import Callable

from common.agent import Agent
from common.conversation import without_thinking
from common.formats.known import MODELS, how_to_price
from common.local.files import is_local
from common.runtime.wires.person import YOU
from common.services import window
from common.types import Outcome
from s15_harness.details.commands import show_output
from s15_harness.details.diff import show_diff
from s15_harness.details.resume import resume

INIT = """{verb} {file}, which coding agents read before they work in this project.
First look at the README, the build and test files, and the layout. Then say in under 60 lines
what the project is, the exact commands that build, test and lint it, and the conventions that
one could not guess. Leave out what you have not seen, and what holds for any project."""


def add_commands(agent: Agent) -> None:
    """After the skills have loaded, because the user may have one by the same name."""
    for name, command in COMMANDS.items():
        agent.slash_commands.setdefault(name, command)


class ShortNames:
    known = False  # Once a Claude model has been in use, a mistyped name does not undo that.


def change_model(agent: Agent, name: str) -> Outcome | None:
    """the model; /model NAME changes it"""
    agent.shared(ShortNames).known |= agent.model_id.startswith("claude-")
    short = MODELS if agent.shared(ShortNames).known else {}
    wanted = short.get(name.lower(), name) or agent.model_id
    if wanted != agent.model_id:
        if problem := why_not(agent, wanted):
            return Outcome("misconfigured", problem=problem)
        agent.model_id, agent.model.wire.window = wanted, None
        saved, tokens = agent.conversation, agent.conversation.context_tokens
        if (plain := without_thinking(saved.messages)) != saved.messages:
            saved.replace(plain)  # One model's thinking means nothing to another.
            saved.context_tokens = tokens
    price = agent.model.known.price(wanted)
    cost = f", ${price[0]:g} in and ${price[1]:g} out for a million" if price else ""
    agent.display.say(f"Model: {wanted} (a window of {window.size(agent):,} tokens{cost})")
    if not name:
        names = ", ".join([*short, "any id that the provider has"])
        agent.display.note(f"/model NAME changes it for this run: {names}.")
    return None


def why_not(agent: Agent, wanted: str) -> str:
    if any(model_id == YOU or is_local(model_id) for model_id in (wanted, agent.model_id)):
        return f"That takes another connection. Start again with --continue --model {wanted}"
    if len(wanted.split()) > 1 or not wanted.isprintable():
        return "A model's id is one word, as in /model claude-haiku-5-5"
    unpriced = agent.model.max_cost and not agent.model.known.price(wanted)
    return how_to_price(wanted) if unpriced else ""


def init(agent: Agent, wishes: str) -> Outcome:
    """have the model draft this project's instructions"""
    file = "CLAUDE.md" if (agent.folders.project / "CLAUDE.md").exists() else "AGENTS.md"
    verb = (
        "Read, keep what is true of, and improve"
        if (agent.folders.project / file).exists()
        else "Write"
    )
    outcome = agent.run(f"{INIT.format(verb=verb, file=file)}\n\n{wishes}".strip())
    if (agent.folders.project / file).exists():
        agent.display.note(f"Read {file} through. It is loaded the next time that you start.")
    return outcome


COMMANDS: dict[str, Callable[[Agent, str], Outcome | None]] = {
    "/diff": show_diff,
    "/init": init,
    "/model": change_model,
    "/output": show_output,
    "/resume": resume,
}
