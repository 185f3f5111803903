"""When the history nears the window, one step swaps it for a summary.

A model takes in only so many tokens: its window. The history only grows, and a request that is
too long is refused, as is every later one. Dropping a few old messages will not do, because the
thinking in the later ones is signed with them. So all of it is replaced at once, by one message
with no thinking in it. To the API, that is simply a new conversation.

A single result can be too big as well. If one would take over a quarter of the window,
details/spill.py saves it to a file, and the history gets only a preview and the file's path.
"""

from collections.abc import Callable
from dataclasses import dataclass

from common.agent import Agent
from common.text import count, indent
from common.types import Block, Halt, Message, Overflow

FULL = 0.8  # The rest of the window is room for the reply, and for error in our estimate.


@dataclass(frozen=True)
class Details:
    """What this page is given. Several of its functions need these, so they travel together."""

    # How much of the window the next request would take, from 0 to 1. It is an estimate.
    share_used: Callable[[Agent], float]
    # Remembers the window's real size, if the server has named it.
    learn_size: Callable[[Agent, int | None], None]
    # Fires a new event for hooks, PreCompact. False if one of them blocks.
    hooks_agree: Callable[[Agent, str, str], bool]
    # A side call, outside the conversation, that asks the model for a summary. It may raise Halt.
    summarise: Callable[[Agent, list[Message], str], str]
    # What is copied exactly: the plan, the names of the files touched, and the user's last request,
    # unless that is among the unseen blocks.
    facts: Callable[[Agent, list[Block]], list[Block]]
    # The unseen blocks as plain text. A result whose call is gone would be rejected.
    as_text: Callable[[Agent, list[Message], list[Block]], list[Block]]


def make_room(
    details: Details,
    agent: Agent,
    inner: Callable[[list[Message]], list[Block]],
    messages: list[Message],
) -> list[Block]:
    """Around each model call, because one turn alone can fill the window."""
    if details.share_used(agent) > FULL:
        compact(details, agent)
    try:
        return inner(messages)
    except Overflow as overflow:  # Our estimate was wrong, or the window is smaller than we knew.
        details.learn_size(agent, overflow.window)
        if not compact(details, agent):
            raise
        return inner(messages)  # Once. If this does not fit either, another summary will not help.


def compact(details: Details, agent: Agent, trigger: str = "auto", focus: str = "") -> bool:
    """Swap the history for a summary. If anything fails, the old history stands.

    `/compact WORDS` comes here too, with the trigger "manual", and what matters as the focus.
    """
    if len(agent.messages) < 2 or not details.hooks_agree(agent, trigger, focus):
        return False
    # What the model has not read yet is not summarised: it asked for that, and needs it next.
    seen, unseen = split(agent.messages)
    try:
        summary = details.summarise(agent, seen, focus) if seen else "No reply yet."
    except Halt as halt:
        if halt.reason in ("cancelled", "limit"):
            raise
        agent.display.warn(f"The summary failed, so the history stays as it is. {halt}")
        return False

    # The summary is the model's account, and may be wrong. The rest is copied exactly.
    content = [section("Summary of the conversation so far", summary)]
    content += details.facts(agent, unseen) + details.as_text(agent, seen, unseen)
    replaced = count(len(agent.messages), "message")
    # This changes the very list that the loop holds. The saved file keeps the old history too.
    agent.conversation.replace([{"role": "user", "content": content}])
    agent.display.note(f"{indent(agent.name)}Compacted {replaced} into one.")
    return True


def split(messages: list[Message]) -> tuple[list[Message], list[Block]]:
    """The messages up to the model's last reply, and the blocks that it has not seen yet."""
    end = len(messages)
    while end and messages[end - 1]["role"] != "assistant":
        end -= 1
    return messages[:end], [block for message in messages[end:] for block in message["content"]]


def section(heading: str, text: str) -> Block:
    return {"type": "text", "text": f"[{heading}]\n{text}"}
