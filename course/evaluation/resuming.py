"""The runs of an evaluation that was stopped. No result may outlive the code that it measured."""

import hashlib
import json
import secrets
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from threading import Event

from common.agent import Agent
from common.formats.answers import is_yes
from common.formats.stored import read_json
from common.installed import ROOT
from common.ports import Display
from common.runtime.saved.files import write_text
from common.services.changes import TooManyFiles, snapshot
from common.text import count
from common.types import SetupError
from course.evaluation.agents import Candidate
from course.evaluation.runs import Run
from course.evaluation.tasks import Task
from course.exercises.mine import Mine

VERSION = 1
OUR_CODE = "common/**/*.py", "course/**/*.py", "labs/*.py", "s[0-9][0-9]_*/**/*.py"
SOURCES = (".py", ".md", ".txt", ".json", ".toml", ".yaml", ".yml", ".j2", ".sh")


def fingerprint(tasks: list[Task], agents: list[Candidate], options: Namespace) -> str:
    digest = hashlib.sha256(f"{options.runs} {options.seconds}".encode())
    for task in tasks:
        digest.update(task.name.encode(errors="replace"))
        for path in sorted(task.folder.rglob("*")):
            if not {".git", "__pycache__"} & set(path.parts) and path.is_file():
                digest.update(path.read_bytes())
    files = [path for pattern in OUR_CODE for path in ROOT.glob(pattern)]
    for agent in agents:
        url = agent.config.endpoint and agent.config.endpoint.url
        digest.update(f"{agent.name} {agent.model_id} {url}".encode(errors="replace"))
        mine = Mine.found().ideas.values() if "--mine" in agent.words else ()
        for file in *agent.files, *mine:
            files += [file, *beside(file.resolve(), agent.config.home, options.json)]
    for file in sorted(set(filter(Path.exists, files))):
        digest.update(bytes(file) + f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def beside(file: Path, home: Path, results: Path | None) -> list[Path]:
    """An agent's file may import or read any of its neighbours."""
    owner = Agent()
    owner.folders.home, owner.folders.user_home = home, Path.home()
    try:
        paths = (file.parent / name for name in snapshot(owner, file.parent))
    except TooManyFiles:
        return []  # Then only the question can tell.
    return [p for p in paths if p.suffix in SOURCES and p != (results and results.resolve())]


def runs_to_keep(file: Path, yes: bool, display: Display) -> list[Run]:
    """No fingerprint can know all that an agent depends on, so whoever is there is asked too."""
    if not (runs := load(file)):
        return []
    kept = count(len(runs), "finished run")
    if display.attended and not yes:
        question = f"Keep the {kept} from last time? Say no if you have changed anything. [y/N] "
        if not is_yes(display.ask(lambda: None, question, Event())):
            file.replace(file.with_suffix(f".old-{secrets.token_hex(2)}.json"))
            return []
    display.note(f"Going on after {kept}. To start again, delete {file}")
    return runs


def save(runs: list[Run], file: Path | None) -> None:
    if file:
        results = {"version": VERSION, "runs": [asdict(run) for run in runs]}
        write_text(file, json.dumps(results, indent=1) + "\n")


def load(file: Path) -> list[Run]:
    try:
        return [Run(**run) for run in read_json(file).get("runs", [])]
    except TypeError:
        cure = "Delete it, and the evaluation starts again."
        raise SetupError(f"{file} is damaged. {cure}") from None
