"""What a summary must not be trusted with: the request, the plan, the files, unseen results."""

import re
from contextlib import suppress

from common.agent import Agent
from common.services import window
from common.services.kept import Kept
from common.text import describe, text_in, text_of
from common.tools import check
from common.types import Block, Message
from s08_compaction.details import spill

MAX_FILES = 40  # the most recently touched
LOAD_AGAIN = "Their text is gone. To go on with one, call load_skill again, or read its file."


def section(heading: str, text: str) -> Block:
    return {"type": "text", "text": f"[{heading}]\n{text}"}


def note_request(agent: Agent) -> None:
    """A turn that the user did not start leaves the user's last request standing."""
    if agent.turn.origin == "user" or "request" not in agent.state:
        agent.state["request"] = agent.turn.prompt
    if not agent.parent:
        agent.state["window"] = window.size(agent)  # A trace shows this.


def files_touched(agent: Agent) -> str:
    """The list is saved, so that the next summary still knows of the files in this history."""
    files = dict(agent.conversation.recall("files", dict[str, bool], {}))  # whether each was edited
    blocks = [block for message in agent.messages for block in message["content"]]
    worked = {b["tool_use_id"] for b in blocks if "tool_use_id" in b and not b.get("is_error")}
    for block in blocks:
        if block["type"] == "tool_use" and block["id"] in worked and "path" in block["input"]:
            with suppress(LookupError, ValueError):  # This conversation may have had other tools.
                if (effect := check(agent, block).effect).target == block["input"]["path"]:
                    files[effect.target] = files.pop(effect.target, False) or effect.kind == "edit"
    agent.state["files"] = files = dict(list(files.items())[-MAX_FILES:])
    return "\n".join(f"{'edited' if edited else 'read'} {path}" for path, edited in files.items())


def skills_loaded(agent: Agent) -> str:
    """A skill can be long, so only its last line is kept. The next summary finds that line too."""
    text = "\n".join(text_in(block) for message in agent.messages for block in message["content"])
    lines = dict.fromkeys(re.findall(r"(?m)^\[The skill \S+ keeps its own files in .*\]$", text))
    return "\n".join([LOAD_AGAIN, *lines]) if lines else ""


def exact_facts(agent: Agent, unseen: list[Block]) -> list[Block]:
    texts = {heading: get(agent) for heading, get in agent.shared(Kept).items()}
    request = agent.conversation.recall("request", str, "")
    already_there = text_of(unseen)
    for heading, text in {
        "The user's last request up to here, word for word": request,
        "What started this turn": agent.turn.prompt if agent.turn.origin != "user" else "",
    }.items():
        if text not in texts.values() and not already_there.startswith(text):
            texts[heading] = text
    return [section(heading, text) for heading, text in texts.items() if text]


def unseen_as_text(agent: Agent, seen: list[Message], unseen: list[Block]) -> list[Block]:
    """Results become plain text. Their calls are gone, and a result without its call is a 400."""
    calls = {b["id"]: b for b in seen[-1]["content"] if b["type"] == "tool_use"} if seen else {}
    # The window may have proved smaller than we thought when these came in.
    room = window.characters(agent, spill.ROUND_SHARE) // max(len(calls), 1)
    blocks = []
    for block in unseen:
        if block["type"] == "tool_result":
            content = spill.fit(agent, {"content": block["content"]}, room)["content"]
            heading = f"Tool output, not yet seen, of {describe(calls[block['tool_use_id']])}"
            blocks.append(section(heading, text_of(content)))
            blocks += [part for part in content if isinstance(part, dict) and "text" not in part]
        elif block["type"] == "text" and not block["text"].startswith(agent.turn.prompt):
            text = text_of(spill.fit(agent, {"content": block["text"]}, room)["content"])
            blocks.append({"type": "text", "text": text})
        else:
            blocks.append(block)
    return blocks
