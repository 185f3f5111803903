"""A PreToolUse hook for Edit|Write: refuse to change a file whose first line says DO NOT EDIT."""

import json
import sys
from pathlib import Path

file = Path(json.load(sys.stdin)["tool_input"]["file_path"])
if file.is_file() and b"DO NOT EDIT" in file.read_bytes().partition(b"\n")[0]:
    print(f"{file.name} is generated. Change its source instead.", file=sys.stderr)
    sys.exit(2)  # 2 blocks, and stderr is the reason. Any other failure lets the call through.
