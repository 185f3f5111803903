"""--step: show what is about to be sent or run, and wait for Enter."""

import json
from collections.abc import Callable

from common.agent import Agent
from common.text import clip, count, describe, text_of
from common.tools import Call, one_at_a_time
from common.types import Block, Message, Output

RECENT = 8  # messages shown; a projector has no room for more


def build(agent: Agent) -> None:
    about = "pause before each model call and tool call"
    agent.flags.add_argument("--step", action="store_true", help=about)
    agent.on_start.append(attach)


def attach(agent: Agent) -> None:
    if not agent.options.step:
        return
    agent.around_model.insert(0, before_model)
    agent.around_tool.insert(0, before_tool)
    agent.run_calls = one_at_a_time  # Calls that ran together would pause in any order.


def before_model(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    pause(agent, request_lines(messages, len(agent.tools), agent.display.width), "Enter to send ")
    return inner(messages)


def request_lines(messages: list[Message], tools: int, width: int) -> list[str]:
    lines = [f"about to send {count(len(messages), 'message')} and {count(tools, 'tool')}"]
    first = max(len(messages) - RECENT, 0)
    if first:
        lines.append(f"… {count(first, 'earlier message')}, sent again unchanged")
    for index, message in enumerate(messages[first:], first):
        label = f"[{index}] {message['role']}"
        for block in message["content"]:
            lines.append(clip(f"{label:<15}{summarise(block)}", width - 2))
            label = ""
    return lines


def before_tool(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    args = json.dumps(call.args, ensure_ascii=False, indent=2)
    pause(agent, [f"about to run {call.name}, id {call.id}", *args.splitlines()], "Enter to run ")
    return inner(call)


def summarise(block: Block) -> str:
    match block["type"]:
        case "text":
            return f"text {json.dumps(block['text'], ensure_ascii=False)}"
        case "tool_use":
            return f"tool_use {block['id']} {describe(block)}"
        case "tool_result":
            text = json.dumps(text_of(block["content"]), ensure_ascii=False)
            return f"tool_result {block['tool_use_id']} {text}"
    return str(block["type"])


def pause(agent: Agent, lines: list[str], question: str) -> None:
    if not agent.options.step:  # A demo turns it off for the scenes that it skips.
        return
    who = f"[{agent.name}] " if agent.name else ""
    text = f"┌ {who}" + "\n│ ".join(lines)
    agent.display.read(lambda: agent.display.say(text, "magenta"), f"└ {question}", agent.cancel)
