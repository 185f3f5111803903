"""The local model's speed and memory, beside Ollama's on the same file. It prints Markdown."""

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
from statistics import median
from typing import Any

import httpx2
import psutil

from common.installed import ROOT
from common.runtime.local.engine import Engine
from common.runtime.local.files import LOCAL, find_file, gigabytes
from common.runtime.local.wire import WINDOW
from common.runtime.start.config import find_home
from common.types import SetupError
from course.start.workspace import copy_sample

Row = tuple[str, str, str, bool]  # the measure, its value, the target, and whether that holds
Speeds = tuple[float, float]  # tokens a second, read and written
TEXT = (ROOT / "common/loop.py").read_text(encoding="utf-8") + "\n# In plain words, this code"
ROUNDS, WRITTEN = 3, 64
QUIET: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)


def our_speeds(engine: Engine, prompt: str) -> Speeds:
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
    engine = Engine(file, WINDOW, scratch / "cache")
    with ollama(file, scratch) as http:
        both: list[Callable[[str], Speeds]]
        both = [partial(our_speeds, engine), partial(ollamas_speeds, http)]
        # They take turns, and each round starts differently, so that neither has it cached.
        rounds = [[measure(f"{n}\n{TEXT}") for measure in both] for n in range(ROUNDS)]
    engine.stop()
    for at, what in enumerate(["read", "written"]):
        ours, theirs = (median(found[who][at] for found in rounds) for who in (0, 1))
        value = f"{ours:.1f}, and Ollama {theirs:.1f}"
        yield f"Tokens {what} in a second", value, "≥ Ollama", ours >= theirs


def run_s17(file: Path, home: Path, project: str, prompt: str) -> tuple[float, int, list[int]]:
    """Seconds from the launch to the first reply, the most memory, and each step's tokens read."""
    argv = [sys.executable, str(ROOT / "s17_goal_loop/code.py"), "--model", f"{LOCAL}:{file}"]
    argv += ["--workspace", str(copy_sample(home / project)), "--permission-mode", "plan"]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "ONELOOP_HOME": str(home)}
    began, memory = time.time(), 0
    process = psutil.Popen([*argv, "-p", prompt], env=env, **QUIET)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            memory = max(memory, sum(one.memory_info().rss for one in family))
        time.sleep(0.5)
    saved = next(home.glob(f"projects/{project}-*/conversations/*.jsonl"))
    records = [json.loads(line) for line in saved.read_bytes().splitlines()]
    replied = next(r["at"] for r in records if r.get("message", {}).get("role") == "assistant")
    return replied - began, memory, [r["input_tokens"] for r in records if r["type"] == "usage"]


def starts(file: Path, scratch: Path) -> Iterator[Row]:
    cold, memory, (first, *later) = run_s17(file, scratch, "cold", "Which git branch is this?")
    warm, _, _ = run_s17(file, scratch, "warm", "List the Python files.")
    value = f"{cold:.1f} s cold, {warm:.1f} s warm ({warm / cold:.2f}×)"
    yield "Launch to s17's first reply", value, "≤ 0.2×", warm <= cold / 5
    value = f"{first:,} in the first step, then {', '.join(map(str, later))}"
    yield "Tokens read", value, "only the new ones", bool(later) and max(later) < first / 10
    yield "Memory, agent and model together", gigabytes(memory), "< 4 GB", memory < 4e9


def main() -> int:
    try:
        file = find_file(LOCAL, find_home())
    except SetupError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory(prefix="oneloop-") as scratch:
        rows = [*speeds(file, Path(scratch)), *starts(file, Path(scratch))]
    print("| Measure | Result | Target |\n|---|---|---|")
    for measure, value, target, holds in rows:
        print(f"| {measure} | {value} | {target}{'' if holds else ' (missed)'} |")
    return 0 if all(row[-1] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
