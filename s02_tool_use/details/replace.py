"""Replacing text in exactly one place, whatever line endings and accents the file has."""

import re
from bisect import bisect_left
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache

from s02_tool_use.details.accents import ACCENTED, MARK, any_spelling, spelt_as_in

NEWLINE = r"\r?\n"
ANY_ENDING = r"(?:\r\n|(?<!\r)\n|\r(?!\n))"  # all that read_file shows as the end of a line
MAX_RESULT = 100_000_000  # characters
MAX_SEARCHED, MAX_SHOWN = 5_000, 20  # lines, in the search for the nearest ones


def replace_matches(
    pattern: re.Pattern[str], text: str, old_text: str, new_text: str
) -> tuple[str, int]:
    """The new text gets the line endings and the accents of the text that it replaces."""
    if len(pattern.findall(text)) * len(new_text) > MAX_RESULT:
        raise ValueError(f"that would add over {MAX_RESULT:,} characters. Narrow old_text.")

    @cache
    def replacement(found: str, ending: str) -> str:
        as_given = ACCENTED.findall(found) == ACCENTED.findall(old_text)
        return ending.join(
            re.split(NEWLINE, new_text if as_given else spelt_as_in(found, new_text))
        )

    ending_at = endings_in(text)
    return pattern.subn(lambda match: replacement(match[0], ending_at(match.start())), text)


def nearest_lines(text: str, old_text: str) -> str:
    """The lines that the model probably meant, so that it can copy them. Empty if none is close."""
    lines, wanted = text.splitlines(), old_text.strip().splitlines() or [""]
    plain, sought = [squeezed(line) for line in lines], [squeezed(line) for line in wanted]
    holding = [line for line in plain if sought[0] and sought[0] in line]
    close = holding or get_close_matches(sought[0], plain[:MAX_SEARCHED], n=1)
    if not (firsts := set(close) - {""}):
        return ""
    sought = sought[:MAX_SHOWN]
    starts = [at for at, line in enumerate(plain) if line in firsts]
    start = max(starts, key=lambda at: sum(map(str.__eq__, sought, plain[at : at + MAX_SHOWN])))
    shown = "\n".join(line[:500] for line in lines[start : start + len(sought)])
    tabs = " They hold tabs, not spaces." if "\t" in shown and "\t" not in old_text else ""
    return f"The nearest lines start at line {start + 1}.{tabs} Copy them exactly:\n{shown}"


def squeezed(line: str) -> str:
    return " ".join(line.split())[:200]


def pattern_for(old_text: str) -> re.Pattern[str]:
    """The model writes \\n and composed accents, even when the file has other kinds."""
    lines = re.split(NEWLINE, old_text)
    pattern = ANY_ENDING.join(
        ACCENTED.sub(lambda it: any_spelling(it[0]), re.escape(line)) for line in lines
    )
    if old_text[-1:].isalpha():  # `cafe` must not match the start of `café`.
        pattern += f"(?!{MARK})"
    return re.compile(pattern)


def endings_in(text: str) -> Callable[[int], str]:
    """Given a position: the ending of its line, or of the one before if that is the last."""
    ends = [match.start() for match in re.finditer("\n", text)]
    only = "\r" if "\r" in text else "\n"

    def ending_at(position: int) -> str:
        if not ends:
            return only
        end = ends[min(bisect_left(ends, position), len(ends) - 1)]
        return "\r\n" if text[end - 1 : end] == "\r" else "\n"

    return ending_at
