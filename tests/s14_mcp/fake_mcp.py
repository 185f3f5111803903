"""An MCP server on the older protocol that starts at once, and can misbehave on request."""

import json
import os
import sys
import time
from pathlib import Path

names = sys.argv[1:] or ["echo"]
Path(f"{os.environ.get('PID_FILE', 'server')}.pid").write_text(str(os.getpid()))
while not os.path.exists(os.environ.get("WAIT_FOR", ".")):
    time.sleep(0.01)


def answer(method, params):
    if method == "initialize":
        about = {"name": "fake", "version": "1"}
        said = {"instructions": os.environ["SAYS"]} if "SAYS" in os.environ else {}
        basics = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
        return basics | {"serverInfo": about} | said
    if method == "tools/list":  # one to a page
        page = int(params.get("cursor", 0))
        schema = {"type": "object", "anyOf": [{"required": []}]}
        schema = json.loads(os.environ.get("SCHEMA", "{}")) or schema
        tool = {"name": names[page], "inputSchema": schema, "annotations": {"readOnlyHint": True}}
        cursor = str(page + 1) if names[page + 1 :] else os.environ.get("LAST_CURSOR")
        return {"tools": [tool]} | ({"nextCursor": cursor} if cursor else {})
    if method == "tools/call":
        args = params["arguments"]
        Path("called").touch()
        if args.get("die"):
            sys.exit("out of cheese")
        if "raw" in args:
            print(args["raw"] * args.get("times", 1), flush=True)
            return {}
        time.sleep(args.get("sleep", 0))
        text = os.environ.get(args["env"], "unset") if "env" in args else params["name"]
        text = json.dumps(args) if "SCHEMA" in os.environ else text
        return args.get("result") or {"content": [{"type": "text", "text": text}]}
    return None


print("a banner that is not JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        if result == {}:
            continue
        body = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | body), flush=True)
