"""Between a step's typed answer and JSON. pydantic is slow to import, so each function does it."""

from typing import Annotated, Any, TypeVar, cast

from common.formats.typed import parse_answer
from common.types import Halt

T = TypeVar("T")
FAILED = "FAILED:"


def schema_of(kind: type) -> dict[str, Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).json_schema()


def from_json(kind: type[T], value: Any) -> T:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python(value)


def as_json(value: Any) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


def read_answer(answer: str, schema: dict[str, Any]) -> Any:
    """We have only the schema here, because the workflow's types may be on another machine."""
    from jsonschema import Draft202012Validator
    from pydantic import AfterValidator

    def fits(value: Any) -> Any:
        for error in Draft202012Validator(schema).iter_errors(value):
            raise ValueError(error.message[:200])
        return value

    # Without this check, "I could not look" with an empty list would mean "I found nothing".
    if answer.lstrip("*# \n").startswith(FAILED):
        raise Halt("failed", answer)
    return parse_answer(answer, cast(type, Annotated[Any, AfterValidator(fits)]))
