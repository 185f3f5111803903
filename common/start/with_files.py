"""--with FILE: a learner's own `build(agent)`, which is called after the chapter's."""

import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from common.agent import Agent
from common.types import SetupError


def files_named(argv: Sequence[str]) -> list[Path]:
    flags = ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_argument("--with", dest="files", action="append", nargs="?", default=[])
    return [Path(name).expanduser() for name in flags.parse_known_args(argv)[0].files if name]


def build_with_files(agent: Agent, argv: Sequence[str]) -> None:
    for number, file in enumerate(files_named(argv)):
        if not file.is_file():
            raise SetupError(f"There is no file {file.resolve()}. Check the path after --with.")
        # Dataclasses and type hints look a module up by its name, so it must be registered.
        module = sys.modules[f"with_{number}"] = ModuleType(f"with_{number}")
        module.__file__ = path = str(file.resolve())
        sys.path.append(str(file.resolve().parent))  # The file may import its neighbours.
        try:
            exec(compile(file.read_bytes(), path, "exec", dont_inherit=True), vars(module))
            if not callable(getattr(module, "build", None)):
                raise SetupError(f"{file} has no build function. Add `def build(agent):` to it.")
            module.build(agent)
        except SetupError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if frame.filename == path]
            where, cause = f"{file}{''.join(lines[-1:])}", f"{type(error).__name__}: {error}"
            raise SetupError(f"{where}: {cause}. Mend the file, or leave out --with.") from None
