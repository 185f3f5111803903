"""A mark is a note that a wrapper puts on one call, for the wrappers and the tool inside it."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

T = TypeVar("T")
DECLARED: set[str] = set()


class Mark(str, Generic[T]):
    """Each mark is declared once, with the type of its value."""

    def __new__(cls, name: str) -> Self:
        DECLARED.add(name)
        return super().__new__(cls, name)


APPROVED = Mark[Path]("approved_path")  # The tool may open this file, even outside the workspace.
LOOK_ONLY = Mark[str]("look_only")  # The call must change nothing. The value is the reason.
HARMLESS = Mark[bool]("harmless")  # This command cannot change a file.
ADVICE = Mark[Any]("advice")  # The gate makes this decision, unless a rule forbids the call.
UNATTENDED = Mark[bool]("unattended")  # The gate must not wait for the user to answer.


def check_spelling(name: str) -> None:
    """No code would read a misspelt mark, so a call that it was meant to stop would run."""
    if name not in DECLARED and (meant := get_close_matches(name.lower(), DECLARED, 1, 0.85)):
        raise LookupError(f"there is no mark {name!r}. Use {meant[0]!r}, or declare it with Mark.")
