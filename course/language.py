"""The language of the exercises' tasks and hints."""

import os
import re
import tomllib
from typing import Any

from common.runtime.start.config import env_files, find_home, read_env
from common.types import SetupError
from course.chapters import Chapter, source

VARIABLE, LANGUAGES = "ONELOOP_LANG", ("en", "vi")


def chosen_language() -> str:
    sources = [os.environ, *map(read_env, env_files(find_home()))]
    value = next((found[VARIABLE] for found in sources if found.get(VARIABLE, "").strip()), "en")
    language = re.split("[-_.]", value.strip().strip("\"'").lower())[0]  # cmd keeps the quotes.
    if language not in LANGUAGES:
        raise SetupError(f"{VARIABLE} is {value!r}. Set it to {' or '.join(LANGUAGES)}.")
    return language


def translation(chapter: Chapter, verb: str, language: str) -> dict[str, Any]:
    """What stands in for the English of one exercise. For English, that is nothing."""
    if language == "en":
        return {}
    return dict(tomllib.loads(source(chapter.folder / f"exercise/{language}.toml"))[verb])
