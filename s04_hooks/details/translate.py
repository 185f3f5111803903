"""Our events and arguments in Claude Code's field names, and back."""

import json
import math
import re
from typing import Any

from common.agent import Agent
from common.services.permissions.settings import Settings
from common.text import text_of
from common.tools import Args, Call
from s02_tool_use.idea import real_path
from s03_permissions.idea import names_of
from s04_hooks.idea import Event

FILE_FIELDS = {"path": "file_path", "old_text": "old_string", "new_text": "new_string"}
BASH_RESULT = re.compile(r"exit=(-?\d+)(?:\nSTDOUT:\n(.*?))?(?:\nSTDERR:\n(.*))?", re.S)


def payload(event: Event) -> dict[str, Any]:
    """What a command hook reads on stdin."""
    agent, call = event.agent, event.call
    fields: dict[str, Any] = {
        "session_id": (agent.parent or agent).conversation.id,
        "transcript_path": str((agent.parent or agent).conversation.path),
        "cwd": str(agent.workspace),
        "permission_mode": agent.shared(Settings).mode,
        "hook_event_name": event.name,
    }
    if call:
        fields |= {"tool_name": tool_name(call), "tool_use_id": call.id}
        fields["tool_input"] = their_input(agent, call)
    if event.output:
        fields["tool_response"] = response(fields["tool_input"], text_of(event.output["content"]))
    match event.name:
        case "SessionStart":
            fields["source"] = event.subject
        case "UserPromptSubmit":
            fields["prompt"] = event.text
        case name if name.endswith("Stop"):
            fields |= {"stop_hook_active": event.again, "last_assistant_message": event.text}
        case "SessionEnd":
            fields["reason"] = event.subject
    return {**fields, **event.fields}


def tool_name(call: Call) -> str:
    name, *aliases = names_of(call)
    return aliases[0] if aliases else name


def their_input(agent: Agent, call: Call) -> Args:
    args = dict(call.args)
    if tool_name(call) in ("Read", "Write", "Edit"):
        args["path"] = str(real_path(agent, args["path"]))  # The file that would really be touched.
        return {FILE_FIELDS.get(name, name): value for name, value in args.items()}
    if tool_name(call) == "Bash" and "timeout" in args:
        args["timeout"] *= 1000
    return args


def our_args(call: Call, theirs: Args) -> Args:
    if tool_name(call) in ("Read", "Write", "Edit"):
        ours = {their_name: name for name, their_name in FILE_FIELDS.items()}
        return {ours.get(name, name): value for name, value in theirs.items()}
    if tool_name(call) != "Bash":
        return theirs
    args = {name: value for name, value in theirs.items() if name in call.args}  # no `description`
    if "timeout" in args:
        args["timeout"] = math.ceil(args["timeout"] / 1000)
    return args


def response(tool_input: Args, result: str) -> dict[str, Any]:
    fields: dict[str, Any] = {"success": True, "content": result}
    if "file_path" in tool_input:
        fields["filePath"] = tool_input["file_path"]
    elif ran := BASH_RESULT.fullmatch(result):
        code, stdout, stderr = ran.groups("")
        fields |= {"success": code == "0", "stdout": stdout, "stderr": stderr, "interrupted": False}
    return fields


def our_result(old: str, theirs: Any) -> str:
    """What a hook gives in place of a result. It may be redacting, so any shape replaces all."""
    match theirs:
        case str():
            return theirs or "(no output)"
        case {"stdout": _} | {"stderr": _}:
            streams = (name for name in ("stdout", "stderr") if theirs.get(name))
            code = re.match(r"(exit=-?\d+)?", old)
            parts = [code and code[0], *(f"{name.upper()}:\n{theirs[name]}" for name in streams)]
            return "\n".join(filter(None, parts)) or "(no output)"
        case {"content": inner} | {"file": {"content": inner}} | {"type": "text", "text": inner}:
            return our_result(old, inner)
        case [{"type": "text"}, *_]:
            return "\n".join(our_result(old, block) for block in theirs)
    return json.dumps(theirs, ensure_ascii=False)
