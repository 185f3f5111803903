"""What you can type besides a prompt: a line during a turn, `@path`, and `!command`."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from common.agent import Agent
from common.runtime.display.excerpt import without_colour
from common.text import text_of
from common.tools import dispatch
from common.types import INTERRUPTED, Block, Message, Outcome, Turn
from s01_agent_loop.idea import start_shell, wait_for
from s04_hooks.idea import Event, fire, from_hooks

MAX_MENTIONS = 10
SECONDS = 600  # for a !command
MENTION = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|(\S+?)(?=[.,;:!?)']*(?:\s|$)))""")
FOR_THE_PROMPT = re.compile(r"/[\w:-]+(\s|$)|!|(exit|quit)$|call \S+ ")  # `call` is for --model you
STEERING = "[The user wrote this while you were working]"


def steer(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """A line typed during a turn joins it at the next step, once it has passed the hooks."""
    lines = [] if agent.parent else agent.display.take_typed(lambda t: not FOR_THE_PROMPT.match(t))
    if text := "\n".join(lines).strip():
        agent.display.say(f"» {text}", "bold")
        said = fire(Event("UserPromptSubmit", agent, text=text))
        if said.block:
            agent.display.error(f"A hook blocked that line: {said.block}")
        elif not agent.cancel.is_set():
            parts = [f"{STEERING}\n{text}", from_hooks(said.context), *mentioned(agent, text)]
            agent.add_text("\n\n".join(filter(None, parts)))
    return inner(messages)


def add_mentions(agent: Agent, inner: Callable[[Turn], Outcome], turn: Turn) -> Outcome:
    typed = agent.turn.prompt
    if turn.origin != "user" or not turn.prompt.startswith(typed):  # A hook has sent it back.
        return inner(turn)
    files = mentioned(agent, typed)
    if agent.cancel.is_set():
        return INTERRUPTED
    return inner(replace(turn, prompt="\n\n".join([turn.prompt, *files])))


def mentioned(agent: Agent, text: str) -> list[str]:
    """Each is read by a call like the model's, so the rules and the hooks apply."""
    names = dict.fromkeys(quoted or bare for quoted, bare in MENTION.findall(text))
    paths = {name: os.path.join(agent.workspace, os.path.expanduser(name)) for name in names}
    found = [name for name in names if os.path.exists(paths[name])]
    if len(found) > MAX_MENTIONS:
        agent.display.warn(f"Only the first {MAX_MENTIONS} @paths are read for the model.")
    parts = []
    for number, name in enumerate(found[:MAX_MENTIONS]):
        call: Block = {"id": f"mention_{number}", "name": "read_file", "input": {"path": name}}
        if os.path.isdir(paths[name]):
            call |= {"name": "glob", "input": {"pattern": os.path.join(name, "*")}}
        agent.display.show_call(call)
        output = dispatch(agent, call)
        if output.get("is_error"):
            agent.display.show_output(output)
        shown = text_of(content := output["content"])
        if not isinstance(content, str) and any(block["type"] == "image" for block in content):
            shown = "It is a picture. Call read_file to see it."
        parts.append(f"[{name}, which the user named]\n{shown}")
    return parts


def offer_paths(agent: Agent) -> None:
    agent.display.suggest = partial(complete_path, agent)


def complete_path(agent: Agent, typed: str) -> list[str]:
    if not (found := re.search(r"(?<!\S)@(\S*/)?([^/\s]*)$", typed)):
        return []
    folder, start, paths = found[1] or "", found[2].lower(), []
    with suppress(OSError, ValueError):
        for entry in os.scandir(agent.workspace / os.path.expanduser(folder)):
            if entry.name.lower().startswith(start) and (start or entry.name[0] != "."):
                paths.append(folder + entry.name + ("/" if entry.is_dir() else ""))
    return [typed[: found.start()] + (f'@"{p}"' if " " in p else f"@{p}") for p in sorted(paths)]


def run_command(agent: Agent, command: str) -> Outcome | None:
    """!COMMAND runs it yourself, and the model sees the result"""
    if not command:
        return Outcome("misconfigured", problem="Put a command after the !, as in !git status")
    # Only a person's own typing leaves the sandbox. A piped line may be anyone's.
    start = start_shell if agent.display.attended else agent.start_command
    with agent.display.waiting("running"):
        ended = wait_for(start(agent, command), SECONDS, agent.cancel, agent.command_output)
    printed = without_colour("\n".join(filter(None, [ended.stdout, ended.stderr])))
    how = "stopped" if ended.exit_code is None else f"exit={ended.exit_code}"
    agent.display.say(printed)
    agent.display.note(how)
    agent.add_text(f"[The user ran `{command}`: {how}]\n{printed}")
    return None
