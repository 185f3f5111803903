"""The exercises' tasks and hints in another language."""

import tomllib
from typing import Any

from oneloop.chapters import Chapter, source


def translation(chapter: Chapter, verb: str, language: str) -> dict[str, Any]:
    """What stands in for the English of one exercise. For English, that is nothing."""
    if language == "en":
        return {}
    return dict(tomllib.loads(source(chapter.folder / f"exercise/{language}.toml"))[verb])
