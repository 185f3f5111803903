"""Peak resident memory of s01 while a command prints 1 GB. Linux only."""

import resource
import tempfile
from pathlib import Path

from common.runtime.demo import staged
from common.runtime.offline.script import call
from common.runtime.terminal import Terminal
from s01_agent_loop.code import build

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, staged(build, [], Terminal(), Path(home)) as demo:
        demo.start()
        flood = call("bash", command="yes | head -c 1000000000")
        outcome = demo.turn("Print 1 GB.", flood, lambda seen: seen.result.split()[0])
        demo.check("the command ran to its end", outcome.answer == "exit=0")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"Peak resident memory: {peak * 1024 / 1e6:.0f} MB")
