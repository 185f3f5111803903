"""With no git, no python3 or no bash, all that does not need it still works."""

import io
import shutil
import sys

import pytest

from common.runtime.system.windows import GIT_FOLDERS
from common.start.workspace import playground
from oneloop.chapters import find_chapter
from oneloop.offline.script import call
from s15_harness.details import grep
from tests.helpers import CHAPTERS, ROOT, need, write
from tests.machine import posix

pytestmark = pytest.mark.bare_machine
NEED_NO_SHELL = "s02", "s06", "s09", "s10", "s12", "s16"


@pytest.fixture
def no_git_or_python3(tmp_path, monkeypatch):
    (tmp_path / "programs").mkdir()
    for name in ("bash", "sh", "cat", "grep", "rm", "sed", "sleep", "tee", "touch", "bwrap"):
        if found := shutil.which(name):
            (tmp_path / "programs" / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(tmp_path / "programs"))


@pytest.fixture
def nothing(tmp_path, monkeypatch):
    for name in ("PATH", *GIT_FOLDERS):
        monkeypatch.setenv(name, str(tmp_path / "user"))


@posix
@pytest.mark.parametrize("chapter", [name for name in CHAPTERS if name[:3] != "s13"])
@pytest.mark.slow
def test_demos_need_no_git_or_python3(chapter, no_git_or_python3, oneloop):
    code, out = oneloop("run", chapter, "--demo", *["--sandbox", "off"] * (chapter > "s04"))
    assert code == 0 and "✓" in out, out


@pytest.mark.parametrize("chapter", CHAPTERS)
@pytest.mark.slow
def test_with_no_bash_a_demo_plays_or_names_the_cure(chapter, nothing, oneloop):
    code, out = oneloop("run", chapter, "--demo")
    if chapter.startswith(NEED_NO_SHELL):
        assert code == 0 and "✓" in out, out
    else:
        assert code == 127 and "This demo needs" in out and "Install" in out and "✗" not in out


@pytest.mark.answers
@pytest.mark.parametrize("chapter", CHAPTERS)
@pytest.mark.parametrize("verb, folder", [("check", "my_exercises"), ("build", "my_agent")])
def test_every_exercise_can_be_passed(chapter, verb, folder, nothing, oneloop, workspace):
    write(workspace / folder / f"{chapter}.py", oneloop(verb, chapter, "--solution")[1])
    code, out = oneloop(verb, chapter)
    assert code == 0 and "All checks pass" in out, out


@posix
def test_teammates_need_no_python3(tmp_path, oneloop, request):
    git = need(shutil.which("git"), "git")
    request.getfixturevalue("no_git_or_python3")
    (tmp_path / "programs/git").symlink_to(git)
    assert oneloop("run", "s13", "--demo", "--sandbox", "off")[0] == 0


def test_you_can_play_the_model_in_the_playground_and_trace_it(
    nothing, oneloop, monkeypatch, home, workspace
):
    moves = 'Go\ncall read_file {"path": "app.py"}\ncall bash {"command": "true"}\nDone.\n'
    monkeypatch.setattr(sys, "stdin", io.StringIO(moves))
    monkeypatch.chdir(ROOT)
    code, out = oneloop("run", "s02", "--model", "you")
    assert code == 0 and "TAX_PERCENT" in out and "No command can run" in out
    assert "FileNotFoundError" in out and "Install" in out
    assert oneloop("trace", "-o", str(workspace / "page.html"))[0] == 0


def test_the_playground_becomes_a_repository_once_there_is_a_git(home, monkeypatch):
    with monkeypatch.context() as before:
        before.setenv("PATH", "")
        write(playground(home) / "app.py", "mine")
    assert (playground(home) / "app.py").read_text() == "mine"
    assert (playground(home) / ".git").exists() == bool(shutil.which("git"))


def test_grep_works_with_no_git(nothing, start, use, workspace, monkeypatch):
    write(workspace / ".gitignore", "build/\n")
    write(workspace / "build/a.py", "giá")
    write(workspace / "src/tệp.py", "\ufeffone\r\ngia\u0301\r\n")
    write(workspace / "slow.txt", "a" * 60 + "b")
    (workspace / "wide.txt").write_text("giá", encoding="utf-16")
    agent = start(build=find_chapter("s15").build)
    searches = [{"pattern": "giá$"}, {"pattern": "^one", "glob": "*.py"}, {"pattern": "("}]
    searches.append({"pattern": "gi", "path": "build"})
    found = [result["content"] for result in use(agent, *(call("grep", **s) for s in searches))]
    assert found[:2] == ["src/tệp.py:2:giá\nwide.txt:1:giá", "src/tệp.py:1:one"]
    assert "in the pattern" in found[2] and found[3] == "build/a.py:1:giá"
    monkeypatch.setattr(grep, "SECONDS", 1)
    assert "took too long" in use(agent, call("grep", pattern="(a|aa)+$"))[0]["content"]
