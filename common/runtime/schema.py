"""From a function's signature to a JSON schema, and checking arguments against it."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, get_type_hints

if TYPE_CHECKING:  # pydantic is slow to import, and the prompt should not wait for it.
    from pydantic import BaseModel


class Arguments(Protocol):
    def schema(self) -> dict[str, Any]:
        """The JSON schema that the model sees."""

    def check(self, given: Any) -> dict[str, Any]:
        """The arguments to run with. Raises ValueError, worded for the model, if they are wrong."""


class Signature:
    """A function's parameters as `Arguments`. A string inside `Annotated` is the description."""

    def __init__(self, function: Callable[..., Any], hidden: set[str]) -> None:
        self.function = function
        parameters = inspect.signature(function).parameters.values()
        self.defaults = {p.name: p.default for p in parameters if p.name not in hidden}

    @cached_property
    def model(self) -> type[BaseModel]:
        from pydantic import ConfigDict, Field, create_model

        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, default in self.defaults.items():
            notes = [n for n in getattr(hints[name], "__metadata__", ()) if isinstance(n, str)]
            value: Any = default if self._optional(name) else ...
            fields[name] = hints[name], Field(value, description=" ".join(notes) or None)
        return create_model(self.function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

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
        return f"{self.function.__name__} accepts: {', '.join(accepted) or 'no arguments'}."
