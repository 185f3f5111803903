import json
import shlex


def command(text, matcher="", **fields):
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": text, **fields}]}]


def says(**fields):
    return f"echo {shlex.quote(json.dumps(fields))}"


def specific(**fields):
    return command(says(hookSpecificOutput={"hookEventName": "PreToolUse", **fields}))
