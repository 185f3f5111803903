"""A conversation, saved as it goes in JSON lines. docs/reference/state.md has the format."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from common.runtime.formats.stop_reasons import not_run
from common.runtime.formats.stored import fits
from common.runtime.formats.usage import Usage
from common.runtime.saved.records import (
    VERSION,
    Record,
    add_to_sum,
    damaged,
    first_misfit,
    header,
    read_records,
    without_thinking,
)
from common.runtime.system.current import SYSTEM
from common.text import clean
from common.types import Block, Message, SetupError

STOPPED = (
    "the program stopped during this call. It may have run in part, so check before repeating."
)


class Conversation:
    def __init__(self, folder: Path, about: Record, warn: Callable[[str], None]) -> None:
        self.path = folder / f"{secrets.token_hex(4)}.jsonl"
        self.about = about  # the chapter, the workspace, and for a child where it came from
        self.messages: list[Message] = []
        self.state: dict[str, Any] = {}
        self.system = ""
        self.tools: list[dict[str, Any]] = []
        self.steps = 0  # model calls since it was opened, side calls aside
        self.context_tokens = 0  # its size at the last reply, by the API's count

        self._warn = warn
        created = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._unsaved = [{"type": "conversation", "version": VERSION, "created": created, **about}]
        self._saved_messages, self._saved_state, self._saved_bytes = 0, "{}", 0
        self._sum = 0
        self._gap = b""  # the last line's break, if an editor has dropped it
        self._lock: IO[bytes] | None = None
        self._failing = False
        self._unchecked: set[str] = set()  # the keys of `state` that came from the file

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def is_saved(self) -> bool:
        return not self._failing

    def child(self, name: str, call_id: str) -> Conversation:
        about = {**self.about, "name": name, "call": call_id}
        return Conversation(self.path.with_suffix(""), about, self._warn)

    def recall(self, key: str, kind: Any, default: Any = None) -> Any:
        """Like `state.get`, but a value from the file that is not of this type is left out."""
        if key in self._unchecked and key in self.state and not fits(self.state[key], kind):
            del self.state[key]
            self._warn(
                f"The saved {key!r} is damaged, so it is left out. It is still in {self.path}"
            )
        self._unchecked.discard(key)
        return self.state.get(key, default)

    def fix(self, system: str, tools: list[dict[str, Any]]) -> None:
        self.system, self.tools = system, tools
        self._unsaved.append({"type": "setup", "system": system, "tools": tools})

    def add_usage(self, model_id: str, used: Usage, aside: bool) -> None:
        self._collect()
        self._unsaved.append({"type": "usage", "model": model_id, "aside": aside, **used.tokens()})
        if not aside:
            self.steps += 1
            self.context_tokens = used.tokens_in + used.output_tokens

    def add_problem(self, problem: str) -> None:
        """Record why a turn did not finish. The model is never sent this."""
        self._collect()
        self._unsaved.append({"type": "problem", "text": problem})

    def replace(self, messages: list[Message]) -> None:
        """Swap the whole history in one step. The file keeps the old one too."""
        self._collect()
        messages = clean(messages)
        self.messages[:] = messages  # In place, because the loop holds this list.
        self._saved_messages, self.context_tokens = len(messages), 0
        self._unsaved.append({"type": "history", "messages": list(messages)})
        self.save()

    def save(self) -> None:
        """Append what is new. A full disk must not break the turn, so it only brings a warning."""
        self._collect()
        if not self.messages or not self._unsaved:
            return
        total = self._sum
        for record in self._unsaved:
            record["sum"] = total = add_to_sum(total, record)
        data = self._gap + "".join(json.dumps(record) + "\n" for record in self._unsaved).encode()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.truncate(self._saved_bytes)  # Drops half a line left by a crash.
                file.write(data)
            self._hold()
        except OSError as error:
            if not self._failing:
                self._warn(f"Cannot save the conversation ({error}). It is tried again each step.")
            self._failing = True
        else:
            self._unsaved, self._gap, self._failing = [], b"", False
            self._saved_bytes, self._sum = self._saved_bytes + len(data), total

    def _collect(self) -> None:
        new = self.messages[self._saved_messages :]
        at = round(time.time(), 4)  # so that a trace can put several agents' steps in order
        self._unsaved += [{"type": "message", "message": message, "at": at} for message in new]
        self._saved_messages = len(self.messages)
        if (state := json.dumps(self.state)) != self._saved_state:
            self._unsaved.append({"type": "state", "state": json.loads(state)})
            self._saved_state = state

    def load(self, path: Path) -> None:
        """Go on with the conversation in `path`."""
        fresh, self.path = self.path, path
        try:
            self._hold()
            unchanged = self.read(path)
        except SetupError:
            self.path, self._saved_bytes = fresh, 0  # Or a save would cut the file off.
            self.close()
            raise
        self._unsaved = []
        with path.open("rb") as file:
            file.seek(self._saved_bytes - 1)
            self._gap = b"" if file.read(1) == b"\n" else b"\n"
        self._saved_messages, self._saved_state = len(self.messages), json.dumps(self.state)
        self._unchecked = set(self.state)
        self.answer_open_calls()
        if not unchanged:  # Thinking is signed with all before it, so the API would refuse it.
            self._warn(f"{path} was changed. It goes on without the model's earlier thinking.")
            tokens = self.context_tokens
            self.replace(without_thinking(self.messages))
            self.context_tokens = tokens
        was, now = header(path).get("workspace"), self.about.get("workspace")
        if was and now and now != self.state.get("moved_to", was):
            # The system prompt names the old folder, and must not change.
            self.state["moved_to"] = now
            note = {"type": "text", "text": f"The project has moved. The workspace is now {now}."}
            self.messages.append({"role": "user", "content": [note]})

    def read(self, path: Path) -> bool:
        """Returns whether what the model was sent is still as it was saved."""
        unchanged = True
        lines: list[int] = []  # where each message came from
        for line, (record, self._saved_bytes) in enumerate(read_records(path), 1):
            self._sum = add_to_sum(self._sum, record)
            unchanged = record["sum"] == self._sum if "sum" in record else unchanged
            match record["type"]:
                case "setup":
                    self.system, self.tools = record["system"], record["tools"]
                case "message":
                    self.messages.append(record["message"])
                    lines.append(line)
                case "history":
                    self.messages[:], self.context_tokens = record["messages"], 0
                    lines = [line] * len(self.messages)
                case "state":
                    self.state = record["state"]
                case "usage" if not record["aside"]:
                    used = Usage.of(record["model"], record)
                    self.context_tokens = used.tokens_in + used.output_tokens
        if misfit := first_misfit(self.messages):
            raise damaged(path, lines[misfit[0]], misfit[1])
        return unchanged

    def open_calls(self) -> list[Block]:
        """The calls that are still waiting for their results."""
        last = self.messages[-1]["content"] if self.messages else []
        return [block for block in last if block["type"] == "tool_use"]

    def answer_open_calls(self) -> None:
        if unanswered := self.open_calls():
            self.messages.append(not_run(unanswered, STOPPED))

    def _hold(self) -> None:
        """Two programs that append to one history would ruin it. Only ours writes a child's."""
        if not self._lock and "name" not in self.about:
            self._lock = self.path.open("rb")
            if not SYSTEM.lock(self._lock):
                self.close()
                cure = "Close it there, or start a new one."
                raise SetupError(f"Conversation {self.id} is open elsewhere. {cure}")

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None
