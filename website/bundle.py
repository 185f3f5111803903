"""All that a page loads once Python is asked for: Pyodide, the packages, the course, the editor."""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution, version
from pathlib import Path

from oneloop.chapters import ROOT, all_chapters, source

WEB = ROOT / "website/web"
MODULES = WEB / "node_modules"
COPIED = {
    "pyodide": "pyodide.mjs pyodide.asm.mjs pyodide.asm.wasm pyodide-lock.json",
    "web-tree-sitter": "web-tree-sitter.wasm",
    "tree-sitter-bash": "tree-sitter-bash.wasm",
}
# Taken from .venv, so the page has the versions that the tests have. The SDKs are left out.
PURE = """annotated-types attrs cronsim filetype jsonschema jsonschema-specifications markdown-it-py
    mdurl pathspec pydantic python-dotenv PyYAML referencing rich typing-extensions
    typing-inspection tzdata tzlocal webencodings"""
PYODIDE = "# Pyodide\n\nMPL-2.0. Its source is at https://github.com/pyodide/pyodide"
PLATFORM = "--platform pyemscripten_2026_0_wasm32 --python-version 3.14 --ignore-requires-python"


def bundle(folder: Path) -> None:
    cache = prepared()
    folder.mkdir(parents=True)
    for module, names in COPIED.items():
        for name in names.split():
            shutil.copy(MODULES / module / name, folder)
    shutil.copy(MODULES / "web-tree-sitter/web-tree-sitter.js", folder / "tree-sitter.js")
    shutil.copy(MODULES / "minisearch/dist/es/index.js", folder / "minisearch.js")
    shutil.copy(cache / "python_stdlib.zip", folder)
    shutil.copy(WEB / "worker.js", folder)
    licences = (
        f"# {path.parent.name}\n\n{source(path)}" for path in sorted(MODULES.rglob("LICENSE*"))
    )
    (folder / "LICENSES.txt").write_text("\n\n".join([PYODIDE, *licences]), encoding="utf-8")
    esbuild = ["npm", "exec", "--no", "--", "esbuild", "--bundle", "--minify", "--format=esm"]
    run(*esbuild, "editor.js", f"--outdir={folder}")
    with tempfile.TemporaryDirectory() as stage:
        left_out = shutil.ignore_patterns(
            "__pycache__", "README.md", "trace_page", "launcher", "evidence"
        )
        chapters = [chapter.name for chapter in all_chapters()]
        for name in ("common", "oneloop", "course", "website/in_browser", *chapters):
            shutil.copytree(ROOT / name, Path(stage, "course", name), ignore=left_out)
        run("node", "compile.js", stage)
        (folder / "python.bin").write_bytes(packed(Path(stage, "course"), cache / "packages"))


def prepared() -> Path:
    """The slow part, which is done again only when a version changes."""
    versions = [version(name) for name in [*PURE.split(), "pydantic-core"]]
    recipe = b"".join((WEB / name).read_bytes() for name in ("package-lock.json", "compile.js"))
    cache = MODULES / ".oneloop" / hashlib.sha256(recipe + str(versions).encode()).hexdigest()[:16]
    if (cache / "done").exists():
        return cache
    run("npm", "ci", "--no-audit", "--no-fund")
    packages = cache / "packages"
    pip = [
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--only-binary=:all:",
        *PLATFORM.split(),
    ]
    compiled = f"pydantic-core=={versions[-1]}", "rpds-py"
    run(sys.executable, *pip, "--target", str(packages), *compiled)
    for name in PURE.split():
        for file in distribution(name).files or []:
            if file.suffix not in (".so", ".pyd", ".pyc") and ".." not in file.parts:
                (packages / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), packages / file)
    shutil.rmtree(packages / "pydantic/v1", ignore_errors=True)
    run("node", "compile.js", str(cache))
    (cache / "done").touch()
    return cache


def packed(*folders: Path) -> bytes:
    """In the form that worker.js unpacks."""
    files = {
        "/" + path.relative_to(folder.parent).as_posix(): path.read_bytes()
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    index = json.dumps([[name, len(data)] for name, data in files.items()])
    return gzip.compress(b"".join([index.encode(), b"\n", *files.values()]), mtime=0)


def run(program: str, *args: str) -> None:
    argv = [shutil.which(program) or program, *args]
    done = subprocess.run(argv, cwd=WEB, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SystemExit(f"{done.stderr[-2000:]}\n`{program} {' '.join(args[:3])}` failed.")
