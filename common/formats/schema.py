"""From a function's signature to a JSON schema, and checking arguments against it."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, get_type_hints

from common.text import clip
from common.threads import run_async

if TYPE_CHECKING:  # pydantic is slow to import, and the prompt should not wait for it.
    from pydantic import BaseModel

# A call's input must be an object to enter the history, so anything else goes under this key.
NOT_JSON = "INVALID_JSON"


class Arguments(Protocol):
    def schema(self) -> dict[str, Any]:
        """The JSON schema that the model sees."""

    def check(self, given: Any) -> dict[str, Any]:
        """The arguments to run with. Raises ValueError, worded for the model, if they are wrong."""


class Signature:
    """A function's parameters as `Arguments`. A string inside `Annotated` is the description."""

    def __init__(self, function: Callable[..., Any], hidden: set[str]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", "")
        self.doc = inspect.getdoc(function) or ""
        parameters = inspect.signature(function).parameters
        self.hidden = hidden & parameters.keys()
        self.defaults = {n: p.default for n, p in parameters.items() if n not in self.hidden}

    def run(self, agent: Any, call: Any) -> Any:
        ours = {"agent": agent, "call": call}
        result = self.function(**{name: ours[name] for name in self.hidden}, **call.args)
        if inspect.iscoroutine(result):
            try:
                return run_async(result)
            except CancelledError:
                raise InterruptedError("the tool's task was cancelled.") from None
        return result

    @cached_property
    def model(self) -> type[BaseModel]:
        from pydantic import ConfigDict, Field, create_model

        hints: dict[str, Any] = dict.fromkeys(self.defaults, Any)
        hints |= get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, default in self.defaults.items():
            notes = [n for n in getattr(hints[name], "__metadata__", ()) if isinstance(n, str)]
            value: Any = default if self._optional(name) else ...
            fields[name] = hints[name], Field(value, description=" ".join(notes) or None)
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def schema(self) -> dict[str, Any]:
        schema = self.model.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)  # Titles repeat the names, at a cost in every request.
        return schema

    def check(self, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise ValueError(f"the arguments must be a JSON object. {self._usage()}")
        # Models often send null to mean "use the default".
        given = {k: v for k, v in given.items() if v is not None or not self._optional(k)}
        args, problems = self._validate(given)
        for name in {path.split(".")[0] for path in problems}:
            with suppress(ValueError, TypeError, KeyError):  # An array may come as a JSON string.
                given[name] = json.loads(given[name])
        if problems:
            args, problems = self._validate(given)
        if problems:
            listed = "; ".join(f"{path}: {problem}" for path, problem in problems.items())
            raise ValueError(f"{listed}. {self._usage()}")
        return args

    def _validate(self, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        from pydantic import ValidationError

        try:
            return dict(self.model.model_validate_json(json.dumps(given), strict=True)), {}
        except ValidationError as error:
            return {}, {".".join(map(str, e["loc"])): e["msg"] for e in error.errors()}

    def _optional(self, name: str) -> bool:
        return self.defaults.get(name, inspect.Parameter.empty) is not inspect.Parameter.empty

    def _usage(self) -> str:
        accepted = [
            f"{name} ({part.get('type', 'see the schema')}{', optional' * self._optional(name)})"
            for name, part in self.schema()["properties"].items()
        ]
        return f"{self.name} accepts: {', '.join(accepted) or 'no arguments'}."


def read_arguments(text: str) -> dict[str, Any]:
    """A call's input, from the text that a model wrote."""
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(text.strip() or "{}"), dict):
            return given
    return {NOT_JSON: text}


def check_json(given: Any) -> Any:
    if isinstance(given, dict) and NOT_JSON in given:
        text = clip(str(given[NOT_JSON]), 200)
        raise ValueError(f'the arguments must be a JSON object, like {{"name": "value"}}: {text}')
    return given


def without_references(schema: dict[str, Any]) -> dict[str, Any]:
    """Each $ref is replaced by what it names. Where a type holds itself, the inner one is open."""

    def expand(part: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [expand(item, inside) for item in part]
        if not isinstance(part, dict):
            return part
        if not isinstance(reference := part.get("$ref"), str):
            return {key: expand(value, inside) for key, value in part.items()}
        folder, _, name = reference.removeprefix("#/").partition("/")
        named = {} if reference in inside else schema.get(folder, {}).get(name, {})
        rest = {key: value for key, value in part.items() if key != "$ref"}
        return expand((named or {"type": "object"}) | rest, (*inside, reference))

    return dict(expand(schema, ()))
