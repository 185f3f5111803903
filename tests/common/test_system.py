"""The System port. What Windows' adapter does to text is tested everywhere, the rest on Windows."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from common.runtime.system.commands import spawn
from common.runtime.system.current import SYSTEM
from common.runtime.system.posix import MacOS, Posix
from common.runtime.system.windows import GIT_FOLDERS, Windows
from common.services.permissions.rules import Roots, Rule, other_spellings
from oneloop.offline.script import call
from s03_permissions.code import build as s03
from s03_permissions.idea import Need
from tests.helpers import ROOT, eventually, python, write, write_settings
from tests.machine import WINDOWS

on_windows = pytest.mark.skipif(not WINDOWS, reason="this test needs Windows' own paths")
HOLDS_A_LOCK = """import sys, time
from common.runtime.system.current import SYSTEM
file = open(sys.argv[1], "rb")
assert SYSTEM.lock(file)
open(sys.argv[1] + ".held", "w").close()
time.sleep(120)
"""
STARTS_IT = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', *sys.argv[1:]])"


def is_free(path):
    with path.open("rb") as file:
        return SYSTEM.lock(file)


def test_stopping_reaches_a_grandchild_whose_parent_has_gone(workspace):
    file = write(workspace / "lock", "text")
    process = spawn([sys.executable, "-c", STARTS_IT, HOLDS_A_LOCK, str(file)], ROOT)
    process.wait()
    eventually((workspace / "lock.held").exists)
    assert not is_free(file)
    with file.open("a") as stream:  # A lock stops nobody from reading or appending.
        stream.write("s")
    assert file.read_text() == "texts"
    SYSTEM.kill_group(process)
    eventually(lambda: is_free(file))


@on_windows
def test_commands_end_when_the_program_is_killed(workspace):
    file = write(workspace / "lock", "")
    script = """import os, sys
