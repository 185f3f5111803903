"""A whole agent on one page. It runs the model's commands unchecked, in the current folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

if __name__ == "__main__":  # Find `common` when run as a script.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from anthropic import Anthropic

from common.loop import agent_loop

MODEL = os.environ.get("MODEL_ID") or "claude-sonnet-5-6"
BASH: Any = {
    "name": "bash",
    "description": "Run a shell command and return its exit code and output.",
    "input_schema": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
}


def bash(command: str) -> str:
    shell = shutil.which("bash") or "bash"  # On Windows, start this from Git Bash.
    env = {k: v for k, v in os.environ.items() if not k.endswith(("API_KEY", "AUTH_TOKEN"))}
    argv = [shell, "-c", command]  # The model reads what this prints, so it gets no API key.
    done = subprocess.run(argv, env=env, input=b"", capture_output=True, timeout=60)
    return f"exit={done.returncode}\n{(done.stdout + done.stderr).decode(errors='replace')}"


def ask_model(messages: list[Any]) -> list[Any]:
    response = client.messages.create(model=MODEL, max_tokens=8000, tools=[BASH], messages=messages)
    if response.stop_reason not in ("tool_use", "end_turn"):  # A call may have been cut in half.
        sys.exit(f"The model stopped early: {response.stop_reason}")
    return [block.to_dict() for block in response.content]


def run_tool(call: dict[str, Any]) -> Any:
    print(f"{call['name']}: {call['input']}")
    try:
        return {"content": {"bash": bash}[call["name"]](**call["input"])}
    except Exception as error:  # A failure is a result too: the model reads it and tries again.
        return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}


if __name__ == "__main__":
    if len(sys.argv) != 2 or not os.environ.get("ANTHROPIC_API_KEY"):
        sys.exit('Usage: python bare.py "a request". With no key, first run: python run.py api')
    client = Anthropic()
    messages: list[Any] = [{"role": "user", "content": sys.argv[1]}]
    status = agent_loop(messages, ask_model, lambda calls: [run_tool(c) for c in calls], 25)
    print(*(b["text"] for b in messages[-1]["content"] if b["type"] == "text"), f"[{status}]")
