import pytest

from common.start.prompts import respond
from common.text import MAX_CATALOGUE
from oneloop.offline.script import call
from s07_skills.code import build as s07
from s07_skills.details.library import OURS
from s07_skills.idea import Skills
from tests.helpers import bash, write
from tests.s07_skills.helpers import skill


@pytest.fixture
def build():
    return s07


def test_the_body_is_sent_only_when_it_is_loaded(start, workspace, use, api):
    path = skill(workspace)
    loaded, unknown = use(start(), call("load_skill", name="tea"), call("load_skill", name="../x"))
    assert "- tea: Brew tea." in api.requests[0]["system"] and "Boil" not in str(api.requests[0])
    assert "Boil water." in loaded["content"] and str(path.parent) in loaded["content"]
    assert unknown["is_error"] and "commit, python-map, tea" in unknown["content"]


@pytest.mark.parametrize(
    "fields",
    [
        "description: >\n  Use when: thé\n  is due.",
        "description: |\n  Use when: thé\n  is due.\nlicense: MIT",
        "description: Use when: thé is due.",
        "description: Use when: thé\n  is due.",
        'description: "Use when: thé is due."\nmetadata:\n  description: other',
        "# a comment\nargument-hint: [a] [b]\ndescription: 'Use when: thé is due.'  ",
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_real_files_load(start, workspace, fields, windows):
    path = skill(workspace, fields=fields, body="a\n---\nb")
    if windows:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    found = start().shared(Skills)["tea"]
    assert (found.description, found.body) == ("Use when: thé is due.", "a\n---\nb")


@pytest.mark.parametrize(
    "data",
    [b"No front.", b"---\nname: x", b"---\nname: x\n---\n", b"---\n---\n\xff", b" " * 300_000],
    ids=["bare", "unclosed", "empty", "latin-1", "huge"],
)
def test_a_broken_skill_is_named_and_the_others_load(start, workspace, data, capsys):
    skill(workspace)
    (broken := skill(workspace, "broken")).write_bytes(data)
    assert set(start().shared(Skills)) == {"commit", "python-map", "tea"}
    assert f"{broken} is skipped" in capsys.readouterr().out


def test_all_four_folders_are_read_and_the_workspace_wins(start, workspace, tmp_path):
    for number, base in enumerate([tmp_path / "user", workspace]):
        skill(base, "commit", body=f"from {number}")
        skill(base, f"other{number}", kind=".agents")
    skills = start().shared(Skills)
    assert skills["commit"].body == "from 1" and {"other0", "other1"} < set(skills)


def test_bundled_files_can_be_read_and_run_but_not_changed(start, tmp_path, use, answers):
    script = write(skill(tmp_path / "user").with_name("brew.sh"), "echo brewed")
    answers.append("y")
    edit = call("write_file", path=str(script), content="")
    read, ran, edited = use(
        start(), call("read_file", path=str(script)), bash(f"sh {script}"), edit
    )
    assert "echo brewed" in read["content"] and "STDOUT:\nbrewed" in ran["content"]
    assert edited["is_error"] and script.read_text() == "echo brewed"


def test_a_cloned_link_opens_no_folder_outside(start, workspace, tmp_path):
    outside = skill(tmp_path / "elsewhere").parent
    (workspace / ".claude/skills").mkdir(parents=True)
    (workspace / ".claude/skills/tea").symlink_to(outside)
    assert outside not in start().folders.readable


def test_a_link_out_and_back_opens_no_folder_outside(start, workspace, tmp_path):
    real = skill(workspace, kind="docs")
    (outside := tmp_path / "elsewhere").mkdir()
    (outside / "SKILL.md").symlink_to(real)
    (workspace / ".claude/skills").mkdir(parents=True)
    (workspace / ".claude/skills/tea").symlink_to(outside)
    assert outside not in start().folders.readable


def test_the_user_can_call_a_skill_that_the_model_cannot(start, workspace, api, use):
    skill(workspace, fields="disable-model-invocation: true", body="Brew $ARGUMENTS now.")
    agent = start()
    api.script(lambda seen: seen.text)
    assert respond(agent, r"/tea green \1").answer.startswith(r"Brew green \1 now.")
    assert "- tea" not in api.requests[0]["system"]
    assert use(agent, call("load_skill", name="tea"))[0]["is_error"]


def test_the_list_stays_bounded(start, workspace):
    for number in range(100):
        skill(workspace, f"s{number}", f"description: {'x' * 2000}")
    assert len(start().instructions[-1]) < MAX_CATALOGUE + 1000


def test_our_python_map_runs_in_the_sandbox(start, workspace, use):
    write(workspace / "a.py", "class A:\n    def b(self, c=1): ...")
    write(workspace / "bad.py", "def (")
    agent = start("--permission-mode", "bypassPermissions")
    out = use(agent, bash(f"python3 {OURS}/python-map/outline.py ."))[0]["content"]
    assert "    2      b(self, c=1)" in out and "bad.py: cannot be read" in out
