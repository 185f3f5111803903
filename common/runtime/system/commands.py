"""Starting a program with pipes for its output, and without our API keys."""

import errno
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import IO

from common.ports import Process as Process
from common.runtime.system.current import SYSTEM as SYSTEM

SECRET = re.compile("(ANTHROPIC|OPENAI)_.*|.*API_KEY|LM_API_TOKEN|ONELOOP_.*_URL")
MAX_COMMAND = 131_072  # characters, which is all that Linux takes in one argument
TOO_LONG = "the command is too long. Put its text in a file with write_file, and use that file."


def spawn(
    argv: list[str], folder: Path, stdin: IO[bytes] | None = None, **variables: str
) -> Process:
    try:
        return SYSTEM.start(
            argv,
            cwd=folder,
            env=without_keys() | variables,
            stdin=stdin or subprocess.DEVNULL,  # A command that waits for input ends at once.
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
    except OSError as error:
        if error.errno != errno.E2BIG:
            raise
        raise ValueError(TOO_LONG) from None


def without_keys() -> dict[str, str]:
    """Our environment, less the credentials: whatever a command prints goes to the model."""
    return {name: value for name, value in os.environ.items() if not SECRET.fullmatch(name)}


def lacking(program: str) -> str:
    """That bash or git is missing, and how to get it. Empty if it is there."""
    if program != "bash":
        found = shutil.which(program)
        return "" if found else f"{program} is not on the PATH. {SYSTEM.how_to_get(program)}"
    try:
        SYSTEM.find_bash()
    except FileNotFoundError as error:
        return str(error)
    return ""
