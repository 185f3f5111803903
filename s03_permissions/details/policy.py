"""The policy for one call: the user's settings, and what other wrappers have marked on the call."""

from collections.abc import Sequence
from dataclasses import dataclass

from common.agent import Agent
from common.marks import ADVICE, LOOK_ONLY
from common.services.permissions.rules import Decision, Rule
from common.services.permissions.settings import Settings
from common.tools import Call
from s03_permissions.details.commands import is_excluded

PLAN_MODE = "plan mode only lets you look. Describe the change instead."


@dataclass(frozen=True)
class Policy:
    rules: Sequence[Rule] = ()
    refuse_changes: str = ""  # In plan mode, this says why nothing may change.
    accept_edits: bool = False  # In acceptEdits mode, edits in the workspace need no rule.
    otherwise: Decision | None = None  # If this is set, it decides each call that nothing forbids.


def policy_for(agent: Agent, call: Call) -> Policy:
    settings, otherwise = agent.shared(Settings), call.marks.get(ADVICE)
    if not otherwise and settings.mode == "bypassPermissions":
        otherwise = Decision("allow", "the mode is bypassPermissions.")
    trusted = call.effect.kind == "command" and settings.runs_unasked
    if not otherwise and trusted and not is_excluded(agent, call.effect.target):
        otherwise = Decision("allow", "it runs in the sandbox.")
    refuse_changes = PLAN_MODE if settings.mode == "plan" else call.marks.get(LOOK_ONLY, "")
    return Policy(settings.rules, refuse_changes, settings.mode == "acceptEdits", otherwise)
