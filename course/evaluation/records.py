"""What a run did, from the conversations that it saved or from the requests that it sent."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common.formats.known import Known
from common.formats.usage import Usage
from common.runtime.saved.records import read_records
from common.text import text_of
from common.types import SetupError

REFUSALS = ("PermissionError: this call was not run", "PermissionError: a hook blocked")


@dataclass
class Record:
    known: Known
    usage: Usage = Usage()
    steps: int = 0
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)  # by id, in their order
    refused: dict[str, str] = field(default_factory=dict)  # the names of those calls' tools

    def add_usage(self, model: str, counted: dict[str, Any], is_step: bool = True) -> None:
        self.usage += Usage.of(model, counted, self.known)
        self.steps += is_step

    def add_message(self, message: dict[str, Any], whose: str = "") -> None:
        """A message of either wire. A request repeats the earlier messages, with the same ids."""
        content = message.get("content")
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_use":
                self.add_call(whose + block["id"], block["name"], block["input"])
            elif block["type"] == "tool_result":
                text = text_of(block.get("content", ""))
                self.add_result(whose + block["tool_use_id"], text, bool(block.get("is_error")))
        for call in message.get("tool_calls") or []:
            arguments = call["function"]["arguments"]
            with suppress(ValueError):
                arguments = json.loads(arguments)
            self.add_call(call["id"], call["function"]["name"], arguments)
        if message["role"] == "tool":  # On that wire, only its text says that a result is an error.
            text = text_of(content or "")
            self.add_result(message["tool_call_id"], text, text.lower().startswith("error"))

    def add_call(self, id: str, name: str, arguments: Any) -> None:
        self.calls.setdefault(id, {"name": name, "input": arguments, "is_error": True})

    def add_result(self, id: str, text: str, is_error: bool) -> None:
        if id in self.calls:
            self.calls[id]["is_error"] = is_error
            if is_error and any(words in text for words in REFUSALS):
                self.refused[id] = self.calls[id]["name"]


def read_conversations(files: Iterable[Path], known: Known) -> Record:
    """A child's calls count too, in the order in which they were made."""
    record, messages = Record(known), []
    for file in files:
        with suppress(SetupError):  # A run that was killed may have left half a file.
            is_child = file.parent.name != "conversations"
            for entry, _ in read_records(file):
                if entry["type"] == "usage":
                    record.add_usage(entry["model"], entry, not (entry["aside"] or is_child))
                elif entry["type"] == "message":
                    messages.append((entry.get("at", 0), file.stem, entry["message"]))
    for _, whose, message in sorted(messages, key=lambda each: each[0]):
        record.add_message(message, whose)
    return record
