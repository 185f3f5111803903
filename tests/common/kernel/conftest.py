"""The kernel is tested twice: with nothing attached, and with every mechanism attached."""

import os
import sys
from pathlib import Path

import pytest

from oneloop.chapters import find_chapter
from tests.helpers import CHAPTERS, write, write_settings


@pytest.fixture(params=[CHAPTERS[0], CHAPTERS[-1]])
def chapter(request, home, tmp_path, monkeypatch):
    write_settings(Path.home(), permissions={"defaultMode": "bypassPermissions"})
    # These tests watch process ids, which a sandbox would renumber.
    write(tmp_path / "bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return find_chapter(request.param)


@pytest.fixture
def build(chapter):
    return chapter.build


@pytest.fixture
def program(chapter):
    return [sys.executable, str(chapter.folder / "code.py")]
