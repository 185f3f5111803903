// Compiles the Python that the page will load, with that same Python, so that it starts sooner.
// usage: node compile.js FOLDER   With packages/ in it, the standard library is compiled too.
import { loadPyodide } from "pyodide";

const python = await loadPyodide();
python.mountNodeFS("/stage", process.argv[2]);
python.runPython(`
import py_compile, sys, zipfile
from pathlib import Path

unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
for file in Path("/stage").rglob("*.py"):
    name = "/" + file.relative_to("/stage").as_posix()
    # The course's source is shown in messages. A package needs none.
    target = None if name.startswith("/course/") else file.with_suffix(".pyc")
    py_compile.compile(file, target, name, doraise=True, invalidation_mode=unchecked)
    if target:
        file.unlink()

if Path("/stage/packages").exists():
    stock = next(path for path in sys.path if path.endswith(".zip"))
    with zipfile.ZipFile(stock) as old, zipfile.ZipFile("/stage/python_stdlib.zip", "w", zipfile.ZIP_DEFLATED) as new:
        old.extractall("/tmp/stdlib")
        for name in old.namelist():
            if name.endswith(".py"):
                new.write(py_compile.compile(f"/tmp/stdlib/{name}", "/tmp/one.pyc", f"{stock}/{name}", True, invalidation_mode=unchecked), name + "c")
            else:
                new.writestr(name, old.read(name))
`);
