"""An evaluation: every agent does every task, and each result is saved as soon as it is known."""

import hashlib
import json
import math
import shlex
import tempfile
from argparse import Namespace
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from threading import Event
from typing import Any

from common.installed import ROOT
from common.runtime.display.terminal import Terminal
from common.runtime.formats.known import how_to_price, read_known
from common.runtime.formats.stored import read_json
from common.runtime.local.files import is_local
from common.runtime.saved.files import write_text
from common.runtime.start.config import find_home
from common.text import count
from common.types import SetupError
from course.chapters import all_chapters
from course.evaluation import bundled
from course.evaluation.agents import Candidate, find_candidate
from course.evaluation.processes import Confinement
from course.evaluation.report import progress_line, show_table
from course.evaluation.runs import Run, do_run
from course.evaluation.tasks import Task, find_tasks
from s03_permissions.details.sandbox import why_unavailable

VERSION = 1
MAX_OUTAGES = 3  # runs in a row that the provider spoils, before we stop trying
GO_ON = "Run the same command to go on. The finished runs are kept."


def evaluate(options: Namespace) -> int:
    """Returns 0 if every run was judged, whatever the scores, and 1 if some could not be."""
    for flag, value in ("--seconds", options.seconds), ("--max-cost", options.max_cost):
        if value is not None and not 0 < value < 1e6:
            raise SetupError(f"{flag} must be above 0 and below a million, and not {value:g}.")
    if options.json and options.json.is_dir():
        raise SetupError(f"{options.json} is a folder. Give --json the name of a file.")
    agents = choose_agents(options)
    home, terminal = find_home(), Terminal()
    home.mkdir(parents=True, exist_ok=True, mode=0o700)  # Conversations are private.
    with tempfile.TemporaryDirectory(prefix="oneloop-tasks-", ignore_cleanup_errors=True) as temp:
        tasks = find_tasks(options.tasks, Path(temp).resolve())
        unfinished = home / "evaluations" / f"{fingerprint(tasks, agents, options)}.json"
        runs = load(unfinished)
        done = {(run.number, run.task, run.agent) for run in runs}
        every_run = product(range(1, options.runs + 1), tasks, agents)
        to_do = [(n, t, a) for n, t, a in every_run if (n, t.name, a.name) not in done]
        if runs:
            kept = count(len(runs), "finished run")
            terminal.note(f"Going on after {kept}. To start again, delete {unfinished}")
        no_sandbox = why_unavailable()
        get_consent(agents, len(to_do), no_sandbox, options, terminal)

        hidden = [bundled.FOLDER, *(task.folder for task in tasks)]
        walls = Confinement(not no_sandbox, home, hidden)
        total, stopped, code = len(runs) + len(to_do), "", 1
        try:
            for number, task, agent in to_do:
                if stopped := why_stop(runs, options):
                    break
                with terminal.waiting(f"{task.name}, by {agent.name}"):
                    runs.append(do_run(task, agent, number, walls, what_is_left(runs, options)))
                save([run for run in runs if run.counted], unfinished)
                save(runs, options.json)
                terminal.say(f"[{len(runs)}/{total}] {progress_line(runs[-1])}")
        except KeyboardInterrupt:
            stopped, code = "Interrupted.", 130

    save(runs, options.json)
    show_table(runs, terminal)
    if stopped or any(map(is_outage, runs)):
        terminal.warn(f"{stopped} {GO_ON}".strip())
        return code
    unfinished.unlink(missing_ok=True)
    return 0 if all(run.counted for run in runs) else 1


def choose_agents(options: Namespace) -> list[Candidate]:
    """A chapter's tasks come with two agents: without that chapter's mechanism, and with it."""
    experiment = bundled.read("evidence").get(" ".join(options.tasks))
    if options.agent or not experiment:
        names = dict.fromkeys(options.agent or [all_chapters()[-1].short])
        return [find_candidate(name, options.model) for name in names]
    ours = f"--with {shlex.quote(ROOT.as_posix())}/"  # The user may be in any folder.
    return [
        replace(find_candidate(name.replace("--with ", ours), options.model), name=name)
        for name in experiment["agents"]
    ]


def get_consent(
    agents: list[Candidate], runs: int, no_sandbox: str, options: Namespace, terminal: Terminal
) -> None:
    known, models = read_known(find_home()), dict.fromkeys(agent.model_id for agent in agents)
    terminal.say(f"{count(runs, 'run')} to make, live, on {' and '.join(models)}.", "bold")
    hosted = [model for model in models if not is_local(model)]
    unpriced = [model for model in hosted if not known.price(model)]
    if options.max_cost and unpriced:
        raise SetupError(f"A budget in dollars cannot hold. {how_to_price(unpriced[0])}")
    if (options.max_cost or options.max_tokens) and any(agent.is_file for agent in agents):
        cure = "Drop the budget, and cap the runs with fewer tasks or with --seconds."
        raise SetupError(f"A Python file does not report what it uses, so no budget holds. {cure}")
    may_cost = hosted and not (options.max_cost or options.max_tokens)
    if may_cost:
        terminal.warn("Your provider may charge for each run. --max-cost DOLLARS sets a budget.")
    if no_sandbox:
        terminal.warn(f"There is no sandbox here: {no_sandbox}")
        terminal.warn(
            "The model's commands and the checks would run unasked, with all your rights."
        )
    if not options.yes and (no_sandbox or (may_cost and terminal.attended)):
        answer = terminal.ask(lambda: None, "Go on? [y/N] ", Event()) or ""
        if answer.strip().lower() not in ("y", "yes"):
            raise SetupError("Nothing was run. To go on, answer y or add --yes.")


def what_is_left(runs: list[Run], options: Namespace) -> dict[str, Any]:
    """The limits for the next run. A budget of None is no budget."""
    cost, tokens = sum(run.cost or 0 for run in runs), sum(run.tokens or 0 for run in runs)
    return {
        "seconds": options.seconds,
        "max_cost": options.max_cost and options.max_cost - cost,
        "max_tokens": options.max_tokens and options.max_tokens - tokens,
    }


def why_stop(runs: list[Run], options: Namespace) -> str:
    if (
        min(math.inf if left is None else left for left in what_is_left(runs, options).values())
        <= 0
    ):
        return "The budget is used up, so raise it first."
    if sum(map(is_outage, runs[-MAX_OUTAGES:])) == MAX_OUTAGES:
        return f"The model gave no reply in {MAX_OUTAGES} runs in a row."
    return ""


def is_outage(run: Run) -> bool:
    return not run.counted and not run.problem.startswith("broken task")


def fingerprint(tasks: list[Task], agents: list[Candidate], options: Namespace) -> str:
    """Runs are only taken up again if their tasks, agents and limits are still the same."""
    digest = hashlib.sha256(f"{options.runs} {options.seconds}".encode())
    files = [file for agent in agents for file in agent.files]
    for task in tasks:
        digest.update(task.name.encode(errors="replace"))
        paths = sorted(task.folder.rglob("*"))
        files += [p for p in paths if not {".git", "__pycache__"} & set(p.parts) and p.is_file()]
    for agent in agents:
        digest.update(f"{agent.name} {agent.model_id}".encode(errors="replace"))
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def save(runs: list[Run], file: Path | None) -> None:
    if file:
        results = {"version": VERSION, "runs": [asdict(run) for run in runs]}
        write_text(file, json.dumps(results, indent=1) + "\n")


def load(file: Path) -> list[Run]:
    try:
        return [Run(**run) for run in read_json(file).get("runs", [])]
    except TypeError:
        raise SetupError(
            f"{file} is damaged. Delete it, and the evaluation starts again."
        ) from None
