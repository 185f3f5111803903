"""Finding the Python that has the course's packages. This file runs without them, even on 3.6."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = Path("Scripts/python.exe" if os.name == "nt" else "bin/python")  # within a venv
# DBOS and psycopg are left out, because one platform has to do without them. So are lab 5's.
PACKAGES = """acp annotated_types anthropic anyio cronsim dotenv filetype genai_prices httpx2
    jsonschema markdown_it mcp openai pathspec prompt_toolkit pydantic regex rich tree_sitter
    tree_sitter_bash typing_extensions tzlocal webencodings yaml"""
# What our messages tell the user to type. With no venv active, `oneloop` would not be found.
ONELOOP = os.environ.get("ONELOOP_COMMAND", "oneloop")


def find_packages() -> None:
    """Return if this Python has them. If not, run this same program in the course's .venv."""
    if sys.version_info >= (3, 11) and all(map(find_spec, PACKAGES.split())):
        return
    usable = (VENV / PYTHON).exists() and (VENV / "pyvenv.cfg").exists()
    if usable and Path(sys.prefix).resolve() != VENV.resolve():
        sys.exit(hand_over(sys.argv))
    sys.exit(f"One Loop is not set up yet. Run this once: {run_py()}")


def run_py() -> str:
    here = Path.cwd().resolve() == ROOT
    return "python run.py" if here else f'python "{ROOT.as_posix()}/run.py"'


def hand_over(args: "list[str]") -> int:
    """Let the .venv's Python take our place, with the terminal and its Ctrl-C."""
    os.environ["ONELOOP_COMMAND"] = run_py()
    argv = [str(VENV / PYTHON), *args]
    if os.name != "nt":
        os.execv(argv[0], argv)
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec, so wait quietly.
    return subprocess.call(argv)
