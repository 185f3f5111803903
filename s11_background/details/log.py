"""A job's output, in a file that cannot fill the disk. When it is full, the older half goes."""

import codecs
from collections.abc import Iterable
from concurrent.futures import Future, wait
from threading import Lock
from typing import IO

from common.agent import Agent
from common.runtime.system.commands import Process
from common.text import last_frames
from common.threads import in_thread

MAX_BYTES = 10_000_000
TAIL = 1_000  # bytes in the notice that says that a job has ended


def next_job_id(agent: Agent, taken: Iterable[int]) -> int:
    """Numbers go on after a restart, so that an old result in the history names no new job."""
    id: int = max([agent.conversation.recall("last_job", int, 0), *taken]) + 1
    agent.state.update(last_job=id, has_jobs=True)
    return id


class Log:
    def __init__(self, agent: Agent, id: int) -> None:
        self.path = agent.folders.store / "jobs" / f"{agent.conversation.id}-{id}.log"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"")
        self._copiers: list[Future[None]] = []
        # Positions in all that the job has printed: where the file starts and ends, and the reader.
        self._start = self._end = self._read = 0
        self._problem = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")  # A piece may split an é.
        self._lock = Lock()

    def record(self, process: Process) -> None:
        self._copiers = [in_thread(self._copy, pipe) for pipe in (process.stdout, process.stderr)]

    def _copy(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65536):  # Always read on: a full pipe would freeze the job.
                try:
                    self._append(chunk)
                except OSError as error:
                    self._problem = f"\n[Some output could not be saved: {error}]"

    def _append(self, chunk: bytes) -> None:
        with self._lock:
            if self._end - self._start + len(chunk) > MAX_BYTES:
                kept = self._bytes(self._end - MAX_BYTES // 2)
                self.path.write_bytes(kept)
                self._start = self._end - len(kept)
            with self.path.open("ab") as file:
                file.write(chunk)
            self._end += len(chunk)

    def _bytes(self, position: int, size: int = -1) -> bytes:
        if not self.path.exists():  # The user may delete a log.
            return b""
        with self.path.open("rb") as file:
            file.seek(max(position - self._start, 0))
            return file.read(size)

    def read_on(self, size: int) -> str:
        with self._lock:
            lost = max(self._start - self._read, 0)
            data = self._bytes(self._read, size)
            self._read += lost + len(data)
            before = f"[{lost:,} earlier bytes are no longer kept.]\n" if lost else ""
            left = self._end - self._read
            after = f"\n[{left:,} more bytes. Call job_output again.]" if left else ""
            return before + self._decoder.decode(last_frames(data)) + after + self._problem

    def tail(self) -> str:
        """The end of the output, for a process that has ended."""
        wait(self._copiers, timeout=1)  # A process that left the group may hold a pipe open.
        with self._lock:
            end = last_frames(self._bytes(self._end - TAIL))
            return end.decode(errors="replace").rstrip() + self._problem
