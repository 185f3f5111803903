"""`--recorded`: showing a real model's saved runs. No model is asked, and no tool runs."""

import shutil
from pathlib import Path

from common.agent import Agent
from common.installed import ONELOOP
from common.start import stepping
from common.text import clip, clip_line, text_of
from common.types import Block, Message, Output, SetupError
from course.trace import Trace, read_trace

FOLDER = Path(__file__).with_name("recordings")
SIDES = ("without", "with")


def recording_of(chapter: str, side: str) -> Path:
    return FOLDER / f"{chapter}-{side}.jsonl"


def recorded_chapters() -> list[str]:
    return sorted(path.name[:3] for path in FOLDER.glob("*-with.jsonl"))


def show_recordings(agent: Agent, chapter: str, home: Path) -> int:
    if chapter not in recorded_chapters():
        others = f"These chapters have one: {', '.join(recorded_chapters())}. Or try --demo."
        raise SetupError(f"{chapter} has no recording of a real model. {others}")
    display, kept = agent.display, home / "projects/demos/conversations"
    display.say(f"One Loop · {chapter} · recorded", "bold")
    display.warn("These runs were recorded earlier. No model is asked now, and no tool runs.")
    kept.mkdir(parents=True, exist_ok=True)
    for side in SIDES:
        file = recording_of(chapter, side)
        shutil.copyfile(file, kept / file.name)  # `oneloop trace` looks in that folder.
        if (children := file.with_suffix("")).is_dir():
            shutil.copytree(children, kept / children.name, dirs_exist_ok=True)
        trace = read_trace(file)
        display.say(f"\n# {trace['scenes'][0]['text']}", "bold")
        replay(agent, trace)
        display.warn(trace["recorded"])
    display.note(f"\n`{ONELOOP} trace` opens both runs. `{ONELOOP} eval {chapter}` repeats them.")
    return 0


def replay(agent: Agent, trace: Trace) -> None:
    history: list[Message] = []
    for frame in trace["frames"]:
        if "problem" in frame:
            agent.display.error(frame["problem"])
        if frame.get("replaces"):
            history = []
            agent.display.note("The history is replaced by:" if frame["messages"] else "/clear")
        for message in frame["messages"]:
            if agent.options.step and message["role"] == "assistant":
                lines = stepping.request_lines(history, len(trace["tools"]), agent.display.width)
                stepping.pause(agent, lines, "Enter for the recorded reply ")
            history.append(message)
            for block in message["content"]:
                show_block(agent, message["role"], block)


def show_block(agent: Agent, role: str, block: Block) -> None:
    display, text = agent.display, text_of([block])
    if block["type"] == "tool_use":
        display.show_call(block)
    elif block["type"] == "tool_result":
        if agent.options.step:
            stepping.pause(agent, [f"the call {block['tool_use_id']}"], "Enter for its result ")
        display.show_output(Output(content=block["content"], is_error="is_error" in block))
    elif role == "assistant":
        display.say(text)
    elif text.startswith("["):  # The harness wrote this text, and not the user.
        display.note(clip_line(text, 400))
    else:
        display.say(f"> {clip(text, 600)}", "bold")
