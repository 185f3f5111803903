import pytest

from s14_mcp.code import build as s14
from tests.helpers import (
    FREE,
)
from tests.s14_mcp.helpers import configure


@pytest.fixture
def build():
    return s14


@pytest.fixture
def connect(start):
    def connect(**servers):
        configure(**servers)
        return start("--trust", *FREE)

    return connect
