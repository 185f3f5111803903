"""Asking for a value piece by piece, as its schema describes it, so that nobody types JSON."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from common.formats.schema import without_references

SKIPPED = object()
BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Form:
    def __init__(self, read: Callable[[str, list[str]], str]) -> None:
        self.read = read  # given a label, and the words that Tab offers

    def fill(self, schema: dict[str, Any]) -> Any:
        schema = without_references(schema)
        if schema.get("type") == "object":
            return self.fields("", schema, "")
        return self.value("answer", schema, "")

    def fill_rest(self, schema: dict[str, Any], first: str) -> Any:
        """The first argument has been typed already. Ask for the others that are required."""
        schema = without_references(schema)
        names, required = list(schema.get("properties", {})), schema.get("required", [])
        rest = {name: schema["properties"][name] for name in names[1:] if name in required}
        return dict.fromkeys(names[:1], first) | self.fields("", schema | {"properties": rest}, "")

    def value(self, name: str, schema: Any, enter: str) -> Any:
        """`enter` says what an empty line does. With none, the value cannot be left out."""
        schema = schema if isinstance(schema, dict) else {}
        schema = schema.get("anyOf", [{}])[0] | schema  # For `int | None`, ask for the int.
        if schema.get("properties"):
            return self.fields(f"{name}.", schema, enter)
        if schema.get("type") != "array":
            return self.scalar(name, schema, enter)
        items: list[Any] = []
        while True:
            item = self.value(f"{name}[{len(items)}]", schema.get("items"), "ends the list")
            if item is SKIPPED:
                return SKIPPED if enter and not items else items
            items.append(item)

    def fields(self, prefix: str, schema: dict[str, Any], enter: str) -> Any:
        given: dict[str, Any] = {}
        for position, (name, part) in enumerate(schema.get("properties", {}).items()):
            all_or_none = enter if position == 0 else ""
            optional = "" if name in schema.get("required", []) else "skips it"
            value = self.value(prefix + name, part, all_or_none or optional)
            if value is not SKIPPED:
                given[name] = value
            elif all_or_none:
                return SKIPPED
        return given

    def scalar(self, name: str, schema: dict[str, Any], enter: str) -> Any:
        kind = schema.get("type", "string")
        words = ["true", "false"] if kind == "boolean" else list(map(str, schema.get("enum", [])))
        usual = "" if kind == "string" else f"JSON {kind}" if kind == "object" else str(kind)
        hints = [" or ".join(words) or usual, f"Enter {enter}" if enter else ""]
        about = "; ".join(filter(None, hints))
        line = self.read(f"{name} ({about})" if about else name, words)
        if enter and not line.strip():
            return SKIPPED
        if kind == "boolean":
            return BOOLEANS.get(line.strip().lower(), line)
        if kind != "string":
            with suppress(ValueError, RecursionError):
                return json.loads(line)
        return line.strip() if words else line
