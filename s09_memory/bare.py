"""s09, an agent with a memory, on the SDK alone.

Nothing is guarded. Each command runs in the current folder with your rights, and can read `.env`.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

if __name__ == "__main__":  # Look for common/ in this file's folder, and in the folder above it.
    sys.path = [*sys.path[1:], *map(str, Path(__file__).resolve().parents[:2])]

from common.loop import agent_loop

Json = Any  # A message, a block, a schema and a tool's output are all plain dictionaries.
Tools = dict[str, Callable[..., str]]  # the function that runs each tool, by the tool's name
Ask = Callable[[list[Json]], list[Json]]  # takes the messages, and returns the model's reply
Run = Callable[[list[Json]], list[Json]]  # takes tool calls, and returns an output for each

SYSTEM = "You are a coding agent. Use your tools to do the task, and then answer briefly."
TEXT = {"type": "string"}
NO_REPLY = "(No reply.)"


def describe(name: str, description: str, /, **arguments: Json) -> Json:
    """All that the model is told about a tool."""
    schema = {"type": "object", "properties": arguments, "required": list(arguments)}
    return {"name": name, "description": description, "input_schema": schema}


BASH = describe("bash", "Run a shell command, and return its exit code and output.", command=TEXT)


def bash(folder: Path, command: str, seconds: int = 60) -> str:
    argv = [shutil.which("bash") or "bash", "-c", command]
    done = subprocess.run(
        argv, cwd=folder, env=without_keys(), input=b"", capture_output=True, timeout=seconds
    )
    return f"exit={done.returncode}\n{(done.stdout + done.stderr).decode(errors='replace')}"


def without_keys() -> dict[str, str]:
    """The model reads whatever a command prints, so a command gets no API key."""
    return {k: v for k, v in os.environ.items() if not k.endswith(("API_KEY", "AUTH_TOKEN"))}


@cache
def client() -> Any:
    from anthropic import Anthropic
    from dotenv import load_dotenv

    if not any(name.startswith("ANTHROPIC_") for name in os.environ):
        load_dotenv(encoding="utf-8-sig")  # A key and its address must come from the same place.
    if not (os.getenv("ANTHROPIC_API_KEY") or os.getenv("ANTHROPIC_AUTH_TOKEN")):
        raise RuntimeError("Set ANTHROPIC_API_KEY in .env. With no key, use `python run.py bare`.")
    return Anthropic()


def ask_model(system: str, tools: list[Json], messages: list[Json]) -> list[Json]:
    response = client().messages.create(
        model=os.getenv("MODEL_ID") or "claude-sonnet-5-6",
        max_tokens=8000,
        system=system,
        tools=tools,
        messages=messages,
    )
    if response.stop_reason not in ("tool_use", "end_turn"):  # A call may have been cut in half.
        raise RuntimeError(f"The model stopped early: {response.stop_reason}.")
    for call in (block for block in response.content if block.type == "tool_use"):
        show(f"{call.name}: {call.input}")
    reply = [block.to_dict() for block in response.content]
    return reply or [{"type": "text", "text": NO_REPLY}]  # The API refuses an empty message.


def dispatch(tools: Tools, call: Json) -> Json:
    try:
        return {"content": tools[call["name"]](**call["input"])}
    except Exception as error:  # A failure is a result too: the model reads it, and tries again.
        return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}


def run_calls(tools: Tools, calls: list[Json]) -> list[Json]:
    return [dispatch(tools, call) for call in calls]


def run_turn(messages: list[Json], prompt: str, ask: Ask, run: Run) -> str:
    messages.append(from_user(prompt))
    if agent_loop(messages, ask, run, 25) != "finished":
        raise RuntimeError("The model gave no answer in 25 steps.")
    return text_of(messages[-1]["content"])


def from_user(text: str) -> Json:
    return {"role": "user", "content": [{"type": "text", "text": text}]}


def text_of(blocks: list[Json]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")


def show(text: str) -> None:
    """Control characters are removed, so that a model's text cannot redraw the terminal."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), flush=True)


LIMIT = 2  # notes that join one prompt
REMEMBER = describe(
    "remember",
    "Save a fact for later conversations. Use a note's name again to replace that note.",
    name=TEXT,
    text=TEXT,
)


def remember(store: Path, name: str, text: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):  # The name becomes a path.
        raise ValueError("a name can hold only letters, digits and hyphens.")
    store.mkdir(parents=True, exist_ok=True)
    (store / f"{name}.md").write_text(text, encoding="utf-8")
    return f"Saved the note {name}."


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", normalize("NFC", text).casefold()))


def search(notes: dict[str, str], query: str, limit: int) -> list[str]:
    shared = {name: words(text) & words(query) for name, text in notes.items()}
    holders = Counter(word for found in shared.values() for word in found)
    scores = {name: sum(1 / holders[w] for w in found) for name, found in shared.items() if found}
    return sorted(scores, key=lambda name: -scores[name])[:limit]


def build_request(notes: dict[str, str], system: str, prompt: str) -> tuple[str, str]:
    recalled = [f"[from memory] {notes[name]}" for name in search(notes, prompt, LIMIT)]
    return system, "\n\n".join([prompt, *recalled])


def main(folder: Path, request: str) -> None:
    store = folder / ".agent/notes"
    notes = {f.stem: f"{f.stem}: {f.read_text(encoding='utf-8-sig')}" for f in store.glob("*.md")}
    index = f"Your notes, in .agent/notes/: {', '.join(sorted(notes)[:50]) or 'none yet'}."
    system, prompt = build_request(notes, f"{SYSTEM}\n\n{index}", request)
    ask = partial(ask_model, system, [BASH, REMEMBER])
    run = partial(run_calls, {"bash": partial(bash, folder), "remember": partial(remember, store)})
    show(run_turn([], prompt, ask, run))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit('Usage: python bare.py "a request"')
    main(Path.cwd(), sys.argv[1])
