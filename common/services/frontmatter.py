"""Markdown files that open with YAML between two `---` lines, as people really write them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent
from typing import Any, TypeVar

import yaml

from common.agent import Agent
from common.services.permissions.reading import may_read
from common.services.permissions.settings_files import project_folders
from common.text import clip_line, count

T = TypeVar("T")
MAX_BYTES = 200_000
MAX_FOLDERS = 1_000
MAX_BRACKETS = 200  # in one field
KEY = r"""^["']?([\w-]+)["']?[ \t]*:"""
GUARDS = ("tools", "disallowedTools", "permissionMode")
# A file is not used at all if we would have to ignore a field like this one.
RESTRICTS = re.compile(r"(?i)disallow|den(y|ied)|^tools?$|^hooks$|^permission.mode$")
# These only describe the file. Any other field that nothing reads is named: it may be a guard.
HARMLESS = {
    *("argument-hint", "author", "category", "color", "compatibility", "effort", "license"),
    *("metadata", "model", "name", "tags", "title", "version"),
}


@dataclass(frozen=True)
class Document:
    fields: dict[str, Any]
    body: str
    asked: set[str] = field(default_factory=set, compare=False)

    def text(self, key: str) -> str:
        self.asked.add(key)
        value = self.fields.get(key, "")
        if not isinstance(value, str):
            raise ValueError(f"{key} must be text. Put it in quotes")
        return " ".join(value.split())

    def names(self, key: str) -> tuple[str, ...]:
        """A YAML list, or names with commas or spaces between them."""
        self.asked.add(key)
        value = self.fields.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f"{key} must be a list of names")
        return tuple(re.findall(r"[\w*.-]+(?:\(.*?\))?", " ".join(items)))


def load_each(
    agent: Agent, paths: list[Path], parse: Callable[[Path, Document], T], optional: bool = False
) -> Iterator[T]:
    """One broken file must not take the others with it. The frontmatter may be `optional`."""
    unread: dict[str, list[Path]] = {}
    for path in dict.fromkeys(paths):
        try:
            parsed = parse(path, document := split(read_markdown(agent, path), optional))
            for key in filter(RESTRICTS.search, document.fields.keys() - document.asked):
                raise ValueError(f"we cannot honour {key}. Use a permission rule, and take it out")
        except (OSError, ValueError) as error:
            agent.display.warn(f"{path} is skipped: {error}.")
            continue
        yield parsed
        for key in sorted(document.fields.keys() - document.asked - HARMLESS):
            unread.setdefault(key, []).append(path)
    for key, (first, *others) in unread.items():
        where = f"{first} and {count(len(others), 'more file')}" if others else first
        agent.display.warn(f"In {where}, {clip_line(key, 60)} is not supported, and does nothing.")


def bases(agent: Agent) -> list[Path]:
    """Where a `.claude` folder may be. The nearest to the workspace comes last, and so wins."""
    return [agent.folders.user_home, *reversed(project_folders(agent))]


def markdown_files(folder: Path) -> list[Path]:
    """At any depth. Links to folders are followed, as people share these between projects."""
    found: list[Path] = []
    seen: set[str] = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in seen or len(seen) > MAX_FOLDERS:
            folders.clear()
        else:
            seen.add(real)
            found += [Path(place, name) for name in names if name.endswith(".md")]
    return sorted(found)


def read_markdown(agent: Agent, path: Path) -> str:
    # It goes to the model without passing the gate, so a cloned link must not choose the file.
    real = path.resolve()
    home = next((folder for folder in project_folders(agent) if path.is_relative_to(folder)), None)
    if home and home != agent.folders.user_home and real != path:
        if not real.is_relative_to(home):
            raise ValueError("it is a link that leads out of the workspace. Copy the file in")
        if ".git" in real.relative_to(home).parts or not may_read(agent, real):
            raise ValueError("it is a link to a file that is not the model's to read")
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it must be a file of at most {MAX_BYTES:,} bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise ValueError("it is not UTF-8 text. Save it again as UTF-8") from None


def split(text: str, optional: bool = False) -> Document:
    if optional and not text.lstrip().startswith("---"):
        return Document({}, text.strip())
    found = re.match(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", text, re.S | re.M)
    if not found:
        raise ValueError("it must open with its name and description between two --- lines")
    # Each field is parsed alone, so that one which is not YAML spoils no other.
    _, *parts = re.split(KEY, dedent(found[1]), flags=re.M)
    keys, values = parts[::2], map(parse_value, parts[1::2])
    if twice := [key for key, times in Counter(keys).items() if times > 1 and key in GUARDS]:
        raise ValueError(f"{twice[0]} is there twice. Merge the two")
    return Document(dict(zip(keys, values, strict=True)), found[2].strip())


def parse_value(text: str) -> Any:
    if text.count("[") + text.count("{") > MAX_BRACKETS:  # Deep nesting makes the parser crawl.
        return text.strip()
    with suppress(yaml.YAMLError, TypeError, RecursionError):
        # BaseLoader makes only strings, so a skill named `no` or `2048` keeps its name.
        value = yaml.load(f"key: {text}", yaml.BaseLoader)["key"]
        if not isinstance(value, dict):
            return value
    return text.strip()  # `Use when: tests fail` is not YAML, but it is what the author meant.
