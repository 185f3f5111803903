"""Print the classes and functions in the Python files under each path given."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

SKIPPED = {"venv", "node_modules", "site-packages", "build"}


def python_files(root: Path) -> Iterator[Path]:
    for path in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
        folders = path.relative_to(root).parts
        if not any(name in SKIPPED or name.startswith(".") for name in folders):
            yield path


def outline(body: list[ast.stmt], indent: str = "") -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield f"{node.lineno:>5}  {indent}class {node.name}"
            yield from outline(node.body, indent + "    ")
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield f"{node.lineno:>5}  {indent}{node.name}({ast.unparse(node.args)})"


if __name__ == "__main__":
    for name in sys.argv[1:] or ["."]:
        for file in python_files(Path(name)):
            try:
                print(file, *outline(ast.parse(file.read_bytes()).body), sep="\n")
            except (OSError, SyntaxError, ValueError) as error:
                print(f"{file}: cannot be read ({error})")
