"""What an agent gains when its model is the local one."""

import platform
from argparse import ArgumentTypeError
from collections.abc import Callable

from common.agent import ROLE, Agent
from common.local.notes import add_note, check_rewrite
from common.local.wire import AIDS, LocalWire
from common.tools import Call, failure, stop_if_cancelled
from common.types import Output

MAX_OUTPUT = 6_000  # characters in one result; a laptop takes about a minute to read that many
QUESTION = "Enter to run it, or type why not: "


def build(agent: Agent) -> None:
    about = f"what helps the local model: all (the default), none, or some of {','.join(AIDS)}"
    agent.flags.add_argument("--aids", metavar="NAMES", type=chosen_aids, default="all", help=about)
    agent.on_start.append(attach)


def chosen_aids(text: str) -> set[str]:
    names = {"all": set(AIDS), "none": set()}.get(text, set(text.split(",")))
    if not names <= set(AIDS):
        raise ArgumentTypeError(f"expected all, none, or some of {','.join(AIDS)}, not {text!r}")
    return names


def attach(agent: Agent) -> None:
    if not isinstance(wire := agent.model.wire, LocalWire):
        return
    wire.aids = agent.options.aids
    agent.model.known.prices[agent.model_id] = 0, 0
    agent.max_output = min(agent.max_output, MAX_OUTPUT)
    # With no path in it, the start of the prompt is the same in every folder, and is read once.
    here = ROLE.format(workspace="the current folder", system=platform.system())
    agent.role = agent.role or here
    if "notes" in wire.aids:  # Innermost, so that a note is the last thing that the model reads.
        agent.around_model.insert(0, add_note)
        agent.around_tool.insert(0, check_rewrite)
    if "unchecked" in agent.warnings and agent.display.attended:  # The chapter has no gate.
        agent.warnings["unchecked"] = "A small model makes mistakes, so read each command first."
        agent.around_tool.insert(0, wait_for_enter)
    agent.on_close.insert(0, lambda agent: wire.close())


def wait_for_enter(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """A small model can destroy files, so the user sees each command and each overwrite first."""
    effect = call.effect
    if effect.kind == "command":
        shown = f"$ {effect.target}"
    elif effect.kind == "edit" and (agent.workspace / effect.target).expanduser().exists():
        parts = [f"{name}:\n{value}" for name, value in call.args.items() if name != "path"]
        shown = "\n".join([f"This changes {effect.target}, which exists.", *parts])
    else:
        return inner(call)
    answer = agent.display.ask(lambda: agent.display.say(shown, "yellow"), QUESTION, agent.cancel)
    if answer is not None and answer.strip().lower() in ("", "y", "yes"):
        return inner(call)
    stop_if_cancelled(agent)
    return failure(PermissionError(f"the user refused this call. {answer or ''}".strip()))
