"""The gate's flags, settings and slash commands, and `attach`, for an agent of your own."""

from common.agent import Agent
from common.services.permissions.settings import MODES, Settings, load_settings
from s03_permissions import sandbox
from s03_permissions.details.look_first import look_first
from s03_permissions.details.modes import approve_plan, change_mode, tell_of_mode
from s03_permissions.details.unread import name_unread
from s03_permissions.idea import gate
from s03_permissions.sandbox import watch_sandbox

INSTRUCTIONS = """Some calls wait for the user's approval. If one is refused, do not try another way
to the same end."""


def attach(agent: Agent) -> None:
    """These go inside any wrappers that are there already, so the gate judges the final call."""
    agent.around_tool[:0] = [watch_sandbox, gate, approve_plan, look_first]
    agent.around_model.append(tell_of_mode)
    set_up(agent)
    agent.on_start.append(sandbox.switch_on)


def set_up(agent: Agent) -> None:
    add = agent.flags.add_argument
    add("--permission-mode", choices=MODES, help="what runs without asking")
    add("--trust", action="store_true", help="accept the workspace's own settings for this run")
    agent.on_start.append(load_settings)
    agent.on_start.append(lambda agent: agent.on_start.append(name_unread))  # so that it is last
    agent.on_start.append(lambda agent: agent.display.shortcuts.update({"s-tab": "/mode next"}))
    about = "run commands in an OS sandbox (default: auto, wherever it works)"
    add("--sandbox", choices=["auto", "on", "off"], default="auto", help=about)
    agent.on_close.append(sandbox.close)
    agent.instructions.append(INSTRUCTIONS)
    agent.slash_commands |= {"/permissions": show_rules, "/mode": change_mode}
    agent.warnings.pop("unchecked", None)


def show_rules(agent: Agent, _: str) -> None:
    """the mode and the rules"""
    settings = agent.shared(Settings)
    agent.display.say(f"Mode: {settings.mode}")
    for rule in settings.rules:
        agent.display.say(f"{rule.verdict:<6}{rule.text}  ({rule.file})")
    agent.display.note(f"Decisions are logged in {agent.folders.store / 'decisions.jsonl'}")
