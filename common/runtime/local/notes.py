"""What helps a small model, part 2: notes that steer its work. aids.py is part 1.

A small model guesses what a file holds, stops at its first error, and says "I fixed it" when it has
changed nothing. The harness can see each of those mistakes without understanding the task. Before
a model call, it may add one note to the conversation. A note that ends with "Call … now." becomes
a grammar in aids.py, so the model has to make such a call. The arguments are always its own.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from common.agent import Agent
from common.changes import Snapshot
from common.runtime.local.aids import FILE_TOOLS, SAY_FIRST
from common.runtime.local.kinds import ABOUT_A_BUG, ABOUT_GIT, REMOVALS, Kind, asks_to, kind_of
from common.runtime.local.workspace import TOO_BIG, files_in, listing, look_around
from common.text import clip_line, indent, text_in
from common.tools import Call, failure
from common.types import Block, Message, Output, Turn

MAX_STEPS, MAX_READS = 8, 3  # in one turn; after that the model is left to itself
MAX_REQUEST = 600  # characters
SHORT_FILE = 1_500  # characters; the model rewrites such a file better than it edits it
FEW_LINES = 8  # The model cannot count or add up more than this by eye.
LINES_LOST = "nothing was written, because lines that must stay would be lost. Use edit_file."
FAILED = r"ERROR|Nothing matches|exit=1$|exit=(?![01]\b)"  # A test that fails exits with 1.
LISTED = r"(?m)^- ([\w-]+?)s?:"  # a name in a list, without the s of a plural
NEEDS_SHELL = (
    r"(?i)\b(run|execute|size|(larg|bigg|small|long|short|new|old)est file|files? .*(est|most))\b"
)
NEEDS_SUMS = r"(?i)\b(how many|count|sum|total|average|mean|add up)\b"
ONLY_NAMES = r"(?i)\b(list|all the|are there|exist)\b"
NEEDS_SEARCH = r"(?i)\bwhere\b|(?=.*\b(which|what|find)\b).*\b(file|module|script)s?\b"


@dataclass
class Job:
    turn: Turn
    request: str  # the start of its prompt
    kind: Kind
    before: Snapshot  # the workspace, when the turn began
    calls: list[Block] = field(default_factory=list)  # in this turn so far
    read: list[str] = field(default_factory=list)  # the files that were read, or asked for
    path: str = ""  # of the last file that was read
    text: str = ""  # what read_file showed of it
    must_edit: bool = False  # it is too long for the model to write again, or the model failed to
    left_alone: bool = False
    looked_up: bool = False  # The model was told to fetch a page that the request names.


class Jobs(WeakKeyDictionary[Agent, Job]):
    """What each agent is working on. A subagent has a job of its own."""


def add_note(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    jobs = agent.shared(Jobs)
    job = jobs.get(agent)
    if not job or job.turn is not agent.turn:
        # Further on, a long prompt holds pasted text, whose verbs are not the user's orders.
        files, request = look_around(agent), agent.turn.prompt[:MAX_REQUEST]
        job = jobs[agent] = Job(agent.turn, request, kind_of(request, files_in(files)), files)
        if job.kind != "talk" and FILE_TOOLS & set(agent.tools):
            agent.add_text(f"[Files here: {listing(files)}]")
    look_up = ""
    if job.kind != "talk" and agent.tools and not job.left_alone:
        look_up = look_up_first(agent, job)
        note = look_up or (next_note(agent, job) if job.calls else first_note(agent, job))
        if note:
            agent.display.note(f"{indent(agent.name)}[The harness says: {note}]")
            agent.add_text(f"[{note}]")

    reply = inner(messages)
    if look_up and job.kind != "question":  # The work on files has not begun yet.
        return reply
    calls = [block for block in reply if block["type"] == "tool_use"]
    job.calls += calls
    job.read += [str(call["input"].get("path")) for call in calls if call["name"] == "read_file"]
    # The notes know only about work on files. A call to any other tool is the model's own plan.
    if not calls or calls[-1]["name"] not in FILE_TOOLS or len(job.calls) >= MAX_STEPS:
        job.left_alone = True
    return reply


def look_up_first(agent: Agent, job: Job) -> str:
    """The system prompt may list pages, such as skills, and name the tool that fetches them."""
    for section in [] if job.looked_up else agent.instructions:
        tool, pages = re.search(r"call (\w+) first", section), re.findall(LISTED, section)
        if tool and any(re.search(rf"(?i)\b{page}s?\b", job.request) for page in pages):
            job.looked_up = True
            return demand(agent, tool[1])
    return ""


def first_note(agent: Agent, job: Job) -> str:
    request, words = job.request, set(re.findall(r"\w+\b(?!\.\w)", job.request))
    own_tools = [name for name in agent.tools if name not in FILE_TOOLS]
    if named := [name for name in agent.tools if name in words and "_" in name]:
        job.kind = "question"  # The user has said what to call.
        return demand(agent, *named)
    if any(name.removeprefix("mcp__").partition("_")[0] in words for name in own_tools):
        job.kind = "question"  # "Remove task 2" and "Use a skill" are not orders to edit a file.
        return demand(agent)
    if job.kind == "new file":
        return demand(agent, "write_file")
    if job.kind == "edit":
        tests = f"Run the tests first. {demand(agent, 'bash')}" if "test" in request else ""
        return read_first(agent, job, request) or tests or demand(agent)
    if job.kind == "command" or re.search(ABOUT_GIT, request) or re.search(NEEDS_SHELL, request):
        return demand(agent, "bash")
    if note := read_first(agent, job, request):
        return note
    if re.search(NEEDS_SUMS, request):
        return demand(agent, "bash")
    if job.before and re.search(NEEDS_SEARCH, request) and not re.search(ONLY_NAMES, request):
        return f"Search with grep -r. {demand(agent, 'bash')}"
    return demand(agent)


def next_note(agent: Agent, job: Job) -> str:
    """What is wrong so far, and what to do about it. Empty if the model may answer."""
    request, last, result = job.request, job.calls[-1], last_result(agent.messages)
    wrote, failed = last["name"] in ("write_file", "edit_file"), re.match(FAILED, result)
    repeated = any(last["input"] == call["input"] for call in job.calls[:-1])
    if result.startswith("ERROR: PermissionError") or (
        repeated and (failed or wrote or job.kind == "command")
    ):
        job.left_alone = True  # The user or a rule has said no, or the model is stuck.
        return ""
    if last["name"] == "read_file" and not failed:
        job.path, job.text = last["input"]["path"], result
        job.must_edit = len(result) > SHORT_FILE or "```" in result
    if job.kind == "question" and last["name"] == "edit_file":
        job.kind = "edit"  # The model has understood the request better than kind_of did.

    unchanged = job.kind != "question" and nothing_changed(agent, job)
    reminder = f"Nothing has changed yet. The request is: {clip_line(request, 300)}"
    if unchanged and job.kind == "edit":
        if note := read_first(agent, job, f"{request} {last['input']} {result}"):
            return note
        if job.read and (LINES_LOST in result or not result.startswith("ERROR")):
            return f"{reminder} {demand_change(agent, job)}"
    if failed:
        return f"That did not work. Try another way. {demand(agent)}"
    if unchanged:
        return f"{reminder} {demand(agent, 'bash') if job.kind == 'command' else demand(agent)}"

    by_eye = last["name"] == "read_file" and result.count("\n") > FEW_LINES
    if job.kind == "question" and by_eye and re.search(NEEDS_SUMS, request):
        return f"Work it out with a command. {demand(agent, 'bash')}"
    if job.kind == "question" and result == "exit=0" and "?" in request and not repeated:
        return f"That printed nothing. Try another way. {demand(agent)}"
    if job.kind == "edit" and re.search(ABOUT_A_BUG, request):
        if wrote:
            return f"Run it, to see if it works. {demand(agent, 'bash')}"
        if result.startswith("exit=1"):
            return f"It still fails. {demand_change(agent, job)}"
    return ""


def keep_lines(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    """Asked to fix one function, the model often writes that function as the whole file."""
    job = agent.shared(Jobs).get(agent)
    if job and job.kind == "edit" and call.name == "write_file" and call.args["path"] == job.path:
        old = [line for line in job.text.splitlines() if not line.strip().isdecimal()]
        new = [line for line in call.args["content"].splitlines() if line.strip()]
        if len(new) < len(old) and not asks_to(f"{REMOVALS}|replace|rewrite", job.request):
            job.must_edit = True
            return failure(ValueError(LINES_LOST))
    return inner(call)


def read_first(agent: Agent, job: Job, text: str) -> str:
    """A note about a file that the text names and the model has not read."""
    unread = [p for p in files_in(job.before) if p not in job.read and p.rpartition("/")[2] in text]
    if not unread or len(set(job.read)) >= MAX_READS:
        return ""
    job.read.append(path := max(unread, key=len))  # So test_x.py comes before the x.py it tests.
    return f"Read {path} first. {demand(agent, 'read_file')}"


def demand(agent: Agent, *tools: str, verb: str = "Call") -> str:
    return f"{verb} {' or '.join(name for name in tools if name in agent.tools) or 'a tool'} now."


def demand_change(agent: Agent, job: Job) -> str:
    return demand(agent, "edit_file" if job.must_edit else "write_file", verb=SAY_FIRST)


def nothing_changed(agent: Agent, job: Job) -> bool:
    return look_around(agent) == job.before and TOO_BIG not in job.before


def last_result(messages: list[Message]) -> str:
    blocks = (block for message in reversed(messages) for block in reversed(message["content"]))
    return next((text_in(block) for block in blocks if block["type"] == "tool_result"), "")
