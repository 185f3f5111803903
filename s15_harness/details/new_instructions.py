"""A conversation keeps its first system prompt, so a change to the instructions joins its end."""

import re
from collections.abc import Callable
from zlib import crc32

from common.agent import Agent
from common.types import Block, Message
from s07_skills.idea import INSTRUCTIONS as SKILLS

FROM_A_FILE = r"Instructions from .*:"


def tell_of_new_instructions(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """Each section is known by its first line."""
    if agent.parent:  # A child's conversation is never continued.
        return inner(messages)
    parts = (section.partition("\n") for section in agent.instructions)
    now = {h: text for h, _, text in parts if h == SKILLS or re.fullmatch(FROM_A_FILE, h)}
    sums = {heading: crc32(text.encode(errors="replace")) for heading, text in now.items()}
    if system := agent.conversation.system:
        told = agent.conversation.recall("instructions", dict[str, int])
        if told is None:  # The conversation has no record of them, so we look at its prompt.
            told = dict.fromkeys(re.findall(rf"(?m)^{FROM_A_FILE}$", system), 0)
            told |= {h: sums[h] for h in now if f"{h}\n{now[h]}\n\n" in f"{system}\n\n"}
        changed = {h: now.get(h, "(none)") for h in told | sums if told.get(h) != sums.get(h)}
        if changed:
            agent.add_text(
                f"[These have changed, and replace what you were told]\n{joined(changed)}"
            )
            agent.state["new_instructions"] = newer(agent) | changed
    agent.state["instructions"] = sums
    return inner(messages)


def newer(agent: Agent) -> dict[str, str]:
    return dict(agent.conversation.recall("new_instructions", dict[str, str], {}))


def joined(sections: dict[str, str]) -> str:
    return "\n\n".join(f"{heading}\n{text}" for heading, text in sections.items())
