import tempfile
from pathlib import Path

import pytest

from common.start.workspace import copy_sample
from common.tools import check
from s03_permissions import sandbox
from s03_permissions.code import build as s03
from s03_permissions.details.policy import policy_for
from s03_permissions.idea import decide, needs_of
from tests.helpers import bash, need, write_settings
from tests.machine import WINDOWS
from tests.s03_permissions.helpers import FREE, mcp__notes__add, other_shell


@pytest.fixture
def build():
    return s03


@pytest.fixture
def judge(start, workspace, tmp_path):
    (workspace / ".git").mkdir()
    (workspace / "door").symlink_to(tmp_path / "user")
    (workspace / "alias").symlink_to(".env")

    def judge(block, mode="default", **permissions):
        write_settings(workspace, permissions=permissions)
        agent = start("--trust", "--sandbox", "off", "--permission-mode", mode)
        agent.add_tools(mcp__notes__add, other_shell)
        block = bash(block) if isinstance(block, str) else block
        call = check(agent, {"id": "1"} | block)
        return decide(needs_of(agent, call), policy_for(agent, call)).verdict

    return judge


@pytest.fixture
def tmp_path():
    """Outside /tmp, which the sandbox hides whole, so that each guard is tested by itself."""
    with tempfile.TemporaryDirectory(
        dir=None if WINDOWS else "/var/tmp", ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder).resolve()


@pytest.fixture
def shell(start, use, workspace):
    need(not sandbox.why_unavailable(), "bubblewrap")
    workspace.rmdir()
    copy_sample(workspace)

    def shell(*commands):
        agent = start(*FREE, "--workspace", str(workspace))
        agent.display.stand_in = lambda: "yes"
        return [result["content"] for result in use(agent, *map(bash, commands))]

    return shell
