"""The checks of `oneloop build s15`. No search or command is really run."""

import json
from pathlib import Path

from common.agent import Agent
from common.types import Block
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from course.offline.script import call
from s04_hooks.idea import Event, Reaction, on
from s15_harness import idea
from s15_harness.code import build
from s15_harness.details import budget, commands, undo
from s15_harness.details.instructions import load_instructions

RULE = "Prices are in cents."
WRAPPER = "Making the budget a wrapper"
AT_START = "on_start", "It takes only the agent, and has its work to do once, at the start."
AROUND_A_CALL = "around_tool", "It is a wrapper whose value is a Call."
# For each part: the only list that it can work in, and why.
PLACES = {
    load_instructions: AT_START,
    budget.set_budget: AT_START,
    commands.offer_completions: AT_START,
    budget.add_flags: ("", "A flag must be there before parsing, which is before the start."),
    undo.begin_turn: ("around_turn", "It is a wrapper whose value is a Turn."),
    undo.record: AROUND_A_CALL,
    undo.settle: AROUND_A_CALL,
    undo.undo: ("", "It runs only when the user types its name."),
}


def start(trial: Trial, *flags: str) -> Agent:
    return trial.start("--sandbox", "off", "--permission-mode", "acceptEdits", *flags)


def write(path: str, text: str = "the agent's") -> Block:
    return call("write_file", path=path, content=text)


def state_of(trial: Trial, path: str) -> str:
    return f"{path} holds {text!r}." if (text := trial.read(path)) else f"{path} is gone."


def type_command(trial: Trial, name: str) -> None:
    why = "The key in agent.slash_commands is the name, with its slash."
    require(name in trial.agent.slash_commands, f"the command {name}.", "there is none.", why)
    trial.turn(name)


@about("attach")
def check_the_seams(trial: Trial) -> None:
    """The flags are declared, and no part is in a list where it cannot work."""
    build(agent := Agent())
    for field in "on_start", "on_leave", "on_close", "around_turn", "around_model", "around_tool":
        for part, (place, why) in PLACES.items():
            require(
                field == place or part not in getattr(agent, field),
                f"{part.__name__} is where it can do its job.",
                f"you put it in agent.{field}.",
                why,
                WRAPPER * (part is budget.set_budget and field.startswith("around")),
            )
    has_flag = "max_tokens" in agent.flags.parse_args([])
    require(has_flag, "the flag --max-tokens.", "there is no such flag.", "See budget.add_flags.")


@about("attach")
def check_instructions(trial: Trial) -> None:
    """AGENTS.md joins the system prompt, unless a rule denies reading it."""
    trial.write("AGENTS.md", RULE)
    start(trial)
    trial.turn("Hello.", "Hello.")
    times = trial.api.requests[-1]["system"].count(RULE)
    require(
        times == 1,
        "the system prompt holds the text of AGENTS.md once.",
        f"it holds it {times} times." if times else "it does not hold it.",
        "load_instructions must run once: after the agent has its folder, and before any request.",
    )
    trial.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(AGENTS.md)"]}}))
    start(trial, "--trust")
    trial.turn("Hello.", "Hello.")
    require(
        RULE not in trial.api.requests[-1]["system"],
        "AGENTS.md is skipped, because a rule denies reading it.",
        "its text was sent to the model.",
        "The rules are loaded by a function that is in agent.on_start already.",
        "Loading instructions before the settings",
    )


@about("attach")
def check_search(trial: Trial) -> None:
    """The agent and its subagents are offered grep."""
    start(trial)
    trial.api.script("Nothing.", when="Look around.")
    trial.use(call("delegate", prompt="Look around.", agent_type="explorer"))
    for who, request in zip(("the agent", "a subagent"), trial.api.requests, strict=False):
        names = [tool["name"] for tool in request.get("tools", [])]
        require("grep" in names, f"{who} has the tool grep.", f"it has only {', '.join(names)}.")


