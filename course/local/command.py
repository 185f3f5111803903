"""`oneloop local`: install the runtime, get the model, and try it."""

import importlib
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from common.formats.answers import is_yes
from common.installed import VENV
from common.local.files import (
    LOCAL,
    NAME,
    OTHER_WAYS,
    check_memory,
    default_file,
    gigabytes,
)
from common.ports import Display
from common.runtime.config import Config, find_home
from common.runtime.display.terminal import Terminal
from common.types import SetupError
from course.doctor import Doctor, harmless_copies, patient, use_local_model
from course.launcher import venv
from course.local import download as hub
from s01_agent_loop.code import build as s01

PACKAGES = ("gguf", "huggingface_hub", "psutil", "xllamacpp")
NEXT = f"Now type a prompt of your own: python s01_agent_loop/code.py --model {LOCAL}"


def get_local_model(yes: bool) -> int:
    terminal, home = Terminal(), find_home()
    check_system()
    install_runtime()
    check_processor()
    if not (file := default_file(home)).is_file():
        check_memory(hub.READY_MADE.size)
        home.mkdir(parents=True, exist_ok=True, mode=0o700)  # Conversations are private.
        (folder := file.with_name("download")).mkdir(parents=True, exist_ok=True)
        try:
            fetch_or_build(folder, yes, terminal).replace(file)
        except KeyboardInterrupt:
            terminal.warn(f"\nInterrupted. {hub.GO_ON}")
            return 130
        shutil.rmtree(folder)
    terminal.say(f"The model is in {file}")
    if Doctor(terminal).check_model(config := Config(home, LOCAL, None)):
        return 1
    with terminal.waiting("reading s01's system prompt"):
        read_ahead(config)
    terminal.say(NEXT, "bold")
    return 0


def read_ahead(config: Config) -> None:
    """The model saves what it has read, so the learner's first prompt gets a quick reply."""
    with patient(Display()) as agent:
        use_local_model(agent, config)
        agent.add_tools(*harmless_copies(s01))
        agent.max_steps = 1
        agent.run("Say hello.")


def check_system() -> None:
    """The runtime has no ready-made package for these, and pip would try to compile one."""
    if sysconfig.get_platform() == "win-arm64":
        raise SetupError(f"The local model's runtime is not made for Windows on ARM. {OTHER_WAYS}")
    mac = platform.mac_ver()[0]  # To a Python that was built long ago, any new macOS is 10.16.
    if mac not in ("", "10.16") and tuple(map(int, mac.split("."))) < (13, 3):
        raise SetupError(f"The local model needs macOS 13.3, and this is {mac}. {OTHER_WAYS}")


def check_processor() -> None:
    import numpy  # It comes with the runtime, and knows the processor on every system.

    features = numpy.show_config(mode="dicts")["SIMD Extensions"]
    has_avx2 = {"AVX2", "X86_V3"} & {*features["baseline"], *features.get("found", [])}
    if platform.machine().lower() in ("x86_64", "amd64") and not has_avx2:
        raise SetupError(f"The local model needs a processor with AVX2. {OTHER_WAYS}")


def install_runtime() -> None:
    if all(map(find_spec, PACKAGES)):
        return
    try:
        if Path(sys.prefix).resolve() == VENV.resolve():
            venv.set_up(LOCAL)
        else:
            listed = metadata.requires("oneloop") or []
            needs = [need.partition(";")[0] for need in listed if f"'{LOCAL}'" in need]
            subprocess.run([sys.executable, "-m", "pip", "install", *needs], check=True)
    except venv.Failed as error:
        raise SetupError(str(error)) from None
    except (metadata.PackageNotFoundError, subprocess.CalledProcessError):
        cure = f'In the course\'s folder, run `pip install ".[{LOCAL}]"`, and then this again.'
        raise SetupError(f"The runtime cannot be installed for {sys.executable}. {cure}") from None
    importlib.invalidate_caches()


def fetch_or_build(folder: Path, yes: bool, terminal: Terminal) -> Path:
    size = hub.READY_MADE.size
    check_disk(folder, size)
    about = f"SmolLM3-3B ({gigabytes(size)}, Apache-2.0 licence)"
    get_consent(f"Download {about} from Hugging Face?", yes, terminal)
    try:
        return hub.download(hub.READY_MADE, folder)
    except hub.Refused:
        terminal.warn("The hub refuses the ready-made file, but we can build one here.")

    from course.local.convert import convert

    weights = sum(file.size for file in hub.WEIGHTS)
    check_disk(folder, weights + size)
    about = f"its maker's weights ({gigabytes(weights)}, deleted afterwards)"
    get_consent(f"Download {about}, and build the model from them?", yes, terminal)
    for file in hub.WEIGHTS:
        hub.download(file, folder)
    convert(folder, folder / NAME)
    return folder / NAME


def check_disk(folder: Path, size: int) -> None:
    needed = size - sum(file.stat().st_size for file in folder.iterdir())
    if (free := shutil.disk_usage(folder).free) < needed:
        raise SetupError(
            f"The model needs {gigabytes(needed)} in {folder.parent}, and {gigabytes(free)} is "
            "free. Make room, or set ONELOOP_HOME to a folder on another disk."
        )


def get_consent(question: str, yes: bool, terminal: Terminal) -> None:
    if yes:
        terminal.say(f"{question} Yes, by --yes.")
        return
    try:
        answer = input(f"{question} [y/N] ")
    except EOFError:
        answer = ""
    if not is_yes(answer):
        raise SetupError("The model was not downloaded. To get it, answer y or add --yes.")


def remove_local_model() -> int:
    """Only what we put there is deleted, because the user may keep other models in that folder."""
    terminal, models = Terminal(), find_home() / "models"
    found = (models / NAME).is_file()
    (models / NAME).unlink(missing_ok=True)
    for ours in ("download", "cache"):
        shutil.rmtree(models / ours, ignore_errors=True)
    terminal.say(f"Deleted {models / NAME}" if found else f"There is no model in {models}")
    if (carried := default_file(find_home())).is_file():
        terminal.say(f"The course's folder carries a model of its own, which stays: {carried}")
    return 0
