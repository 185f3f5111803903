"""What a demo really prints, less what differs from one machine to the next."""

import io
import re
import tempfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import patch

from common.runtime.demos.play import play_demo
from common.runtime.display.terminal import Terminal
from common.runtime.offline.api import ENDPOINT
from common.runtime.start.config import Config
from course.chapters import ROOT, find_chapter


@cache
def transcript(chapter: str, fault: str | None = None) -> str:
    with (
        patch.object(tempfile, "tempdir", "/tmp"),  # Its length moves where long lines are cut.
        tempfile.TemporaryDirectory() as home,
        redirect_stdout(io.StringIO()) as printed,
    ):
        config = Config(Path(home), "scripted", ENDPOINT)
        code = play_demo(find_chapter(chapter).build, [], fault, Terminal(), config)
    text = printed.getvalue().partition("\nSaved for `")[0]
    if code != 0:
        raise RuntimeError(f"The demo of {chapter} failed:\n{text}")
    if "bubblewrap" in text or "user namespaces" in text:
        raise SystemExit("The transcripts need the sandbox. `mkdocs build` makes the site without.")
    text = re.sub(r"/tmp/oneloop-\w+/", "/tmp/demo/", text)
    text = re.sub(r"/shop-[0-9a-f]+", "/shop-HASH", text)
    text = re.sub(r"review-[0-9a-f]{6}", "review-ID", text)
    text = text.replace(f"{ROOT}/", "COURSE/")
    # Token counts vary with the length of any path that the model is sent.
    return re.sub(r"(?m)\[(\d+ model calls?),.*\]$", r"[\1]", text)
