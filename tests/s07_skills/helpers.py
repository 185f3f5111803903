from tests.helpers import write


def skill(base, name="tea", fields="description: Brew tea.", body="Boil water.", kind=".claude"):
    return write(base / kind / "skills" / name / "SKILL.md", f"---\n{fields}\n---\n{body}")
