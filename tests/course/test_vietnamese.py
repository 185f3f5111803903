"""The Vietnamese edition: its exercises, and how it is kept in step with the English."""

import ast
import shutil
import unicodedata
from pathlib import Path

import pytest

from course.docs import editions, translations
from course.exercises.build import BuildExercise
from course.exercises.warm_up import WarmUp
from oneloop.chapters import all_chapters
from tests.helpers import CHAPTERS, ROOT, write


@pytest.mark.parametrize("chapter", all_chapters(), ids=CHAPTERS)
@pytest.mark.parametrize("kind", [WarmUp, BuildExercise])
def test_only_the_words_of_an_exercise_differ(chapter, kind):
    english, vietnamese = kind(chapter, "en"), kind(chapter, "vi")
    trees = [ast.parse(exercise.starter()) for exercise in (english, vietnamese)]
    assert len({tuple(map(ast.dump, tree.body[1:])) for tree in trees}) == 1
    assert english.command in vietnamese.starter()
    assert not vietnamese.starter().isascii() and not vietnamese.hint().isascii()


@pytest.mark.parametrize("value", ["vi", "VI", "vi_VN.UTF-8", '"vi" '])
def test_the_variable_chooses_the_language(value, oneloop, monkeypatch):
    monkeypatch.setenv("ONELOOP_LANG", value)
    assert "is not written yet" in oneloop("build", "s01")[1]
    assert "Kiểm tra bài bằng" in Path("my_agent/s01_agent_loop.py").read_text("utf-8")


def test_a_dot_env_chooses_it_too_and_an_unknown_one_names_the_cure(oneloop, home, monkeypatch):
    write(home / ".env", "\ufeffONELOOP_LANG=vi\r\n")
    assert not oneloop("check", "s01", "--hint")[1].isascii()
    assert "docs/vi/chapters/s06" in oneloop("run", "s06", "--demo")[1]
    monkeypatch.setenv("ONELOOP_LANG", "fr")
    assert oneloop("check", "s01") == (2, "ONELOOP_LANG is 'fr'. Set it to en or vi.\n")


@pytest.mark.parametrize(
    "path", translations.translations(), ids=lambda path: path.relative_to(ROOT).as_posix()
)
def test_each_translation_follows_todays_english(path):
    assert list(translations.problems(path)) == []
    text = path.read_text("utf-8")
    assert unicodedata.is_normalized("NFC", text)
    assert path.suffix == ".toml" or "do một model dịch" in text


def test_a_change_to_the_english_is_named_by_its_section(workspace, monkeypatch):
    monkeypatch.setattr(editions, "ROOT", workspace)
    text = "# One\n\nSame.\n\n## Two\n\nOld words.\n\n<!-- generated: x -->1<!-- end -->\n"
    english = write(workspace / "docs/a.md", text)
    translations.record(ours := write(workspace / "docs/vi/a.md", text))
    write(english, text.replace("Old words", "Old\nwords").replace("-->1", "-->2"))
    assert list(translations.problems(ours)) == []
    write(english, text.replace("Old", "New") + "## Three\n\n```sh\n# no heading\n```\n")
    *sections, code = translations.problems(ours)
    assert sections == [f'the English section "{s}' for s in ('Two" has changed', 'Three" is new')]
    assert "blocks of code" in code


def test_so_is_a_change_to_a_task(workspace):
    folder = shutil.copytree(ROOT / "s03_permissions/exercise", workspace / "exercise")
    write(folder / "hint.txt", "Another hint.")
    found = list(translations.problems(folder / "vi.toml"))
    assert found == ['the English section "check.hint" has changed']
