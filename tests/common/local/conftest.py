import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from common.local import engine, files
from common.local.replies import as_action, as_json
from common.local.shapes import Shape, Shapes
from s02_tool_use.code import build as s02
from tests.helpers import need, write
from tests.machine import HAS_SOCKETS

SHAPES = Shapes(Shape("bash", ["command"]), write=Shape("write_file", ["path", "content"]))


def json_call(name, **arguments):
    return as_json({"name": name, "input": arguments})


def action(name, **arguments):
    return as_action({"name": name, "input": arguments}, SHAPES)


class FakeModel:
    """The replies that fake_llama.py has yet to give, and the requests that it has had."""

    def __init__(self, file):
        self.file = file

    def script(self, *replies):
        if not self.file.exists():
            write(self.file, "[]")
        write(self.file.with_suffix(".replies"), json.dumps(replies))

    @property
    def requests(self):
        """Less those that ask what kind of message the user has sent."""
        logged = map(json.loads, self.file.with_suffix(".log").read_text().splitlines())
        return [request for request in logged if '"Kind: "' not in request.get("grammar", "")]


@pytest.fixture
def memory(monkeypatch):
    memory = SimpleNamespace(total=10**10)
    monkeypatch.setitem(sys.modules, "psutil", SimpleNamespace(virtual_memory=lambda: memory))
    return memory


@pytest.fixture
def llama(monkeypatch, home, memory):
    need(HAS_SOCKETS, "sockets")
    script = Path(__file__).with_name("fake_llama.py")
    monkeypatch.setattr(engine, "SERVER", [sys.executable, str(script)])
    monkeypatch.setattr(files, "find_spec", lambda name: True)
    monkeypatch.setattr(files, "CARRIED", home / "carried.gguf")
    return FakeModel(home / "models" / files.NAME)


@pytest.fixture
def build():
    return s02


@pytest.fixture
def local(start, llama):
    def local(*replies, flags=("--model", "local"), **options):
        llama.script(*replies)
        return start(*flags, **options)

    return local
