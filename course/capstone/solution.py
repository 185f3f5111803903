"""A coding agent in one file. It needs the `anthropic` package, bash, and nothing else.

usage: python solution.py -p "Fix the failing test" --check "python -m unittest"
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anthropic

Block = dict[str, Any]  # a piece of a message: text, thinking, tool_use or tool_result
Message = dict[str, Any]  # a role, and a list of blocks

MODEL = os.environ.get("MODEL_ID") or "claude-sonnet-5-6"
WORKSPACE = Path.cwd().resolve()
MAX_OUTPUT = 20_000  # characters of one result
SYSTEM = "You are a coding agent. Use the tools to do the task in this folder, then answer briefly."
SUMMARISE = "Summarise this record of an agent's work. Keep every fact that the task still needs."

flags = argparse.ArgumentParser(description="A coding agent in one file.")
flags.add_argument("-p", dest="prompt", required=True, help="the task")
flags.add_argument("--max-steps", type=int, default=25, help="model calls in one run of the loop")
flags.add_argument("--timeout", type=float, default=60, help="seconds for one command")
flags.add_argument("--check", help="a command that succeeds only once the task is done")
flags.add_argument("--max-rounds", type=int, default=3, help="tries at passing the check")
options = flags.parse_args()

# Retries. The SDK tries a 429, a 5xx or a lost connection again, and obeys retry-after.
client = anthropic.Anthropic(max_retries=5)


class Unfinished(Exception):
    """The work has ended without an answer."""


# The tools (s01 and s02). A docstring here is the description that the model reads.


def bash(command: str) -> str:
    """Run a shell command, and return its exit code and its output."""
    # The output goes to a file. With a pipe, we would wait for every child that holds it open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [shutil.which("bash") or "bash", "-c", command],
            # The model reads whatever a command prints, so the command gets no API key.
            env={k: v for k, v in os.environ.items() if not k.endswith(("API_KEY", "AUTH_TOKEN"))},
            stdin=subprocess.DEVNULL,  # The command must not read the answers to our questions.
            stdout=output,
            stderr=output,
            start_new_session=True,  # This lets us kill its children too.
        )
        try:
            process.wait(options.timeout)
        finally:
            if process.poll() is None:  # The time is up, or the user has pressed Ctrl-C.
                kill_with_children(process.pid)
        output.seek(0)
        return f"exit={process.returncode}\n{output.read().decode(errors='replace')}".rstrip()


def kill_with_children(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        os.killpg(pid, signal.SIGKILL)


def inside(path: str) -> Path:
    """Resolve `..` and links first, because the text of a path does not show where it leads."""
    file = (WORKSPACE / path).resolve()
    if not file.is_relative_to(WORKSPACE):
        raise PermissionError(f"{path} is outside the workspace.")
    return file


def read_file(path: str) -> str:
    """Read a text file."""
    return inside(path).read_bytes().decode() or "(The file is empty.)"


def write_file(path: str, content: str) -> str:
    """Create a file, or replace all that it holds."""
    file = inside(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode())
    return f"Wrote {path}."


def edit_file(path: str, old_text: str, new_text: str) -> str:
    """Replace a piece of a file. old_text must occur in the file exactly once."""
    text = inside(path).read_bytes().decode()
    if old_text not in text:
        raise ValueError(f"old_text is not in {path}. Read the file, and copy the text exactly.")
    if text.find(old_text) != text.rfind(old_text):
        raise ValueError(f"old_text occurs more than once in {path}. Add the lines around it.")
    return write_file(path, text.replace(old_text, new_text))


# A subagent (s06) is one more tool: the same loop, on a history of its own.


def delegate(prompt: str) -> str:
    """Give a side task to a subagent. It sees only this prompt, and only its answer comes back."""
    return agent_loop([from_user(prompt)], CHILD_TOOLS) or "(The subagent said nothing.)"


Tools = dict[str, Callable[..., str]]
CHILD_TOOLS: Tools = {tool.__name__: tool for tool in (bash, read_file, write_file, edit_file)}
TOOLS: Tools = CHILD_TOOLS | {"delegate": delegate}


def describe(tool: Callable[..., str]) -> Any:
    """What the model is told about a tool. Every argument of ours is a required string."""
    names = [name for name in tool.__annotations__ if name != "return"]
    properties = {name: {"type": "string"} for name in names}
    schema = {"type": "object", "properties": properties, "required": names}
    return {"name": tool.__name__, "description": tool.__doc__, "input_schema": schema}


# The gate (s03), and the dispatcher (s02).


def is_allowed(call: Block) -> bool:
    # A subagent changes nothing itself, and each of its calls comes through this gate.
    if call["name"] in ("read_file", "delegate") or os.environ.get("ONELOOP_YES") == "1":
        return True
    print("Allow this call? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def run_call(call: Block, tools: Tools) -> Block:
    """Every call gets a result. A failure is a result too, so that the model can try again."""
    result = {"type": "tool_result", "tool_use_id": call["id"]}
    # JSON escapes control characters, so a model's text cannot redraw the terminal.
    print(json.dumps({call["name"]: call["input"]}), file=sys.stderr)
    try:
        if call["name"] not in tools:
            raise LookupError(f"there is no such tool. Use one of: {', '.join(tools)}.")
        if not is_allowed(call):
            raise PermissionError("the user did not allow this call. Do not try another way.")
        output = tools[call["name"]](**call["input"])
    except Exception as error:
        return result | {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}
    return result | {"content": shorten(output, MAX_OUTPUT)}


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... the middle is left out ...]\n{text[-limit // 2 :]}"


# The model call (s01), and compaction (s08).


def from_user(text: str) -> Message:
    return {"role": "user", "content": [{"type": "text", "text": text}]}


def text_of(blocks: list[Block]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def ask_model(messages: list[Any], tools: Tools, system: str = SYSTEM) -> list[Block]:
    response = client.messages.create(
        model=MODEL,
        max_tokens=8000,
        system=system,
        tools=[describe(tool) for tool in tools.values()] or anthropic.omit,
        messages=messages,
    )
    if response.stop_reason not in ("tool_use", "end_turn"):  # A call may have been cut in half.
        raise Unfinished(f"The model stopped early: {response.stop_reason}.")
    return [block.to_dict() for block in response.content]


def ask_with_room(messages: list[Message], tools: Tools) -> list[Block]:
    try:
        return ask_model(messages, tools)
    except anthropic.BadRequestError as error:
        if "prompt is too long" not in error.message:
            raise
    compact(messages)
    return ask_model(messages, tools)  # We try once more, and not until it fits.


def compact(messages: list[Message]) -> None:
    """Replace the history by the task's exact words, and a summary of everything else."""
    task = messages[0]["content"][0]
    blocks = [block for message in messages for block in message["content"]]
    record = "\n".join(json.dumps(block) for block in blocks if block["type"] != "thinking")
    # The whole history did not fit in the window, so the whole record would not fit either.
    record = shorten(record, len(record) * 2 // 3)
    summary = text_of(ask_model([from_user(record)], {}, SUMMARISE))
    so_far = {"type": "text", "text": f"A summary of your work so far:\n{summary}"}
    messages[:] = [{"role": "user", "content": [task, so_far]}]


# The loop (s01), and the goal (s17).


def agent_loop(messages: list[Message], tools: Tools) -> str:
    for _ in range(options.max_steps):
        reply = ask_with_room(messages, tools)
        if reply:  # The API refuses a history that holds an empty message.
            messages.append({"role": "assistant", "content": reply})
        calls = [block for block in reply if block["type"] == "tool_use"]
        if not calls:
            return text_of(reply)
        messages.append({"role": "user", "content": [run_call(call, tools) for call in calls]})
    raise Unfinished(f"There was no answer after {options.max_steps} steps.")


def pursue(prompt: str) -> str:
    """The model's "done" is only a proposal. The check decides."""
    messages = [from_user(prompt)]
    for _ in range(options.max_rounds):
        answer = agent_loop(messages, TOOLS)
        if not options.check:
            return answer
        evidence = shorten(bash(options.check), MAX_OUTPUT)  # The user chose this command.
        if evidence.splitlines()[0] == "exit=0":
            return answer
        messages.append(from_user(f"The check still fails, so go on. It said:\n{evidence}"))
    raise Unfinished(f"The check still fails after {options.max_rounds} rounds.")


if __name__ == "__main__":
    try:
        print(pursue(options.prompt))
    except (Unfinished, anthropic.APIError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error))
