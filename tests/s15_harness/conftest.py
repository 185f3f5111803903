import pytest

from common.start.prompts import respond
from s15_harness.code import build as s15
from tests.helpers import FREE


@pytest.fixture
def build():
    return s15


@pytest.fixture
def agent(start):
    return start(*FREE)


@pytest.fixture
def typed(capsys):
    def typed(agent, line):
        capsys.readouterr()
        respond(agent, line)
        return capsys.readouterr().out

    return typed
