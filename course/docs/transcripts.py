"""What a demo really prints, less what differs from one machine to the next."""

import io
import re
import tempfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

from common.runtime.config import Config
from common.runtime.demo import play_demo
from common.runtime.offline.api import ENDPOINT
from common.runtime.terminal import Terminal
from course.chapters import find_chapter


@cache
def transcript(chapter: str, fault: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as home, redirect_stdout(io.StringIO()) as printed:
        config = Config(Path(home), "scripted", ENDPOINT)
        code = play_demo(find_chapter(chapter).build, [], fault, Terminal(), config)
    text = printed.getvalue().partition("\nSaved for `oneloop trace")[0]
    if code != 0:
        raise RuntimeError(f"The demo of {chapter} failed:\n{text}")
    if "bubblewrap" in text or "user namespaces" in text:
        raise SystemExit("The transcripts need the sandbox. `mkdocs build` makes the site without.")
    text = re.sub(r"\S*/oneloop-\w+/", "/tmp/demo/", text)
    # The system prompt holds the workspace's path, so token counts vary with its length.
    return re.sub(r"(?m)^\[(\d+ model calls?),.*\]$", r"[\1]", text)