from common.runtime.system.commands import spawn
spawn([sys.executable, "-c", *sys.argv[1:]], ".")
sys.stdin.read(); os._exit(1)"""
    with python(script, HOLDS_A_LOCK, str(file)):
        eventually((workspace / "lock.held").exists)
    eventually(lambda: is_free(file))


@pytest.mark.parametrize(
    "name",
    ["NUL", "nul.txt", r"src\Con", "a/COM1.tar.gz", "LPT¹", "aux /x", "CONOUT$", ".env.", ".env "]
    + [".env::$DATA", "a.txt:hidden", r"\\.\pipe\x", r"\\?\C:\x", "//./C:/x", ".git./config"],
)
def test_windows_refuses_names_that_are_not_what_they_seem(name):
    with pytest.raises(ValueError, match="Use a"):
        Windows().check_name(name)


@pytest.mark.parametrize(
    "name", [".", "../a", "null.py", "console/x", "COM10", r"C:\Lớp học\a.py", r"\\nas\share\a"]
)
def test_windows_takes_ordinary_names(name):
    assert Windows().check_name(name) is None


def test_every_file_tool_asks_the_system_about_its_path(start, use, monkeypatch):
    monkeypatch.setattr(SYSTEM, "check_name", Windows().check_name)
    calls = call("read_file", path="CON"), call("write_file", path="nul.txt", content="x")
    results = use(start("--permission-mode", "bypassPermissions", build=s03), *calls)
    assert all("is a device" in result["content"] for result in results)


@pytest.mark.parametrize(
    "written, meant",
    [
        (r"C:\Users\An\**", "//c/Users/An/**"),
        ("d:/keys/*.pem", "//d/keys/*.pem"),
        ("//C:/keys", "//c/keys"),
        ("//c/keys", "//c/keys"),
        (r".\src\*.py", "./src/*.py"),
        (r"~\.ssh\**", "~/.ssh/**"),
        (r"./app/\[id\].tsx", r"./app/\[id\].tsx"),
        (r"\\nas\share\x", "//nas/share/x"),
    ],
)
def test_a_rule_may_be_written_as_windows_writes_paths(written, meant):
    assert Windows().tidy_rule(written) == meant


def test_paths_as_git_bash_and_rules_know_them():
    assert Windows().in_rules(PureWindowsPath(r"D:\a\B.txt")) == "/d/a/B.txt"
    assert Windows().in_rules(PureWindowsPath(r"\\nas\share\x")) == "/nas/share/x"
    assert list(map(Windows().from_shell, ["/c/a", "/d", "/cat"])) == ["c:/a", "d:/", "/cat"]


def test_a_deny_rule_knows_a_program_in_any_case_and_with_exe(monkeypatch):
    monkeypatch.setattr(SYSTEM, "program_name", Windows().program_name)
    assert "git push" in other_spellings([r"C:\Git\cmd\GIT.exe", "push"])


@on_windows
@pytest.mark.parametrize("verdict", ["allow", "deny"])
@pytest.mark.parametrize(
    "pattern, path, matches",
    [
        (r"SRC\**", r"c:\shop\src\a.py", True),
        (r"c:\KEYS\*.pem", r"C:\keys\A.PEM", True),
        (r"C:\keys\**", r"D:\keys\a.pem", False),
        ("//d/keys/**", r"D:\keys\a.pem", True),
        ("//**/.env", r"E:\x\.Env", True),
        (r"~\notes\*", r"C:\users\AN\Notes\a", True),
    ],
)
def test_rules_match_drives_backslashes_and_any_case(verdict, pattern, path, matches):
    roots = Roots(Path(r"C:\Shop"), Path(r"C:\Shop"), Path(r"C:\Users\An"))
    rule = Rule.parse(verdict, f"Read({pattern})", roots)
    assert rule.matches(Need("read", paths=(Path(path),))) == matches


@on_windows
def test_the_gate_reads_a_path_as_git_bash_would(start, use, workspace):
    write_settings(Path.home(), permissions={"deny": [f"Read({workspace}\\.ENV)"]})
    as_bash = SYSTEM.in_rules(write(workspace / ".env", "canary"))
    calls = call("bash", command=f"cat '{as_bash}'"), call("read_file", path=".\\.Env")
    assert all("Read(" in result["content"] for result in use(start(build=s03), *calls))


def test_git_bash_is_found_off_the_path_and_never_wsl_or_the_projects(tmp_path, monkeypatch):
    for name in GIT_FOLDERS:
        monkeypatch.setenv(name, str(tmp_path))
    write(Path("bin/bash.exe"), "")
    found = {"bash": r"C:\Windows\System32\bash.exe", "git": os.path.join("cmd", "git.exe")}
    monkeypatch.setattr(shutil, "which", found.get)
    with pytest.raises(FileNotFoundError, match="winget install Git.Git"):
        Windows().find_bash()
    ours = write(tmp_path / "Programs/Git/bin/bash.exe", "")
    assert Windows().find_bash() == str(ours)


@pytest.mark.parametrize(
    "release, cure",
    [
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, "apt install git"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "dnf install git"),
        ({"ID": "arch"}, "pacman -S git"),
        ({"ID": "nixos"}, "your package manager"),
    ],
)
def test_each_system_has_its_own_cure(release, cure, monkeypatch):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    assert cure in Posix().how_to_get("git")
    assert "xcode-select" in MacOS().how_to_get("git")
    assert all("Linux only" in system.how_to_get("bubblewrap") for system in (MacOS(), Windows()))


def test_vietnamese_passes_through_pipes_that_are_not_utf_8(workspace):
    moves = 'Xin chào\ncall write_file {"path": "tệp.txt", "content": "Tiếng Việt"}\nĐã xong.\n'
    done = subprocess.run(
        [sys.executable, ROOT / "s02_tool_use/code.py", "--model", "you"],
        input=moves.encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0 and "Đã xong." in done.stdout.decode()
    assert (workspace / "tệp.txt").read_text(encoding="utf-8") == "Tiếng Việt"
