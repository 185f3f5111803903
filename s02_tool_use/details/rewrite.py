"""Mistakes that models make when they write a whole file. Each would silently damage the file."""

import re

from common.text import clip_line, count

NUMBERED = re.compile(r" *(?P<number>\d{1,9})(?P<rest>  .*|$)")  # a line from read_file
PLACEHOLDER = re.compile(
    r"\W+(the |all )?(rest of (the )?\w+|(remaining|existing|other|previous|original) \w+"
    r"|everything else)( (is|are|stays?|remains?|goes|as|left|kept|the))*"
    r"( (unchanged|same|before|here|omitted|as is))+\W*"
    r"|\W*(\.\.\.|…)\W*(the )?(rest|remaining|existing|unchanged)( \w+){0,5}\W*"
    r"|(the )?rest of (the )?file( is| remains)? unchanged\W*",
    re.IGNORECASE,
)


def refuse_line_numbers(old: str, new: str) -> None:
    if is_numbered(new, set(lines_of(old))) and not is_numbered(old, set()):
        raise ValueError(
            "the lines start with read_file's line numbers, which are not part of the file. "
            "Send the text again without them."
        )


def is_numbered(text: str, old_lines: set[str]) -> bool:
    """Most lines start with rising numbers, padded as read_file pads them or before old lines."""
    lines = [line for line in text.splitlines() if line.strip()][:200]
    found = [match for line in lines if (match := NUMBERED.fullmatch(line))]
    numbers = [int(match["number"]) for match in found]
    padded = [m for m in found if m[0][0] == " " and m.end("number") == 4 and m["rest"]]
    copied = [m for m in found if m["rest"].strip() in old_lines]
    return max(len(padded), len(copied)) > len(lines) / 2 and numbers == sorted(numbers)


def what_is_removed(old: str, new: str) -> str:
    """A note for the model if the new text drops lines. A placeholder for them is refused."""
    old_lines, new_lines = lines_of(old), lines_of(new)
    kept, known = set(new_lines), set(old_lines)
    gone = [line for line in old_lines if line not in kept]
    for line in new_lines if gone else []:
        if len(line) < 100 and line not in known and PLACEHOLDER.fullmatch(line):
            raise ValueError(
                f"{line!r} would be written as it is, and {count(len(gone), 'line')} would be "
                "lost. Send the whole file, or change one part with edit_file."
            )
    if not gone or (len(new_lines) >= len(old_lines) and len(gone) < len(old_lines) / 2):
        return ""
    first = clip_line(gone[0], 60)
    return f" That removed {len(gone):,} of its {count(len(old_lines), 'line')}, first: {first}"


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.removeprefix("\ufeff").splitlines() if line.strip()]
