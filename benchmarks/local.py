"""The local model beside two peers on the same file: Ollama for speed, mini-swe-agent for jobs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import httpx2
import psutil

from common.installed import ROOT
from common.local.engine import Llama
from common.local.files import LOCAL, default_file, find_file, gigabytes
from common.local.wire import WINDOW
from common.runtime.config import find_home
from common.start.workspace import copy_sample
from common.types import SetupError
from course.evaluation import bundled

Row = tuple[str, str, str, bool]  # the measure, its value, the target, and whether that holds
Speeds = tuple[float, float]  # tokens a second, read and written
CODE = (ROOT / "common/loop.py").read_text(encoding="utf-8")
PROSE = f"{CODE}\n# In plain words, this code"
REWRITE = f"{CODE}\n# The same file again, with `agent` renamed to `bot`:\n\n{CODE[:40]}"
ROUNDS, WRITTEN = 3, 128
JOBS = bundled.named("unseen")[2::6]
MINI = ROOT / "benchmarks/mini_agent.py"
QUIET: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)


def our_speeds(engine: Llama, prompt: str) -> Speeds:
    tokens = engine.tokens(prompt, special=False)
    *_, last = engine.complete(tokens, n_predict=WRITTEN, temperature=0, cache_prompt=False)
    return last["timings"]["prompt_per_second"], last["timings"]["predicted_per_second"]


def ollamas_speeds(http: httpx2.Client, prompt: str) -> Speeds:
    options = {"num_predict": WRITTEN, "temperature": 0, "num_ctx": WINDOW}
    body = {"model": "same", "prompt": prompt, "raw": True, "stream": False, "options": options}
    done = http.post("/api/generate", json=body).raise_for_status().json()
    read = done["prompt_eval_count"] / done["prompt_eval_duration"]
    return read * 1e9, done["eval_count"] / done["eval_duration"] * 1e9


@contextmanager
def ollama(file: Path, scratch: Path) -> Iterator[httpx2.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch), "OLLAMA_HOST": host}
    env["OLLAMA_NO_CLOUD"] = "1"
    server = subprocess.Popen(["ollama", "serve"], env=env, **QUIET)
    try:
        time.sleep(3)
        (scratch / "Modelfile").write_text(f"FROM {file}\n", encoding="utf-8")
        create = ["ollama", "create", "same"]
        subprocess.run(create, cwd=scratch, env=env, check=True, capture_output=True)
        yield httpx2.Client(base_url=f"http://{host}", timeout=None, trust_env=False)
    finally:
        server.terminate()
        server.wait()


def speeds(file: Path, scratch: Path) -> Iterator[Row]:
    if not shutil.which("ollama"):
        yield "Tokens a second", "not measured, because there is no `ollama`", "", False
        return
    engine = Llama(file, WINDOW, scratch / "cache")
    with ollama(file, scratch) as http:
        both: list[Callable[[str], Speeds]]
        both = [partial(our_speeds, engine), partial(ollamas_speeds, http)]
        # They take turns, and each round starts differently, so that neither has it cached.
        prose, rewrite = (
            [[measure(f"{n}\n{text}") for measure in both] for n in range(at, at + ROUNDS)]
            for at, text in [(0, PROSE), (ROUNDS, REWRITE)]
        )
    engine.stop()
    for what, rounds, at, times in [
        ("read", prose, 0, 1),
        ("of prose written", prose, 1, 1),
        ("of a file rewritten", rewrite, 1, 2),
    ]:
        ours, theirs = (median(found[who][at] for found in rounds) for who in (0, 1))
        value = f"{ours:.1f}, and Ollama {theirs:.1f} ({ours / theirs:.2f}×)"
        yield f"Tokens {what} in a second", value, f"≥ {times}×", ours >= times * theirs


def scratch_env(home: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(home), "ONELOOP_HOME": str(home)}


def launch(chapter: str, home: Path, project: str, prompt: str) -> tuple[float, int]:
    """Seconds from the launch to the first reply, and the most memory."""
    argv = [sys.executable, "-m", "course", "run", chapter, "--model", LOCAL]
    argv += ["--workspace", str(copy_sample(home / project)), "-p", prompt]
    began, memory = time.time(), 0
    process = psutil.Popen(argv, cwd=ROOT, env=scratch_env(home), **QUIET)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            memory = max(memory, sum(one.memory_info().rss for one in family))
        time.sleep(0.5)
    saved = next(home.glob(f"projects/{project}-*/conversations/*.jsonl"))
    records = [json.loads(line) for line in saved.read_bytes().splitlines()]
    replied = next(r["at"] for r in records if r.get("message", {}).get("role") == "assistant")
    return replied - began, memory


def starts(file: Path, home: Path) -> Iterator[Row]:
    cold, _ = launch("s01", home, "cold", "Which git branch is this?")
    shutil.rmtree(home / "models/cache")
    oneloop(home, "local")
    warm, _ = launch("s01", home, "warm", "List the Python files.")
    value = f"{cold:.1f} s cold, {warm:.1f} s after `oneloop local` ({warm / cold:.2f}×)"
    yield "Launch to s01's first reply", value, "≤ 0.2×", warm <= cold / 5
    cold, memory = launch("s17", home, "cold17", "Which git branch is this?")
    warm, _ = launch("s17", home, "warm17", "List the Python files.")
    value = f"{cold:.1f} s cold, {warm:.1f} s the next time ({warm / cold:.2f}×)"
    yield "Launch to s17's first reply", value, "≤ 0.2×", warm <= cold / 5
    yield "Memory, agent and model together", gigabytes(memory), "< 4 GB", memory < 4e9


def oneloop(home: Path, *words: str) -> None:
    argv = [sys.executable, "-m", "course", *words]
    subprocess.run(argv, cwd=ROOT, env=scratch_env(home), check=True, stdout=sys.stderr)


def jobs(file: Path, home: Path) -> Iterator[Row]:
    """Each agent's first job includes reading its prompt, which the model then keeps."""
    results = []
    for agent in "s02", str(MINI):
        flags = ["--model", LOCAL, "--json", str(home / "runs.json"), "--yes"]
        oneloop(home, "eval", *JOBS, "--agent", agent, *flags)
        runs = json.loads((home / "runs.json").read_bytes())["runs"]
        results.append((sum(run["passed"] for run in runs), mean(run["seconds"] for run in runs)))
    (passed, seconds), (their_passed, their_seconds) = results
    holds = passed >= 2 * their_passed or 2 * (len(JOBS) - passed) <= len(JOBS) - their_passed
    value = f"{passed}, and mini-swe-agent {their_passed}"
    yield f"Jobs done by s02, of {len(JOBS)}", value, "2× the passes, or half the failures", holds
    value = (
        f"{seconds:.0f}, and mini-swe-agent {their_seconds:.0f} ({seconds / their_seconds:.2f}×)"
    )
    yield "Seconds for a job", value, "≤ 0.33×", seconds <= their_seconds / 3


def main() -> int:
    try:
        file = find_file(LOCAL, find_home())
    except SetupError as error:
        sys.exit(str(error))
    parts = {part.__name__: part for part in (speeds, starts, jobs)}
    if not set(chosen := sys.argv[1:] or parts) <= set(parts):
        sys.exit(f"Name any of these parts, or none for all: {', '.join(parts)}")
    with tempfile.TemporaryDirectory(prefix="oneloop-") as scratch:
        (link := default_file(Path(scratch))).parent.mkdir()
        link.symlink_to(file)
        rows = [row for name in chosen for row in parts[name](file, Path(scratch))]
    print("| Measure | Result | Target |\n|---|---|---|")
    for measure, value, target, holds in rows:
        print(f"| {measure} | {value} | {target}{'' if holds else ' (missed)'} |")
    return 0 if all(row[-1] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
