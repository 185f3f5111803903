"""`oneloop bare`: run a chapter's bare.py, or a learner's, and serve it a model if it needs one."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from threading import Event

from common.agent import Agent
from common.local.files import is_local
from common.ports import Display
from common.runtime.config import KEY, MODEL, URL, Config, load_config
from common.runtime.display.terminal import Terminal
from common.runtime.system.commands import SYSTEM, without_keys
from common.runtime.wires.person import YOU
from common.runtime.wires.providers import WORKSPACE
from common.start.workspace import choose_workspace, lend_python
from common.types import Block, SetupError
from course.api import DIRECT, LiveAPI, keyless_model, serving, who_answers
from oneloop.chapters import find_chapter


def run_bare(name: str, words: list[str], model: str | None, workspace: Path | None) -> int:
    file = Path(name).expanduser().resolve() if name.endswith(".py") else find_chapter(name).bare
    if not file.is_file():
        raise SetupError(f"There is no file {file}. Check the path, or name a chapter.")
    config, terminal = load_config(), Terminal(progress_only=True)
    model, folder = model or usual_model(config), choose_workspace(workspace, config.home)
    with ExitStack() as stack:
        stack.callback(terminal.close)
        if model == YOU or is_local(model):
            api, variables = stack.enter_context(serving(model, terminal))
            terminal.say(who_answers(api), "bold")
            if model == YOU:  # Otherwise Ctrl-C at `model>` reaches the script as an API error.
                api.on_quit = lambda: stop(api, process, "The agent is stopped.")
            else:
                api.allows = lambda calls: confirm(terminal, calls, partial(stop, api, process))
        else:
            variables = hosted(config)
            terminal.warn(f"{model} answers, live. Its commands run with all your rights.")
        terminal.note(f"The agent works in {folder}")
        env = environment(config.home) | variables | {MODEL: model}
        process = subprocess.Popen([sys.executable, file, *words], cwd=folder, env=env)
        while process.returncode is None:
            with suppress(KeyboardInterrupt):  # The script gets Ctrl-C too, and may tidy up first.
                process.wait()
    return process.returncode if process.returncode >= 0 else 130


def usual_model(config: Config) -> str:
    is_ready = config.endpoint and config.provider.speaks_messages
    needs_no_key = config.model_id == YOU or is_local(config.model_id)
    return config.model_id if is_ready or needs_no_key else keyless_model()


def hosted(config: Config) -> dict[str, str]:
    if not (endpoint := config.endpoint) or not config.provider.speaks_messages:
        cure = f"Set {KEY} in .env, or use --model local or --model {YOU}."
        raise SetupError(f"A bare.py can reach a hosted model only on the Messages API. {cure}")
    found = {URL: endpoint.url, KEY: endpoint.key or "none"}
    return found | ({WORKSPACE: endpoint.workspace} if endpoint.workspace else {})


def environment(home: Path) -> dict[str, str]:
    """The script finds `bash` and `python3` on its PATH, even on Windows."""
    lend_python(holder := Agent(), home / "bin")
    path = holder.env["PATH"]
    with suppress(FileNotFoundError):
        if os.name == "nt":  # Otherwise it may find WSL's bash.
            path = os.path.dirname(SYSTEM.find_bash()) + os.pathsep + path
    return without_keys() | DIRECT | {"PATH": path, "PYTHONUTF8": "1"}


def confirm(terminal: Terminal, calls: list[Block], stop: Callable[[str], None]) -> bool:
    """A small model can destroy files, so the user reads each call before the script gets it."""
    shown = "\n".join(f"{c['name']}: {json.dumps(c['input'], ensure_ascii=False)}" for c in calls)
    show = partial(terminal.say, shown, "yellow")
    answer = terminal.ask(show, "Enter to allow this, or n to stop the agent: ", Event())
    if answer is not None and answer.strip().lower() in ("", "y", "yes"):
        return True
    nobody = "" if terminal.attended else " The local model's calls need a terminal, to ask you."
    stop(f"The agent is stopped, and that call was not run.{nobody}")
    return False


def stop(api: LiveAPI, script: subprocess.Popen[bytes], message: str) -> None:
    api.display.warn(message)
    api.display = Display()  # The API's refusal of the last request would only confuse.
    script.kill()
