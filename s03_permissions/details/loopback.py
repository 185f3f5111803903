"""One private network for all of a run's commands, so that one can fetch from another's server."""

import re
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

# It makes the network and keeps it alive, until its stdin is closed or we die.
HOLDER = ["bwrap", "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"]
TRIAL = ["bwrap", "--unshare-all", "--share-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]


class Loopback:
    holder: subprocess.Popen[str] | None = None
    pid = ""

    @cached_property
    def join(self) -> list[str]:
        """What to put before a command. Where this cannot work, each gets a network of its own."""
        if not (nsenter := shutil.which("nsenter")):
            return []
        self.holder = subprocess.Popen(
            [*HOLDER, "sh", "-c", "echo $$; exec cat"],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # out of the reach of Ctrl-C
        )
        assert self.holder.stdout
        self.pid = pid = self.holder.stdout.readline().strip()
        join = [nsenter, f"--target={pid}", "--user", "--net", "--preserve-credentials", "--"]
        works = pid and subprocess.run([*join, *TRIAL], capture_output=True).returncode == 0
        return join if works else []

    def listens_on(self, port: int) -> bool:
        """Whether a command in this network is serving that port."""
        tables = [Path(f"/proc/{self.pid}/net", name) for name in ("tcp", "tcp6") if self.join]
        listed = "".join(table.read_text() for table in tables if table.exists())
        return bool(re.search(rf":{port:04X} \S+ 0A ", listed))  # 0A is the state "listening".

    def close(self) -> None:
        if self.holder:
            self.holder.communicate()
