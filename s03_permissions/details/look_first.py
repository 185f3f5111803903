"""A command that runs without a question prints just what your own shell would print.

If its words show that it only looks, it runs as it is. If it seems only to look, view.py tries it.
A command that fails that trial goes to the gate, like any other command.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from common.agent import Agent
from common.marks import HARMLESS
from common.services.permissions.settings import Settings
from common.services.permissions.shell import Line, parse
from common.tools import Call, with_text
from common.types import Output
from s03_permissions.details import looking
from s03_permissions.details.commands import FAILED_TRIAL, IN_VIEW, Trial
from s03_permissions.details.leaving import OUT
from s03_permissions.details.mounts import Sandbox
from s03_permissions.details.policy import policy_for
from s03_permissions.details.view import Looks
from s03_permissions.idea import decide, needs_of

WRITES = "[This command does more than look: it failed when it was tried read-only.]"
SEES_MORE = "[What this command prints depends on something outside the workspace, or hidden.]"
SEES_SECRETS = "[This command reads a file that may hold secrets. Leave that file out.]"
NO_MORE = "[Too many commands have read secret files. Use the file tools, or plain ls and cat.]"
MAX_GUESSES = 3


class Guesses:
    """A refusal tells the model that its pattern is in a secret file. So it gets few of them."""

    refused = 0


def look_first(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """This wrapper goes outside the gate, which it may call twice."""
    settings, guesses = agent.shared(Settings), agent.shared(Guesses)
    if call.effect.kind != "command":
        return inner(call)
    line = parse(call.effect.target)
    call = call.marked(HARMLESS, looking.is_plain(line))
    if not settings.sandboxed:
        return inner(call)
    if not isinstance(agent.tools[call.name].run, Looks):  # Its command may outlast the call.
        sees_hidden = Trial(sees_more=True) if settings.restricts("Read") else None
        return inner(call.marked(FAILED_TRIAL, sees_hidden) if sees_hidden else call)
    if call.marks[HARMLESS] and needs_no_sandbox(agent, line) and only_looks(agent, call):
        return inner(call.marked(OUT, True))

    tried = call.marked(IN_VIEW, trial := Trial()).marked(HARMLESS, True)
    if not only_looks(agent, tried):
        return inner(call)
    # Where any program may run, such a program could read the secret, and no guess is needed.
    may_guess = guesses.refused < MAX_GUESSES or settings.runs_unasked
    if not may_guess:
        trial.sees_more = trial.sees_secrets = True
    else:
        output = inner(tried)
        if trial == Trial():
            return output
    why = WRITES if trial.writes else SEES_SECRETS if trial.sees_secrets else SEES_MORE
    why = why if may_guess else NO_MORE
    agent.display.note(f"  {why}")
    output = inner(call.marked(FAILED_TRIAL, trial))
    if trial.sees_secrets:
        guesses.refused = guesses.refused + 1 if output.get("is_error") else 0
    return with_text(output, why if output.get("is_error") else "")


def only_looks(agent: Agent, call: Call) -> bool:
    needs = needs_of(agent, call)
    harmless = all(need.harmless for need in needs)
    return harmless and decide(needs, policy_for(agent, call)).verdict == "allow"


def needs_no_sandbox(agent: Agent, line: Line) -> bool:
    """We go by the command's words, so no program in the sandbox may change what they mean."""
    sandbox = agent.shared(Sandbox)
    names = {part.words[0] for part in line.written}
    programs = filter(None, (shutil.which(name, path=agent.env.get("PATH")) for name in names))
    if any(Path(program).absolute().is_relative_to(agent.workspace) for program in programs):
        return False
    if "git" in names and (agent.shared(Settings).git_programs or sandbox.hidden):
        return False
    # A job could swap a file for a link, between our look at the words and the command's start.
    return not sandbox.is_busy() or names <= looking.PRINTS_NO_TEXT
