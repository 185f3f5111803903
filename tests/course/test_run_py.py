"""run.py and a chapter's code.py, started by a Python with no packages. No network is used."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
import venv
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.metadata import packages_distributions

import pytest

from common.installed import PACKAGES, PYTHON
from course import classroom
from course.launcher import tasks
from course.launcher import venv as launcher
from tests.helpers import ROOT, eventually, write
from tests.machine import posix


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A fresh clone, whose only index is a port of ours that refuses."""
    folder = tmp_path / "Lớp học/One Loop"
    for name in ("common", "course", "s01_agent_loop"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    monkeypatch.chdir(folder)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{ours.getsockname()[1]}/simple")
        yield folder


def bare(*args):
    """-S hides every installed package."""
    argv = [sys.executable, "-S", *map(str, args)]
    return subprocess.run(argv, input="", capture_output=True, encoding="utf-8")


def test_code_py_names_run_py_in_one_line(course):
    done = bare("s01_agent_loop/code.py")
    assert done.returncode == 1 and done.stderr.endswith(": python run.py\n")
    venv.create(course / ".venv")  # as an interrupted install leaves it
    assert bare("s01_agent_loop/code.py").stderr == done.stderr and done.stderr.count("\n") == 1


def test_code_py_uses_the_courses_venv_and_keeps_its_arguments(course, workspace, monkeypatch):
    venv.create(course / ".venv")
    ours = os.path.dirname(os.path.dirname(pytest.__file__))
    [packages] = (course / ".venv").glob("[Ll]ib/**/site-packages")
    write(packages / "ours.pth", f"import site; site.addsitedir({ours!a})")
    monkeypatch.chdir(workspace)
    done = bare(course / "s01_agent_loop/code.py", "-p", "two words")
    assert done.returncode == 2 and f'`python "{course.as_posix()}/run.py" setup`' in done.stderr


@pytest.mark.slow
def test_no_network_gets_the_cure(course):
    done = bare("run.py")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "Check your network" in done.stderr.splitlines()[-1]
    assert not (course / ".venv/installed").exists()


@posix
def test_ctrl_c_is_one_line(course):
    with subprocess.Popen([sys.executable, "run.py"], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.read(6) == "Making"
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Interrupted. Run the same command to go on.\n")
    assert eventually(process.poll) == 130


@pytest.fixture
def steps(course, monkeypatch):
    """The launcher on that clone, with each installer replaced by a record of its arguments."""
    ran = []
    for name, value in {
        "ROOT": "",
        "VENV": ".venv",
        "LOG": ".venv/log",
        "WHEELS": "wheels",
    }.items():
        monkeypatch.setattr(launcher, name, course / value)
    monkeypatch.setattr(launcher, "mirror", lambda python: [])
    monkeypatch.setattr(launcher, "step", lambda label, argv: ran.append(argv[2:]) or True)
    return ran


def test_it_installs_once_and_again_when_something_changes(steps, course):
    for extras in [], [], ["test"], ["test"], []:
        launcher.set_up(*extras)
    write(course / "pyproject.toml", "# changed")
    launcher.set_up()
    (course / ".venv" / PYTHON).unlink()
    launcher.set_up()
    assert [argv[-1] for argv in steps if argv[0] == "uv"] == [".", ".[test]", ".", "."]


def test_an_install_that_was_cut_short_is_done_afresh(steps, monkeypatch):
    def interrupted(label, argv):
        if argv[2] == "uv":
            raise KeyboardInterrupt
        return True

    with monkeypatch.context() as first, pytest.raises(KeyboardInterrupt):
        first.setattr(launcher, "step", interrupted)
        launcher.set_up()
    launcher.set_up()
    assert "--reinstall" in steps[-1]
    launcher.set_up("test")
    assert "--reinstall" not in steps[-1]


def test_a_second_run_waits_until_the_first_has_installed(steps):
    with ThreadPoolExecutor() as pool:
        with launcher.one_at_a_time():
            second = pool.submit(launcher.set_up)
            assert not wait([second], 0.3).done and steps == []
        second.result(60)
    assert steps


def test_a_class_folder_asks_no_index(steps, course):
    (course / "wheels").mkdir()
    launcher.set_up()
    assert [argv for argv in steps if argv[0] != "ensurepip" and "--no-index" not in argv] == []


def test_an_old_python_gets_one_line(steps, monkeypatch, capsys):
    monkeypatch.setattr(launcher, "is_new_enough", lambda python: False)
    assert tasks.main([]) == 2
    assert re.fullmatch(r"One Loop needs Python 3.11 .* python.org.*\n", capsys.readouterr().err)


def test_the_packages_that_code_py_looks_for_are_the_dependencies():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    wanted = {re.match(r"[\w-]+", line)[0] for line in listed if ";" not in line}
    wanted -= {"opentelemetry-sdk", "starlette", "uvicorn"}  # No chapter imports these.
    known = packages_distributions()
    found = {known[module][0] for module in PACKAGES.split()}
    assert {*(n.lower().replace("_", "-") for n in found)} == {
        name.lower().replace("_", "-") for name in wanted
    }


def test_each_task_has_its_make_target_and_its_line_of_help():
    targets = re.findall(r"(\S+): ; \$\(TASK\)", (ROOT / "Makefile").read_text())
    assert {*targets, "follows"} == set(tasks.TASKS)
    assert all(f"\n  {name} " in tasks.__doc__ for name in targets)


def test_a_class_folder_leaves_out_the_teachers_key_and_answers(course, tmp_path, monkeypatch):
    shutil.copy(ROOT / ".gitignore", course)
    for name in (".env", "my_agent/s01_agent_loop.py", ".venv/x", ".git/config"):
        write(course / name, "canary")
    monkeypatch.setattr(classroom, "ROOT", course)
    classroom.copy_course(tmp_path / "class")
    names = {path.name for path in (tmp_path / "class").iterdir()}
    assert names == {".gitignore", "common", "course", "pyproject.toml", "run.py", "s01_agent_loop"}
    with pytest.raises(Exception, match="not empty"):
        classroom.pack(tmp_path / "class", [])
