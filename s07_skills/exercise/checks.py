"""The checks for exercise s07."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from course.exercises.checking import about, require

PLAIN = "---\ndescription: Bake bread.\n---\nKnead.\n---\nWait.\n"
TEA = "---\ndescription: Make a drink.\n---\nBrew.\n"


@contextmanager
def on_disk(work: Any, **files: str) -> Iterator[tuple[Any, list[str], Path]]:
    """The skills that are found, the reports and the root, while the files are still there."""
    reports: list[str] = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve() / "skills"
        for name, text in files.items():
            (root / name).mkdir(parents=True)
            (root / name / "SKILL.md").write_bytes(text.encode())
        skills = work.find_skills(root, lambda message: reports.append(str(message)))
        shaped = isinstance(skills, dict) and all(
            hasattr(skill, field)
            for skill in skills.values()
            for field in ("description", "body", "folder")
        )
        require(shaped, "a dict from each folder's name to a Skill.", f"you returned {skills!r}.")
        yield skills, reports, root


def find(work: Any, **files: str) -> tuple[Any, list[str]]:
    with on_disk(work, **files) as (skills, reports, _):
        return skills, reports


def expect_names(skills: Any, *wanted: str, why: str = "") -> None:
    found = ", ".join(map(repr, skills)) or "none"
    expected = f"you find {' and '.join(map(repr, wanted))}, named for the folder, and no more."
    require(set(skills) == set(wanted), expected, f"you found {found}.", why)


def expect_text(what: str, got: Any, wanted: str, why: str = "") -> None:
    same = isinstance(got, str) and got.strip().splitlines() == wanted.splitlines()
    require(same, f"the {what} is {wanted!r}.", f"it is {got!r}.", why)


@about("find_skills")
def check_finding(work: Any) -> None:
    """A skill has a description, a whole body and a folder."""
    with on_disk(work, bake=PLAIN, tea=TEA) as (skills, reports, root):
        expect_names(skills, "bake", "tea")
        require(not reports, "no report about a good file.", f"you reported: {' '.join(reports)}")
        bake = skills["bake"]
        expect_text("description", bake.description, "Bake bread.")
        why = "It is all that follows the second --- line, and may hold --- too."
        expect_text("body", bake.body, "Knead.\n---\nWait.", why)
        right = Path(str(bake.folder)) == root / "bake"
        require(right, f"its folder is {root / 'bake'}.", f"it is {bake.folder}.")


@about("find_skills")
def check_real_files(work: Any) -> None:
    """A BOM, CRLF and a colon change nothing."""
    skills, _ = find(work, tea="\ufeff---\r\ndescription: Use when: thé\r\n---\r\nBrew.\r\n")
    expect_names(skills, "tea", why="This file starts with a BOM, and its lines end in CRLF.")
    why = "The file is UTF-8, and only the line's first colon ends the key."
    expect_text("description", skills["tea"].description, "Use when: thé", why)
    expect_text("body", skills["tea"].body, "Brew.")


@about("find_skills")
def check_a_broken_skill(work: Any) -> None:
    """A broken skill is named, and the others load."""
    skills, reports = find(work, a_bare="Just text.", a_mute="---\nname: x\n---\nBody", bake=PLAIN)
    why = "a_bare has no --- lines, and a_mute has no description. Skip those, and go on."
    expect_names(skills, "bake", why=why)
    said = " ".join(reports)
    for name in ("a_bare", "a_mute"):
        happened = f"you reported: {said}" if reports else "you reported nothing."
        require(name in said, f"a report with the path of {name}/SKILL.md.", happened)


@about("listing")
def check_the_listing(work: Any) -> None:
    """Every request carries the description, and never the body."""
    with on_disk(work, baking=PLAIN, tea=TEA) as (skills, _, _):
        text = work.listing(skills)
    happened = f"you returned {text!r}."
    require(isinstance(text, str), "text.", happened)
    for words in ("baking", "Bake bread.", "tea", "Make a drink."):
        why = "The model needs each name and description, to choose a skill."
        require(words in text, f"it holds {words!r}.", happened, why)
    why = "With the body in the system prompt, nothing has been saved."
    require("Knead" not in text, "it holds no body.", happened, why)


@about("load_skill")
def check_loading(work: Any) -> None:
    """Loading gives the body and the folder, for known names alone."""
    with on_disk(work, bake=PLAIN, tea=TEA) as (skills, _, root):
        text = work.load_skill(skills, "bake")
        happened = f"you returned {text!r}."
        whole = isinstance(text, str) and "Knead." in text and "Wait." in text
        require(whole, "text that holds the whole body.", happened)
        require(
            str(root / "bake") in text or (root / "bake").as_posix() in text,
            "it holds the folder's path.",
            happened,
            "Without the folder, the skill's scripts cannot be found.",
            "Leaving the folder out of the page",
        )
        (root.parent / "other").mkdir()
        (root.parent / "other/SKILL.md").write_bytes(b"---\ndescription: x\n---\nA secret.\n")
        for name in ("../other", "coffee"):
            expect_a_refusal(work, skills, name)


def expect_a_refusal(work: Any, skills: Any, name: str) -> None:
    try:
        got = work.load_skill(skills, name)
    except Exception as error:
        got = error
    require(
        isinstance(got, LookupError),
        f"you raise LookupError for the name {name!r}.",
        f"you {'raised' if isinstance(got, Exception) else 'returned'} {got!r}.",
        mistake="Joining the name to a path" if "A secret." in str(got) else "",
    )
    require(
        "bake" in str(got) and "tea" in str(got),
        "the error lists the names that there are: bake and tea.",
        f"it is {got!r}.",
        "With the names, the model can correct itself.",
    )
