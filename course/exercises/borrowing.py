"""Telling whether an answer imports our solution, or is a copy of it."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from oneloop.chapters import ROOT, source

OURS = re.compile(r"(common|course|oneloop|s\d\d_\w+)(\.\w+)*")


def functions_in(node: ast.Module | ast.ClassDef) -> dict[str, ast.FunctionDef]:
    """By name, which for a method is `Class.method`."""
    found = {}
    for child in node.body:
        if isinstance(child, ast.FunctionDef):
            found[child.name] = child
        elif isinstance(child, ast.ClassDef):
            found |= {f"{child.name}.{name}": f for name, f in functions_in(child).items()}
    return found


def imported(tree: ast.AST) -> Iterator[str]:
    """Dotted names. A string counts too, because `import_module` can import it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{a.name}".removesuffix(".*") for a in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def borrowed(file: Path, solution: str, to_write: Collection[str]) -> str:
    """What the file imports of the functions that its author was asked to write, if anything."""
    wanted = "|".join({name.partition(".")[0] for name in to_write})
    with suppress(SyntaxError, ValueError, RecursionError):  # Loading the file will report these.
        names = set(imported(ast.parse(file.read_bytes()))) - set(imported(ast.parse(solution)))
        for name in sorted(filter(OURS.fullmatch, names)):
            module = ROOT / f"{name.replace('.', '/')}.py"
            holds = module.is_file() and re.search(
                rf"(?m)^(def|class|from \S+ import) ({wanted})\b", source(module)
            )
            if holds or re.search(rf"\.(exercise\b|({wanted})$)", name):
                return name
    return ""


def is_copy(text: bytes, solution: str, to_write: Collection[str]) -> bool:
    """Whether those functions, or else the whole files, differ only in comments and layout."""

    def code_of(text: bytes | str) -> list[str]:
        tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        found = functions_in(tree)
        return [ast.dump(found[name]) for name in to_write] or [ast.dump(tree)]

    with suppress(SyntaxError, ValueError, KeyError, RecursionError):
        return code_of(text) == code_of(solution)
    return False