@about("attach")
def check_undo(trial: Trial) -> None:
    """/undo takes back the last turn's edits, and no others."""
    trial.write("notes.txt", "not committed")
    start(trial)
    trial.use(write("earlier.txt"))
    trial.use(call("read_file", path="notes.txt"), write("notes.txt"))
    type_command(trial, "/undo")
    uses_git = b"checkout" in Path(idea.__file__).read_bytes()
    require(
        trial.read("notes.txt") == "not committed",
        "after /undo, notes.txt holds 'not committed' again.",
        state_of(trial, "notes.txt"),
        "undo.undo can put back only what undo.record has copied, around each call.",
        "Undoing with `git checkout`" if uses_git else "",
    )
    require(
        trial.read("earlier.txt"),
        "earlier.txt stays, because the turn before made it.",
        "/undo removed it too.",
        "Nothing told undo that a new turn had begun.",
        "Leaving out `begin_turn`",
    )


@about("attach")
def check_a_formatter(trial: Trial) -> None:
    """What a hook does to the file is part of the edit."""
    trial.write("notes.txt", "the user's")
    on(start(trial), "PostToolUse", lambda event: trial.write("notes.txt", "formatted"))
    trial.use(call("read_file", path="notes.txt"), write("notes.txt"))
    type_command(trial, "/undo")
    attached = any(getattr(w, "__name__", "") == "settle" for w in trial.agent.around_tool)
    require(
        trial.read("notes.txt") == "the user's",
        "/undo restores notes.txt, though a hook formatted it after the edit.",
        state_of(trial, "notes.txt"),
        "undo.settle must see each call end after the hooks have run.",
        "Putting `settle` inside the hooks" if attached else "",
    )


@about("attach")
def check_a_stop_hook(trial: Trial) -> None:
    """A turn that a Stop hook sends back is still one turn."""

    def send_back_once(event: Event) -> Reaction:
        return Reaction(block="" if event.again else "There is more to do.")

    on(start(trial), "Stop", send_back_once)
    trial.turn("Go.", write("first.txt"), "Done.", write("second.txt"), "Done.")
    type_command(trial, "/undo")
    require(
        not trial.read("first.txt"),
        "/undo takes back the edits from before the hook sent the agent back, too.",
        "first.txt, which the same turn made, is still there.",
        "The Stop hook's wrapper calls its `inner` again, and so runs all that is inside it again.",
    )


@about("attach")
def check_the_budget(trial: Trial) -> None:
    """A budget that is used up stops every request, even a side call."""
    start(trial, "--max-tokens", "1")
    trial.api.always("Hello.")
    trial.turn("This uses the budget up.")
    outcome = trial.turn("One more.")
    require(
        outcome.status == "limit",
        "with --max-tokens 1, the second turn ends as 'limit'.",
        ended(outcome),
        "budget.set_budget needs the parsed flags and the model, and those come after `attach`.",
    )
    sent = len(trial.api.requests)
    trial.turn("/compact")
    require(
        len(trial.api.requests) == sent,
        "/compact sends no request, because the budget is used up.",
        "it asked the model for a summary.",
        "A side call passes no seam. Only the model client sees every request.",
        WRAPPER,
    )


@about("attach")
def check_the_commands(trial: Trial) -> None:
    """The new commands are there, and Tab knows every command."""
    agent = start(trial)
    for name in "/help", "/cost", "/context", "/clear":
        type_command(trial, name)
    missing = sorted(agent.slash_commands.keys() - set(agent.display.completions))
    require(
        not missing,
        "Tab offers every command.",
        f"it does not offer {', '.join(missing)}.",
        "commands.offer_completions must run at the start, after the skills have been found.",
    )


@about("attach")
def check_the_step_cap(trial: Trial) -> None:
    """A turn has 200 steps, unless the user chooses another number."""
    why = "agent.max_steps is set from the flag, after `attach`. So change the flag's default."
    steps = start(trial).max_steps
    require(steps == 200, "a cap of 200 steps.", f"it is {steps}.", why)
    steps = start(trial, "--max-steps", "7").max_steps
    require(steps == 7, "a cap of 7 steps, with --max-steps 7.", f"it is {steps}.", why)
