"""The adapter for the system that we are on."""

import sys

from common.ports import System
from common.runtime.system.posix import MacOS, Posix
from common.runtime.system.windows import Windows


def system_for(platform: str) -> System:
    return {"win32": Windows, "darwin": MacOS, "emscripten": System}.get(platform, Posix)()


SYSTEM = system_for(sys.platform)
