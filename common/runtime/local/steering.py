"""What helps a small model, part 2: notes that steer its work. aids.py is part 1.

A small model guesses what a file holds, stops at its first error, and says "I fixed it" when it has
changed nothing. The harness can see each of those mistakes without understanding the task. It then
adds a note to the conversation, and the grammar makes the model's next reply a tool call.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from common.agent import Agent
from common.runtime.local.aids import CALL_NOW
from common.runtime.local.snapshot import file_names, snapshot
from common.text import text_in
from common.tools import Call, with_text
from common.types import Block, Message, Output, Turn

MAX_NOTES, MAX_READS = 7, 3  # in one turn; after that the model may stop
COMMAND = r"(?i)(^|[.,:;!]\s+|\b(and|then|please|you)\s+)({})\b"
ASKS_FOR_CHANGE = COMMAND.format(
    "add|append|change|combine|commit|convert|copy|correct|create|delete|edit|fix|generate|give(?! me)"
    "|implement|insert|join|make|merge|modify|move|put|remove|rename|repair|replace|save|set|sort"
    "|update|write"
)
ASKS_TO_LOOK = r"\?|" + COMMAND.format("check|count|find|list|print|read|run|search|show|tell")[4:]
FAILED = r"ERROR|Nothing matches|exit=1$|exit=(?![01]\b)|.*\nERROR: SyntaxError"
FILE_WORK = {"bash", "read_file", "write_file", "edit_file", "glob", "grep"}


@dataclass
class Job:
    turn: Turn
    before: dict[str, int]  # each file's time of change, when the turn began
    notes: int = 0
    seen: list[str] = field(default_factory=list)


class Jobs(WeakKeyDictionary[Agent, Job]):
    """What each agent is working on. A subagent has a job of its own."""


def steer(aids: set[str], agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]) -> list[Block]:
    jobs, notes = agent.shared(Jobs), []
    job = jobs.get(agent)
    if not job or job.turn is not agent.turn:
        job = jobs[agent] = Job(agent.turn, snapshot(agent.workspace))
        if "file-names" in aids:
            notes.append(f"[Files here: {file_names(job.before)}]")
    if "keep-going" in aids and job.notes < MAX_NOTES and (reason := why_go_on(agent, job, aids)) is not None:
        job.notes += 1
        notes.append(f"[{reason}{CALL_NOW}")
    agent.add_text("\n".join(notes))
    return inner(messages)


def why_go_on(agent: Agent, job: Job, aids: set[str]) -> str | None:
    request = job.turn.prompt
    change = re.search(ASKS_FOR_CHANGE, request)
    if not change and not re.search("(?i)" + ASKS_TO_LOOK, request):
        return None
    calls = next((m["content"] for m in reversed(agent.messages) if m["role"] == "assistant"), []) if job.notes else []
    calls = [call for call in calls if call["type"] == "tool_use"]
    results = [b for m in agent.messages[-3:] for b in m["content"] if b["type"] == "tool_result"]
    result = text_in(results[-1]) if results and calls else ""
    if result.startswith("ERROR: PermissionError") or any(c["name"] not in FILE_WORK for c in calls):
        job.notes = MAX_NOTES
        return None
    job.seen += [c["input"].get("path") for c in calls if c["name"] == "read_file"]
    unchanged = change and snapshot(agent.workspace) == job.before
    if unchanged and "read-first" in aids and len(job.seen) < MAX_READS:
        for path in sorted(job.before, key=len, reverse=True):
            if path not in job.seen and path.rpartition("/")[2] in request + result and ".git/" not in path:
                job.seen.append(path)
                return f"Read {path} first. "
    if not job.notes:
        return ""
    if re.match(FAILED, result):
        return "That did not work. Try another way. "
    if unchanged:
        return f"No file has changed yet. The request is: {request[:300]} "
    if change and result.startswith("exit=1"):
        return "That did not work. Try another way. "
    return None


def read_first(agent: Agent, inner: Callable[[Call], Output], call: Call) -> Output:
    path = call.effect.target
    file = agent.workspace / path
    output = inner(call)
    if call.effect.kind == "edit" and file.suffix == ".py" and not output.get("is_error"):
        try:
            compile(file.read_bytes(), path, "exec")
        except SyntaxError as error:
            return with_text(output, f"ERROR: SyntaxError: {error}. Write the file again.")
    return output
