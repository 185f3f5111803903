"""Reading a command's output in a fixed amount of memory, however much the command prints."""

from threading import Thread
from typing import IO

from common.text import last_frames


class HeadAndTail:
    """Reads a pipe to its end on a thread, and keeps only the first and last `keep` bytes."""

    def __init__(self, pipe: IO[bytes] | None, keep: int) -> None:
        self.keep, self.head, self.tail, self.dropped = keep, bytearray(), bytearray(), 0
        self.reader = Thread(target=self._read, args=(pipe,), daemon=True)
        self.reader.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65536):
                self.tail += chunk
                if b"\r" in chunk:
                    self.tail = bytearray(last_frames(self.tail))
                pushed_out, room = self.tail[: -self.keep], self.keep - len(self.head)
                self.head += pushed_out[:room]
                self.dropped += len(pushed_out[room:])
                del self.tail[: -self.keep]

    def text(self) -> str:
        self.reader.join(timeout=0.5)  # A process that left the group may hold the pipe open.
        gap = f"\n[... {self.dropped:,} bytes left out ...]\n".encode() if self.dropped else b""
        return last_frames(self.head + gap + self.tail).decode(errors="replace").removesuffix("\n")
