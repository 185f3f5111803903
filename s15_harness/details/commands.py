"""Slash commands for looking at the harness, and for starting afresh."""

import json
from collections import Counter
from collections.abc import Callable

from common.agent import Agent
from common.conversation import Conversation
from common.runtime.display.excerpt import without_colour
from common.runtime.saved.conversation import SavedConversation
from common.services import window
from common.services.kept import Holds
from common.text import clip, count, text_in
from common.types import Outcome
from s04_hooks.events import session_end, session_start
from s08_compaction.idea import tokens_used
from s14_mcp.idea import add_tools

KEYS = """Tab completes a command or an @path, Shift-Tab changes the mode, Alt-Enter adds a line.
During a turn, a line steers it and Esc stops it. Ctrl-D quits."""

PARTS = {"tool_use": "tool calls", "tool_result": "tool results"}
PARTS |= dict.fromkeys(["thinking", "reasoning"], "thinking")


def offer_completions(agent: Agent) -> None:
    agent.display.completions[:] = sorted([*agent.slash_commands, "/exit"])


def show_help(agent: Agent, _: str) -> None:
    """this list"""
    for name in agent.display.completions:
        about = "quit" if name == "/exit" else agent.slash_commands[name].__doc__ or ""
        agent.display.say(f"{name:<13} {clip(about, 100)}")
    if agent.display.attended:
        agent.display.note(KEYS)


def show_cost(agent: Agent, _: str) -> None:
    """what this run has used, with its children and side calls"""
    model = agent.model
    agent.display.say(str(model.usage))
    if model.usage.cost is None:
        agent.display.note("The cost is left out, because a model's price is not known.")
    if model.max_cost:
        agent.display.note(f"The budget is ${model.max_cost:g}.")
    if model.max_tokens:
        agent.display.note(f"The budget is {model.max_tokens:,} tokens.")


def show_context(agent: Agent, _: str) -> None:
    """what fills the model's window"""
    add_tools(agent)
    saved = agent.conversation
    sizes = Counter({"system prompt": len(saved.system or agent.system_prompt())})
    for tool in saved.tools or [tool.schema() for tool in agent.tools.values()]:
        sizes["MCP tools" if tool["name"].startswith("mcp__") else "tools"] += len(json.dumps(tool))
    for message in agent.messages:
        for block in message["content"]:
            other = "prompts and notices" if message["role"] == "user" else "answers"
            sizes[PARTS.get(block["type"], other)] += len(json.dumps(block, ensure_ascii=False))

    # The API counts only the whole, so each part gets its share by length.
    counted = saved.context_tokens and tokens_used(agent)
    tokens, size = counted or sizes.total() // window.BYTES_PER_TOKEN, window.size(agent)
    agent.display.say(f"About {tokens:,} of {size:,} tokens ({tokens / size:.0%})")
    for part, characters in sizes.most_common():
        share = characters / sizes.total()
        agent.display.say(f"  {part:<18}{round(share * tokens):>9,}  {'█' * round(share * 30)}")


def show_output(agent: Agent, which: str) -> Outcome | None:
    """all of the last result; /output 2 shows the one before"""
    blocks = [block for message in agent.messages for block in message["content"]]
    results = [block for block in blocks if block["type"] == "tool_result"]
    if (which := which or "1") not in map(str, range(1, len(results) + 1)):
        held = count(len(results), "result")
        return Outcome("misconfigured", problem=f"The history has {held}. 1 is the latest.")
    agent.display.say(without_colour(text_in(results[-int(which)])))
    return None


def clear(agent: Agent, _: str) -> Outcome | None:
    """start a new conversation; the old one stays saved"""
    if refusal := why_it_must_stay(agent):
        return refusal
    old = agent.conversation
    switch_to(agent, SavedConversation(old.path.parent, old.about, agent.display.warn), "clear")
    kept = f" The old one is kept: --resume {old.id}" if old.messages else ""
    agent.display.say(f"This is a new conversation.{kept}")
    return None


def why_it_must_stay(agent: Agent) -> Outcome | None:
    agent.conversation.save()
    if not agent.conversation.is_saved:
        cause = (
            f"This conversation cannot be saved in {agent.conversation.path}, and would be lost."
        )
        return Outcome("refused", problem=f"{cause} Check the disk, and try again.")
    reasons = (why for hold in agent.shared(Holds) if (why := hold(agent)))
    return next((Outcome("refused", problem=why) for why in reasons), None)


def switch_to(agent: Agent, conversation: Conversation, why: str) -> None:
    for leave in agent.on_leave:
        leave(agent)
    session_end(agent, why)
    agent.conversation.save()
    agent.conversation.close()
    agent.conversation = conversation
    session_start(agent, why)


COMMANDS: dict[str, Callable[[Agent, str], Outcome | None]] = {
    "/help": show_help,
    "/cost": show_cost,
    "/context": show_context,
    "/clear": clear,
}
