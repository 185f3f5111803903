"""What a checkout offers to other programs. To record a release, run this in a checkout of it:

python PATH/tests/surface.py > PATH/tests/released/VERSION.json
"""

import ast
import importlib
import inspect
import json
import re
import sys
from pathlib import Path


def parameters(function):
    """Each as "name", with "=" after it if it is optional and "*" before it if it is by name."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a tool, a subclass of dict, or an exception
        return None
    prefixes = {"VAR_POSITIONAL": "*...", "VAR_KEYWORD": "**...", "KEYWORD_ONLY": "*"}
    return [
        prefixes.get(p.kind.name, "") + p.name + "=" * (p.default is not p.empty) for p in found
    ]


def defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [n for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
            yield from ((name.id, None) for name in names)


def names_in(module, path):
    """Each public name, with its parameters if it has any."""
    found = {}
    for name, node in defined(ast.parse(path.read_text(encoding="utf-8")).body):
        value = getattr(module, name)
        if name.startswith("_") or type(value).__name__ == "TypeVar":
            continue
        found[name] = parameters(value) if node else None
        for member, inner in defined(node.body) if isinstance(node, ast.ClassDef) else []:
            if inner and not member.startswith("_"):
                method = getattr(value, member)
                found[f"{name}.{member}"] = parameters(method) if callable(method) else None
    return found


def flags_of(parser):
    return {
        name: {"takes_a_value": action.nargs != 0, "choices": sorted(action.choices or [])}
        for action in parser._actions
        for name in action.option_strings
    }


def chapter(name):
    from common.agent import Agent

    importlib.import_module(f"{name}.code").build(agent := Agent())
    schemas = {name: tool.schema()["input_schema"] for name, tool in agent.tools.items()}
    return {
        "flags": flags_of(agent.flags),
        "commands": sorted(agent.slash_commands),
        "tools": {
            name: [
                arg + "=" * (arg not in schema.get("required", [])) for arg in schema["properties"]
            ]
            for name, schema in schemas.items()
        },
    }


def commands():
    from course.cli import parser

    [choices] = [action.choices for action in parser()._actions if action.dest == "command"]
    return {name: flags_of(command) for name, command in choices.items()}


def make_targets(root):
    return re.findall(r"(?m)^([a-z-]+):", (root / "Makefile").read_text())


def record(root):
    from common.agent import Agent

    modules = {}
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        data = {"tests", ".venv", "sample_project", "bundled", "examples", "__main__"}
        data |= {"run", "website", "site"}  # They start a program, or build the site.
        if not data & set(parts):
            name = ".".join(parts).removesuffix(".__init__")
            modules[name] = names_in(importlib.import_module(name), path)
    fields = {*vars(Agent()), *Agent.__annotations__}
    return {
        "modules": modules,
        "agent": sorted(name for name in fields if not name.startswith("_")),
        "chapters": {
            p.parent.name: chapter(p.parent.name) for p in sorted(root.glob("s*/code.py"))
        },
        "oneloop": commands(),
        "make": make_targets(root),
    }


def lines(value, depth=2):
    """JSON with a line for each module or chapter."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value)
    rows = [f"{json.dumps(key)}: {lines(part, depth - 1)}" for key, part in value.items()]
    return "{\n" + ",\n".join(rows) + "\n}"


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())
    print(lines(record(Path.cwd())))
