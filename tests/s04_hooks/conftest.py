import pytest

from s04_hooks.code import build as s04
from tests.helpers import write_settings


@pytest.fixture
def build():
    return s04


@pytest.fixture
def hooked(start, workspace):
    def hooked(*flags, permissions=None, **hooks):
        write_settings(workspace, hooks=hooks, permissions=permissions or {})
        return start("--trust", "--permission-mode", "acceptEdits", *flags)

    return hooked
