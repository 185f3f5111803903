"""mini-swe-agent as an agent for `oneloop eval`, with its own prompts for a model without tools.

`run.py bench-local` installs it. It calls the same model file through `oneloop api`, and gets no
aid, because it sends no tools. It has no answer, so its last words and output stand for one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

MINI = Path(__file__).parents[1] / ".venv/mini/bin/mini"
MAX_STEPS = 6


def main() -> None:
    home = Path(os.environ["ONELOOP_HOME"])
    record = home / "mini.json"
    settings = {"MSWEA_GLOBAL_CONFIG_DIR": str(home), "MSWEA_CONFIGURED": "1"}
    settings |= {"MSWEA_COST_TRACKING": "ignore_errors", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    settings["ANTHROPIC_API_BASE"] = os.environ["ANTHROPIC_BASE_URL"]
    argv = [str(MINI), "--model", "anthropic/local", "--model-class", "litellm_textbased"]
    argv += ["-c", "mini_textbased.yaml", "-c", f"agent.step_limit={MAX_STEPS}"]
    argv += ["--yolo", "--exit-immediately", "--cost-limit", "0", "--output", str(record)]
    argv += ["--task", sys.argv[-1]]
    subprocess.run(argv, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    messages = json.loads(record.read_bytes())["messages"][2:]
    print(*(message["content"] for message in messages[-3:]), sep="\n")


if __name__ == "__main__":
    main()
