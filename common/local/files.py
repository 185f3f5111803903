"""Where the local model is kept, and whether this machine can run it."""

import sys
from importlib.util import find_spec
from pathlib import Path

from common.installed import ONELOOP, ROOT
from common.types import SetupError

LOCAL = "local"  # as a model's id, alone or as in local:FILE.gguf
NAME = "SmolLM3-3B.gguf"
CARRIED = ROOT / "models" / NAME  # only in a folder that `run.py pack` has made
WORKING_MEMORY = 1_300_000_000  # bytes that a model needs beyond the size of its file
GET_IT = f"Run `{ONELOOP} local` once."
OTHER_WAYS = f"Use `--model you`, or choose a hosted model with `{ONELOOP} setup`."


def is_local(model_id: str) -> bool:
    return model_id.partition(":")[0] == LOCAL


def default_file(home: Path) -> Path:
    return CARRIED if CARRIED.is_file() else home / "models" / NAME


def find_file(model_id: str, home: Path) -> Path:
    """The file that this id means. Raises SetupError if it cannot be run."""
    named = model_id.partition(":")[2]
    file = Path(named).expanduser().resolve() if named else default_file(home)
    if not find_spec("xllamacpp"):
        raise SetupError(f"The local model's runtime is not installed. {GET_IT}")
    if not file.is_file():
        cure = "Check the path after `local:`." if named else GET_IT
        raise SetupError(f"There is no model at {file}. {cure}")
    return file


def check_memory(file_size: int) -> None:
    import psutil

    # What is free now says little, because a system can compress or swap out other programs.
    needed, total = file_size + WORKING_MEMORY, psutil.virtual_memory().total
    if total < needed:
        has = f"{gigabytes(needed)} of memory, and this machine has {gigabytes(total)}"
        raise SetupError(f"The model needs {has}. {OTHER_WAYS}")


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def why_it_stopped(file: Path, log: str) -> str:
    """One line with the cause and the cure, from what the server printed before it ended."""
    if "libgomp" in log:
        install = "`sudo apt install libgomp1`, or `sudo dnf install libgomp`"
        return f"The local model needs the system library libgomp. Install it with {install}."
    if "DLL load failed" in log:
        address = "https://aka.ms/vs/17/release/vc_redist.x64.exe"
        return f"The local model needs Microsoft's Visual C++ runtime. Install it from {address}"
    last = (log.strip().splitlines() or ["no reason was given"])[-1].strip(". ")
    if "ImportError" in log:
        return f"The local model's runtime does not load ({last}). Install it again in {sys.prefix}"
    if "failed to load model" in log and "alloc" not in log:
        again = f"Run `{ONELOOP} local --remove`, and then `{ONELOOP} local`."
        cure = again if file.name == NAME else "Download it again."
        return f"{file} is damaged, or is not a GGUF model that llama.cpp knows. {cure}"
    cure = "It may have run out of memory: close other programs, and try again."
    return f"The local model stopped ({last}). {cure}"
