"""Whatever settings and frontmatter hold, they give a value, or a message that names the file."""

import json
import os
import random
from contextlib import suppress
from copy import deepcopy

import pytest

from common.services.frontmatter import split
from common.types import SetupError
from oneloop.offline.script import call
from s06_subagents.idea import AgentTypes
from s17_goal_loop.code import build as s17
from tests.helpers import bash, write

SEEDS = int(os.environ.get("SEEDS", 60))
ODD = [None, True, -1, 1.5, 10**400, "", "(", "Bash(", "Read([)", "\ud800", "\0", [], [1], {}]
ODD += [{"a": []}, [[]], [{}], [None], ["\0"], ["Read(\0)"], "x" * 200_000]
DEEP = "[" * 5_000 + "]" * 5_000
HOOK = {"type": "command", "command": "true", "args": ["a"], "timeout": 5, "if": "Bash(git *)"}
FILES = {
    ".claude/settings.json": {
        "permissions": {"allow": ["Bash(ls)"], "deny": ["Read(x)"], "defaultMode": "default"},
        "sandbox": {"network": {"allowedDomains": ["*"]}, "excludedCommands": ["true"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HOOK]}]},
        "env": {"A": "b"},
        "disabledMcpjsonServers": ["b"],
    },
    ".mcp.json": {"mcpServers": {"a": {"type": "stdio", "command": "true", "env": {"A": "b"}}}},
}
KEYS = ["name", "description", "tools", "disallowedTools", "model", "maxTurns", "paths", "x"]
KEYS += ["allowed-tools", "disable-model-invocation", "arguments"]
VALUES = [
    "a",
    "a: b",
    "[a, b]",
    "[a",
    "{a: b}",
    "|\n  a",
    "\n  - a\n  - [b]",
    "'a",
    "*a",
    "&a [*a]",
]
VALUES += [
    "!!python/name:os.system",
    "",
    "-1",
    "²",
    "9" * 5_000,
    DEEP,
    "\0",
    '"\\ud800"',
    "{{",
    "\t",
]


@pytest.fixture
def build():
    return s17


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", FILES)
def test_settings_of_any_shape(start, use, workspace, name):
    ended = set()
    for seed in range(SEEDS):
        rng, data = random.Random(seed), deepcopy(FILES[name])
        holder, key = rng.choice(list(places(data)))
        holder[key] = rng.choice(ODD)
        text = json.dumps(data)
        write(workspace / name, rng.choice([text] * 8 + [text[: rng.randrange(len(text))], DEEP]))
        try:
            agent = start("--trust", "--sandbox", "off")
        except SetupError as error:
            assert str(workspace / name) in str(error), seed
            ended.add("named")
        else:
            for result in use(agent, bash("ls"), call("glob", pattern="*")):
                assert not result.get("is_error") or "PermissionError" in result["content"], seed
            ended.add("ran")
    assert ended == ({"ran"} if name == ".mcp.json" else {"ran", "named"})


def frontmatter(rng):
    fields = [f"{key}: {rng.choice(VALUES)}" for key in rng.sample(KEYS, rng.randrange(3))]
    text = "\n".join(["---", "description: d", *fields, rng.choice(["---"] * 9 + [""]), "Body."])
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def test_frontmatter_of_any_shape(start, use, workspace, capsys):
    paths = []
    for seed in range(SEEDS):
        text = frontmatter(random.Random(seed))
        with suppress(ValueError):
            assert split(text.replace("\r", "")).body == "Body.", seed
        for place in "agents/a@.md", "skills/s@/SKILL.md", "commands/c@.md", "rules/r@.md":
            paths.append(write(workspace / ".claude" / place.replace("@", str(seed)), text))
    agent = start()
    assert not use(agent, bash("ls"))[0].get("is_error")
    out, types = capsys.readouterr().out, agent.shared(AgentTypes).by_name
    named = [path for path in paths[::4] if f"{path} is skipped" in out]
    silent = [p for p in paths[::4] if p not in named and "name:" not in p.read_text()]
    assert named and silent and all(path.stem in types for path in silent)
