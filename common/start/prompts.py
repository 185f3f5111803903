"""Where prompts come from: one given with -p, or a conversation at the keyboard."""

import json
import re
import sys
from functools import partial
from pathlib import Path
from threading import Timer

from common.agent import Agent
from common.flags import chosen_flags
from common.runtime.display.keyboard import MAX_PROMPT, TOO_LONG
from common.runtime.display.terminal import Terminal
from common.runtime.system.current import SYSTEM
from common.runtime.wires.person import YOU
from common.start.reports import Event, note_refusal, reported
from common.start.turns import exit_code, take_turn
from common.text import printable
from common.threads import in_thread
from common.types import Outcome, SetupError
from common.waiting import wait_for_notices, wake

STILL_OPEN = f"Waiting for stdin to end. If you mean to pipe nothing in, {SYSTEM.no_input}."
LEAVING = "/exit", "/quit", "exit", "quit"


def read_prompt(agent: Agent) -> str | None:
    """The text of -p, with anything piped in."""
    if agent.options.prompt is None:
        return None
    moves = agent.model_id == YOU  # Then what is piped in is the model's part.
    piped = "" if sys.stdin.isatty() or moves else read_stdin(agent)
    prompt = "\n\n".join(part for part in (agent.options.prompt, piped) if part.strip())
    if not prompt:
        raise SetupError('The prompt is empty. Give one, as in -p "list the Python files".')
    if max(len(prompt), len(piped)) > MAX_PROMPT:
        raise SetupError(TOO_LONG)
    return prompt


def read_stdin(agent: Agent) -> str:
    """A slow command may be piped in, so we wait. But some callers just leave stdin open."""
    reminder = Timer(1, agent.display.warn, [STILL_OPEN])
    reminder.start()
    try:
        return sys.stdin.read(MAX_PROMPT + 1)
    finally:
        reminder.cancel()


def run_once(agent: Agent) -> int:
    work = next((agent.one_offs[flag] for flag in chosen_flags(agent)), answer_prompt)
    form = agent.options.output_format

    def print_event(event: Event) -> None:
        if form == "stream-json" or event["type"] == "result":
            sys.stdout.write(json.dumps(event) + "\n")  # One write, since children have threads.
            sys.stdout.flush()

    agent.around_tool.append(note_refusal)
    turn = partial(take_turn, agent, partial(work, agent))
    if form != "text":
        outcome = reported(agent, turn, print_event)
    elif (outcome := turn()).answer and sys.stdout.isatty():
        (screen := Terminal()).stream(outcome.answer)
        screen.close()
    elif outcome.answer:
        print(printable(outcome.answer))
    return exit_code(outcome)


def answer_prompt(agent: Agent) -> Outcome:
    prompt = agent.options.prompt
    is_command = prompt.startswith("/") and prompt.split()[0] in agent.slash_commands
    outcome = respond(agent, prompt) if is_command else agent.run(prompt)
    return wait_for_notices(agent, outcome or Outcome("finished"))


def converse(agent: Agent, home: Path) -> int:
    terminal = agent.display
    assert isinstance(terminal, Terminal)
    keyboard = terminal.keyboard
    editor = keyboard.editor(home / "prompt-history-v1", terminal.completions, terminal)
    if editor:
        terminal.note("Type a request. Alt-Enter adds a line, Esc stops a turn, Ctrl-D quits.")
        # The SDK loads while the user types. The delay lets the prompt be drawn first.
        loading = Timer(0.2, in_thread, [agent.model.connect])  # The first turn reports a failure.
        loading.daemon = True
        loading.start()

    outcome = Outcome("finished")
    with keyboard.raw_mode():
        while editor or outcome.status != "cancelled":
            line = None
            try:
                if notice := agent.inbox.take():
                    line = notice.text
                    outcome = take_turn(agent, partial(wake, agent, notice))
                    continue
                line = (keyboard.prompt(editor, lambda: bool(agent.inbox)) or "").strip()
                if line in LEAVING:
                    break
                if line:
                    outcome = take_turn(agent, partial(respond, agent, line))
            except EOFError:
                break
            except KeyboardInterrupt:
                if not editor or (line and agent.cancel.is_set()):  # the second in one turn
                    raise
                agent.cancel.set()  # for any child that is at work in the background
                terminal.note("Ctrl-D or /exit quits.")

    for leave in agent.on_leave if editor else []:
        take_turn(agent, partial(leave, agent))
    agent.conversation.save()
    if not agent.conversation.is_saved:
        terminal.error(f"The conversation could NOT be saved whole in {agent.conversation.path}")
    elif agent.conversation.path.exists():
        terminal.note(f"Saved. Go on with --continue, or --resume {agent.conversation.id}")
    return 0 if editor else exit_code(outcome)  # A script that pipes prompts in needs to know.


def respond(agent: Agent, line: str) -> Outcome | None:
    if len(line) > MAX_PROMPT:
        return Outcome("misconfigured", problem=TOO_LONG)
    name = "!" if re.match(r"!(?!\[)", line) else line.split()[0]  # ![ is Markdown.
    if name in agent.slash_commands:
        return agent.slash_commands[name](agent, line.removeprefix(name).strip())
    if re.fullmatch(r"/[a-z:-]+", line):  # Anything longer may be a prompt that starts with a path.
        known = ", ".join([*agent.slash_commands, "/exit"])
        return Outcome("misconfigured", problem=f"There is no {name}. The commands are: {known}.")
    return agent.run(line)
