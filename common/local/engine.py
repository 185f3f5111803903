"""Starting llama.cpp's server, and having it continue a list of tokens."""

import hashlib
import json
import secrets
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Generator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import httpx2

from common.local.files import check_memory, why_it_stopped
from common.runtime.system.commands import without_keys
from common.runtime.system.current import SYSTEM
from common.types import SetupError

SERVER = [sys.executable, "-P", str(Path(__file__).with_name("server.py"))]
MAX_CACHE = 1_000_000_000  # bytes of saved prompts on disk


class Llama:
    def __init__(self, file: Path, window: int, cache: Path) -> None:
        check_memory(file.stat().st_size)
        cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.file, self.cache = file, cache
        self.held: Path | None = None  # the cache file for the prompt that the server holds now
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        # A variable such as LLAMA_ARG_HOST must not make the server listen anywhere else.
        env = {k: v for k, v in without_keys().items() if not k.startswith("LLAMA_")}
        env.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # Large pages are faster.
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(SERVER, stderr=self.log, env=env, **pipes, **SYSTEM.apart)
        self.stop = weakref.finalize(self, end, self.process)
        assert self.process.stdin and self.process.stdout

        key = secrets.token_urlsafe()
        settings = {"model": str(file), "window": window, "key": key, "cache": str(cache)}
        self.process.stdin.write(json.dumps(settings).encode() + b"\n")
        self.process.stdin.flush()
        address = self.process.stdout.readline().decode().strip()
        if not address.startswith("http://127.0.0.1:"):
            raise SetupError(self.why_it_stopped())
        # The server may close an idle connection just as we use it again, so we keep none.
        headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
        # With trust_env, a proxy from the environment would see the conversation and the key.
        self.http = httpx2.Client(base_url=address, headers=headers, timeout=None, trust_env=False)
        self.tokens = lru_cache(4096)(self._tokens)
        self.window: int = self.http.get("/props").json()["default_generation_settings"]["n_ctx"]

    def why_it_stopped(self) -> str:
        self.stop()
        self.log.seek(0)
        return why_it_stopped(self.file, self.log.read().decode(errors="replace"))

    def post(self, path: str, **body: Any) -> Any:
        return self.http.post(path, json=body).raise_for_status().json()

    def _tokens(self, text: str, special: bool, first: bool = False) -> list[int]:
        found = self.post("/tokenize", content=text, parse_special=special, add_special=first)
        return list(found["tokens"])

    def complete(self, prompt: list[int], **options: Any) -> Generator[dict[str, Any]]:
        """Yields reports of progress, and then the reply's pieces with the counts of tokens."""
        body = {"prompt": prompt, "stream": True, **options}
        body |= {"return_progress": True, "timings_per_token": True}
        with self.http.stream("POST", "/completion", json=body) as response:
            if response.is_error:
                response.read()
                response.raise_for_status()
            for event in httpx2.EventSource(response):
                yield json.loads(event.data)

    # The server remembers its last prompt, and reads only the tokens by which the next one differs.
    # That memory can be saved as a file, which loads far faster than the prompt can be read again.

    def switch_to(self, opening: str) -> None:
        """Make the server remember the last prompt that had this opening, if we have it saved."""
        about = self.file.stat()
        identity = f"{self.file} {about.st_size} {about.st_mtime_ns} {opening}"
        wanted = self.cache / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.bin"
        if wanted != self.held:
            self.save()  # A subagent or a side call must not cost the parent its place.
            self.held = wanted
            if wanted.exists():
                try:
                    self.post("/slots/0?action=restore", filename=wanted.name)
                    wanted.touch()
                except httpx2.HTTPStatusError:  # The file is damaged, or from another version.
                    wanted.unlink(missing_ok=True)

    def save(self) -> None:
        if self.held is None:
            return
        draft = self.cache / f"{secrets.token_hex(8)}.tmp"  # Another program may read `held` now.
        with suppress(httpx2.HTTPStatusError, OSError):  # With a full disk, we only lose speed.
            self.post("/slots/0?action=save", filename=draft.name)
            if draft.stat().st_size <= MAX_CACHE:  # A larger one would push out all the others.
                draft.replace(self.held)
            draft.unlink(missing_ok=True)
            total = 0
            for file in sorted(self.cache.iterdir(), key=lambda file: -file.stat().st_mtime):
                if (total := total + file.stat().st_size) > MAX_CACHE:
                    file.unlink()
        draft.unlink(missing_ok=True)


def end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()
