import json
import sys
from base64 import b64encode
from pathlib import Path

from common.text import text_of
from tests.helpers import (
    PNG,
    ROOT,
    write,
)

ECHO = "mcp__a__echo"


IMAGE = {"type": "image", "mimeType": "image/png", "data": b64encode(PNG).decode()}


def fake(*tools, **env):
    return {
        "command": sys.executable,
        "args": [str(ROOT / "tests/s14_mcp/fake_mcp.py"), *tools],
        "env": env,
    }


def configure(**servers):
    write(Path(".mcp.json"), json.dumps({"mcpServers": servers}))


def texts(results):
    return [text_of(result["content"]) for result in results]
