"""A result that is too big goes to a file. The history gets a preview and the file's path."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.files import write_bytes
from common.services import window
from common.text import cap, clean, text_of
from common.tools import Call, room_for, with_text
from common.types import Output

ROUND_SHARE = 0.25  # of the window, for all the results of one reply
PREVIEW = 4_000  # characters


def set_up(agent: Agent) -> None:
    agent.command_output = 2_000_000  # A long output now has somewhere to go.
    agent.on_start.append(lambda agent: agent.folders.readable.append(folder(agent)))


def spill(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    round_room = window.characters(agent, ROUND_SHARE)
    # read_file fits its pages to this, so reading a saved result does not spill it again.
    agent.max_output = min(agent.max_output, round_room)
    calls = sum(b["type"] == "tool_use" for last in agent.messages[-1:] for b in last["content"])
    room = min(room_for(agent, call.name), round_room // max(calls, 1))
    return fit(agent, inner(call), room)


def fit(agent: Agent, output: Output, room: int) -> Output:
    text = text_of(output["content"])
    if len(text) <= room:
        return output
    try:
        where = f"[All {len(text):,} characters are in {save(agent, text)}]"
    except OSError as error:  # The call has run, so it must not now look as if it failed.
        where = f"[The rest could not be saved: {error}]"
    preview = cap(output["content"], min(PREVIEW, room - len(where) - 1))
    return with_text({**output, "content": preview}, where)


def save(agent: Agent, text: str) -> Path:
    data = clean(text).encode()
    file = folder(agent) / f"{hashlib.sha256(data).hexdigest()[:12]}.txt"
    write_bytes(file, data)
    return file


def folder(agent: Agent) -> Path:
    return agent.folders.store / "results"
