"""`python run.py pack DIR`: the course and its packages, for Windows laptops with no network."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from common.installed import ROOT
from common.local.files import CARRIED, GET_IT, LOCAL, default_file
from common.runtime.config import find_home
from common.types import SetupError
from course.launcher.venv import UV, mirror

VERSIONS = ["3.11", "3.12", "3.13", "3.14"]


def copy_course(folder: Path) -> None:
    """Less all that git ignores, which includes the teacher's .env and answers."""
    lines = (ROOT / ".gitignore").read_text(encoding="utf-8-sig").splitlines()
    ignored = GitIgnoreSpec.from_lines([*lines, "/.git", "/.claude"])

    def left_out(parent: str, names: list[str]) -> list[str]:
        paths = {name: Path(parent, name) for name in names}
        return [
            name
            for name, path in paths.items()
            if ignored.match_file(path.relative_to(ROOT).as_posix() + "/" * path.is_dir())
            and not path.parent.is_relative_to(ROOT / "tests/saved_states")
        ]

    shutil.copytree(ROOT, folder, ignore=left_out, dirs_exist_ok=True)


def download(version: str, wheels: Path, extras: Sequence[str]) -> None:
    """uv chooses the packages, because pip would choose them for this machine's system."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needs = [
        *project["project"]["dependencies"],
        *(need for extra in extras for need in project["project"]["optional-dependencies"][extra]),
        *project["build-system"]["requires"],
        "editables",  # The build backend asks for it when it installs in place.
    ]
    wheels_only = ["--python-version", version, "--only-binary", ":all:"]
    with tempfile.TemporaryDirectory() as scratch:
        wanted, chosen = Path(scratch, "wanted.in"), Path(scratch, "chosen.txt")
        wanted.write_text("\n".join(needs), encoding="utf-8")
        uv = ["uv", "pip", "compile", "--system-certs", *mirror(sys.executable), *wheels_only]
        run(*uv, "--python-platform", "windows", wanted, "-o", chosen)
        pip = ["pip", "download", "--no-deps", "--ignore-requires-python", *wheels_only]
        run(*pip, "--platform", "win_amd64", "-r", chosen, "-d", wheels)


def run(*args: str | Path) -> None:
    argv = [sys.executable, "-m", *map(str, args)]
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SetupError(f"{done.stderr.strip()}\nCheck your network, and run this again.")


def pack(folder: Path, versions: list[str], with_model: bool = False) -> None:
    model = default_file(find_home())
    if with_model and not model.is_file():
        raise SetupError(f"There is no model to pack at {model}. {GET_IT}")
    if folder.is_relative_to(ROOT):
        raise SetupError(f"{folder} is inside the course. Name a folder outside it.")
    unfinished = folder / "unfinished"
    if folder.exists() and any(folder.iterdir()) and not unfinished.exists():
        raise SetupError(f"{folder} is not empty. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    unfinished.touch()
    copy_course(folder)
    run("pip", "install", UV)
    for version in versions:
        print(f"Downloading the packages for Python {version} on Windows", flush=True)
        download(version, folder / "wheels", ["test", LOCAL] if with_model else ["test"])
    if with_model:
        print("Copying the local model", flush=True)
        (copy := folder / CARRIED.relative_to(ROOT)).parent.mkdir(exist_ok=True)
        shutil.copyfile(model, copy)
    unfinished.unlink()
    print(f"Copy {folder} to each laptop. In it, run: python run.py")


def main() -> None:
    parser = ArgumentParser(prog="python run.py pack", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    about = "only for the laptops' version of Python; repeat it for several"
    parser.add_argument("--python", action="append", choices=VERSIONS, help=about)
    parser.add_argument("--local", action="store_true", help="add the local model and its runtime")
    options = parser.parse_args()
    try:
        pack(options.folder.expanduser().resolve(), options.python or VERSIONS, options.local)
    except (SetupError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to go on.")


if __name__ == "__main__":
    main()
