"""A chapter running against the offline API, with nothing printed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common.runtime.display.terminal import Terminal
from common.start.launch import Build
from course.demos.demo import Demo, staged


@contextmanager
def quiet_demo(build: Build) -> Iterator[Demo]:
    terminal = Terminal()
    terminal.console.quiet = True
    with tempfile.TemporaryDirectory() as home, staged(build, [], terminal, Path(home)) as demo:
        demo.api.pace = 0
        yield demo
