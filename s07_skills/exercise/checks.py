"""The checks for exercise s07."""

import tempfile
from pathlib import Path
from typing import Any

PLAIN = "---\ndescription: Bake bread.\n---\nKnead.\n---\nWait.\n"


def find(work: Any, **files: str) -> tuple[Any, list[str]]:
    reports: list[str] = []
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).mkdir()
            Path(root, name, "SKILL.md").write_bytes(text.encode())
        return work.find_skills(Path(root), reports.append), reports


def check_finding(work: Any) -> None:
    """A skill has a description, a whole body and a folder."""
    skills, _ = find(work, bake=PLAIN)
    assert list(skills) == ["bake"], f"Expected one skill, named for its folder: {skills}"
    assert skills["bake"].description == "Bake bread.", f"The description is wrong: {skills}"
    assert skills["bake"].body.strip() == "Knead.\n---\nWait.", f"The body is wrong: {skills}"


def check_real_files(work: Any) -> None:
    """A BOM, CRLF and a colon change nothing."""
    skills, _ = find(work, tea="\ufeff---\r\ndescription: Use when: thé\r\n---\r\nBrew.\r\n")
    got = [skill.description for skill in skills.values()]
    assert got == ["Use when: thé"], f"Expected the whole description, and got {got}."


def check_a_broken_skill(work: Any) -> None:
    """A broken skill is named, and the others load."""
    skills, reports = find(work, a_bare="Just text.", a_mute="---\nname: x\n---\nBody", bake=PLAIN)
    assert list(skills) == ["bake"], f"Only `bake` is whole, but you found {list(skills)}."
    for name in ("a_bare", "a_mute"):
        assert name in str(reports), f"The user is never told which file is broken: {reports}"


def check_the_listing(work: Any) -> None:
    """Every request carries the description, and never the body."""
    text = work.listing(find(work, baking=PLAIN)[0])
    assert "baking" in text and "Bake bread." in text, "The model needs both, to choose a skill."
    assert "Knead" not in text, "The body is in the system prompt, so nothing has been saved."


def check_loading(work: Any) -> None:
    """Loading gives the body and the folder, for known names alone."""
    skills, _ = find(work, bake=PLAIN)
    text = work.load_skill(skills, "bake")
    assert "Knead." in text, "Return the body."
    assert str(skills["bake"].folder) in text, "Without the folder, its scripts cannot be found."
    try:
        work.load_skill(skills, "../other")
    except LookupError as error:
        assert "bake" in str(error), "List the names, so that the model can correct itself."
    else:
        raise AssertionError("There is no skill '../other'. Raise LookupError.")
