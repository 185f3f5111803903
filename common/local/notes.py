"""What helps a small model, part 2: notes on what is in the workspace. aids.py is part 1.

A small model does not look before it acts, and it believes that whatever it tried has worked. So
the harness puts files in view, and says what each step has changed. A note reports facts, and never
says what to do. The request's words are used only to search for files.
"""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from common.agent import Agent
from common.local.prompt import calls_of, last_step, this_turn, without_numbers
from common.local.replies import CHANGE
from common.local.shapes import Shapes, shapes_in, without
from common.local.workspace import (
    FAILED,
    NOT_YET,
    changes,
    excerpt,
    files_here,
    files_in,
    imported_by,
    in_view,
    is_short,
    look_around,
    named_in,
    search,
)
from common.ports import Display
from common.runtime.wires.in_text import tool_use
from common.services.changes import Snapshot, differences
from common.text import indent, text_of
from common.tools import Call, Effect, dispatch, failure, make_tool
from common.types import Block, Message, Output, Turn

MAX_FILES, MAX_NOTE = 4, 1_600  # in one note; the model reads about 100 characters a second
MAX_SIZE = 1_000_000  # bytes of a file that a note may show a part of


@dataclass
class View:
    """What the notes have told one agent in this turn."""

    turn: Turn
    at_start: Snapshot
    latest: Snapshot
    seen: Snapshot = field(default_factory=dict)  # each file as it was when the model saw it


class Views(WeakKeyDictionary[Agent, View]):
    pass


def add_note(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    shapes = shapes_in([tool.schema() for tool in agent.tools.values()])
    if any(shapes):  # An agent with no shell and no file tool is told nothing about files.
        views, now = agent.shared(Views), look_around(agent)
        if agent not in views or views[agent].turn is not agent.turn:
            views[agent] = View(agent.turn, now, now)
            fact, names = before_the_work(agent, now)
        else:
            fact, names = after_a_step(messages, views[agent], now, shapes)
        agent.add_text("\n".join(filter(None, [fact, *show_files(agent, views[agent], names)])))
    return inner(messages)


def before_the_work(agent: Agent, now: Snapshot) -> tuple[str, list[str]]:
    """Lists the files. Those that the request names go in view, or else the likeliest ones."""
    files, request = files_in(now), agent.turn.prompt
    names = named_in(request, files) or search(request, agent.workspace, files)
    return files_here(files, (agent.workspace / ".git").exists()), names


def after_a_step(
    messages: list[Message], view: View, now: Snapshot, shapes: Shapes
) -> tuple[str, list[str]]:
    """Says what has changed. What a command wrote goes in view, and so does what an error names."""
    before, view.latest = view.latest, now
    files, changed = files_in(now), set(differences(before, now))
    moved = {stamp.inode for name, stamp in before.items() if name not in now}
    names = [name for name in files if name in changed and now[name].inode not in moved]
    fact = f"[Changed so far: {changes(view.at_start, now)}.]" if changed else ""

    for call, result in last_step(messages):
        arguments = " ".join(map(str, call["input"].values()))
        if re.match("ERROR|exit=[1-9]", result):
            fact, names = fact or FAILED, names + named_in(f"{arguments} {result}", files)
            view.seen.clear()  # The model needs a second look.
        elif result == "exit=0" and not changed and "git " not in arguments:
            fact = "[That printed nothing, and changed no file.]"
        elif not without([call], shapes.read, shapes.write, shapes.edit):
            view.seen |= {name: now[name] for name in files if name in call["input"].values()}
    if not fact and now == view.at_start and means_to_change(messages, shapes):
        fact = NOT_YET
    return fact, names


def means_to_change(messages: list[Message], shapes: Shapes) -> bool:
    """By the model's own word. Git, or a tool such as `remember`, may change something else."""
    so_far = this_turn(messages)[1]
    elsewhere = "git " in str(calls_of(so_far)) or without(calls_of(so_far), *shapes)
    return text_of(so_far).startswith(CHANGE) and not elsewhere


def show_files(agent: Agent, view: View, names: list[str]) -> list[str]:
    """A test is of little use without the code that it imports, so that code follows it."""
    shown: dict[str, str] = {}
    waiting, files = names[:MAX_FILES], files_in(view.latest)
    while waiting and len(shown) < MAX_FILES and sum(map(len, shown.values())) < MAX_NOTE:
        stamp = view.latest[name := waiting.pop(0)]
        if view.seen.get(name) != stamp and (text := read(agent, name, stamp.size)):
            view.seen[name], shown[name] = stamp, text
            waiting += named_in(" ".join(imported_by(text)), files)
    if shown:
        agent.display.note(f"{indent(agent.name)}[The harness shows the model {', '.join(shown)}]")
    return list(shown.values())


def read(agent: Agent, name: str, size: int) -> str:
    """The read passes the gate and the hooks like any other. It is dropped if it needs a yes."""
    lines, whole = 0, is_short(agent.workspace / name)

    def read_file(path: str) -> str:
        """Read a small file whole, and a long one in part."""
        nonlocal lines
        text = (agent.workspace / path).read_text(encoding="utf-8-sig").removesuffix("\n")
        lines = 0 if whole else len(text.splitlines())
        return excerpt(text, agent.turn.prompt) if lines else text

    ours = make_tool(read_file, lambda args: Effect("read", args["path"]), aliases=("Read",))
    theirs = agent.tools.get("read_file", ours)  # It records that the model has seen the file.
    is_whole = whole and "offset" in theirs.schema()["input_schema"]["properties"]
    reader = copy(agent)
    reader.display, reader.tools = Display(), {"read_file": theirs if is_whole else ours}
    if not 0 < size < MAX_SIZE:
        return ""
    output = dispatch(reader, tool_use("read_file", {"path": name}))
    if output.get("is_error") or not isinstance(text := output["content"], str) or "\0" in text:
        return ""
    return in_view(name, without_numbers(text) if is_whole else text, lines)


def check_rewrite(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """The model may copy a file as it is, or write the one function that it fixed as the file."""
    file = agent.workspace / call.effect.target
    if call.name == "write_file" and call.effect.preview and "edit_file" in agent.tools:
        text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
        old, new = ([*filter(None, t.splitlines())] for t in (text, call.effect.preview(text)))
        if old and new == old:
            return failure(ValueError("nothing was written, because the file has this very text."))
        # After one job in a file, the model may write the next job's lines as the whole file.
        view = agent.shared(Views).get(agent)
        name = call.args["path"]
        is_own = view and view.latest.get(name) != view.at_start.get(name)
        if is_own and len(old) > 1 and not set(old) & set(new):
            cause = "your text has none of the lines that the file has now"
            cure = "Write it again, with the old lines and the new ones."
            return failure(ValueError(f"nothing was written, because {cause}. {cure}"))
        # To leave some lines out and change none is a likely job, so more may go then.
        if len(new) < len(old) * (1 / 2 if set(new) <= set(old) else 3 / 4):
            cause = f"the file has {len(old)} lines, and your text has only {len(new)}"
            cure = "Write it again, with all of its lines."
            return failure(ValueError(f"nothing was written, because {cause}. {cure}"))
    return inner(call)
