"""Typed answers. Some servers ignore a schema, so we ask in words and check what comes back."""

import json
import re
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
ASK_FOR_JSON = "Your final answer must be one JSON value that fits this schema:"


def answer_format(kind: type) -> str:
    from pydantic import TypeAdapter

    schema = json.dumps(TypeAdapter(kind).json_schema())
    return f"{ASK_FOR_JSON}\n{schema}"


def parse_answer(text: str, kind: type[T]) -> T:
    """The last JSON value in the text, which may be among prose. ValueError if it does not fit."""
    from pydantic import TypeAdapter, ValidationError

    values, position = [], 0
    for opening in re.finditer(r"[{\[]", text):
        if opening.start() >= position:
            with suppress(ValueError, RecursionError):
                _, position = json.JSONDecoder().raw_decode(text, opening.start())
                values.append(text[opening.start() : position])
    problems = []
    for value in reversed(values or [text]):
        try:
            return TypeAdapter(kind).validate_json(value)
        except ValidationError as error:
            problems += [" ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors()]
    raise ValueError(f"the answer does not fit its schema: {'; '.join(problems[:5])}")
