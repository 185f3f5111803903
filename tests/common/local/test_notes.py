"""The notes on the workspace, and the check of a rewrite."""

import json

import pytest

from common.local.workspace import named_in
from common.runtime.display.terminal import Terminal
from s01_agent_loop.code import build as s01
from s17_goal_loop.code import build as s17
from tests.common.local.conftest import action
from tests.helpers import blocks, write
from tests.machine import posix

DONE = "Action: answer\nDone."


def notes(agent):
    return [b["text"] for b in blocks(agent.messages, "text") if b["text"].startswith("[")]


def results(agent):
    return [block["content"] for block in blocks(agent.messages, "tool_result")]


@pytest.mark.parametrize("options", [{}, {"build": s01}])
def test_the_likeliest_file_goes_in_view_with_what_it_imports(local, workspace, capsys, options):
    write(workspace / "shop/login.py", "from shop.limits import LONG\nSESSION_MINUTES = LONG\n")
    (workspace / "shop/limits.py").write_bytes("\ufeffLONG = 20  # café\r\n".encode())
    write(workspace / "other.py", "UNRELATED = 1\n")
    agent = local(DONE, **options)
    agent.run("sessions end too soon")
    [note] = notes(agent)
    assert "other.py" in note and "UNRELATED" not in note
    assert "[shop/limits.py]\n```\nLONG = 20  # café\n```" in note
    assert "shows the model shop/login.py, shop/limits.py" in capsys.readouterr().out


def test_a_file_in_view_may_be_rewritten_but_one_seen_in_part_may_not(local, workspace):
    small = write(workspace / "a.txt", "one\n")
    long = write(
        workspace / "b.txt", text := "".join(f"line {n}\n" for n in range(300)) + "zebra\n"
    )
    other = text.replace("line", "row")
    writes = (
        action("write_file", path=p, content=c) for p, c in [("a.txt", "2"), ("b.txt", other)]
    )
    agent = local(*writes, DONE)
    agent.run("See a.txt, and the zebra in b.txt.")
    assert "zebra" in notes(agent)[0] and "line 150" not in notes(agent)[0]
    assert (small.read_text(), long.read_text()) == ("2\n", text)


@pytest.mark.parametrize("verdict", ["deny", "ask"])
def test_what_goes_in_view_passes_the_gate_and_asks_nothing(local, workspace, monkeypatch, verdict):
    monkeypatch.setattr(Terminal, "ask", lambda *args: pytest.fail("The user was asked."))
    rules = {"permissions": {verdict: ["Read(./pay*)"]}}
    write(workspace / ".claude/settings.json", json.dumps(rules))
    names = ["pay.txt", "pay-long.txt", ".env", "id_rsa"]
    for name in names:
        write(workspace / name, "canary\n" * (300 if "long" in name else 1))
    write(workspace / "open.txt", "public\n")
    agent = local(DONE, build=s17)
    agent.run(f"Look at open.txt {' '.join(names)}")
    assert "public" in str(agent.messages) and "canary" not in str(agent.messages)


@posix
def test_with_no_gate_hidden_ignored_and_linked_files_stay_out(local, workspace, tmp_path):
    write(workspace / ".gitignore", "keys.txt\n")
    for file in workspace / ".env", workspace / "keys.txt", tmp_path / "outside":
        write(file, "canary\n")
    (workspace / "link").symlink_to(tmp_path / "outside")
    agent = local(DONE, build=s01)
    agent.run("See .env, keys.txt and link.")
    assert "canary" not in str(agent.messages)


@posix
def test_each_step_is_followed_by_what_it_changed(local, workspace):
    write(workspace / "old.txt", "moved\n")
    write(workspace / "bad.sh", "echo bad.sh is broken; exit 3\n")
    commands = "true", "echo fresh >> new.txt; mv old.txt kept.txt", "sh bad.sh"
    agent = local(*(action("bash", command=command) for command in commands), DONE)
    agent.run("Go.")
    _, nothing, changed, failed = notes(agent)
    assert "changed no file" in nothing and "exit 3" in failed
    assert "kept.txt created, new.txt created, old.txt gone" in changed
    assert "fresh" in changed and "moved" not in changed


@pytest.mark.parametrize(
    "new, refusal",
    [("A\nb\n", "has only 2"), ("a\nb\nc\nd\n", "very text"), ("a\nd\n", ""), ("A\nb\nc\n", "")],
)
def test_a_rewrite_that_is_a_fragment_or_a_copy_is_refused(local, workspace, new, refusal):
    file = write(workspace / "x.txt", old := "a\nb\nc\nd\n")
    flags = ["--model", "local", "--aids", "plain-text,notes"]  # `retry` would drop the copy.
    agent = local(action("write_file", path="x.txt", content=new), DONE, flags=flags)
    agent.run("Change x.txt.")
    assert refusal in results(agent)[0] and file.read_text() == (old if refusal else new)


def test_a_second_job_does_not_overwrite_the_first(local, workspace):
    file = write(workspace / "x.txt", "a\nb\n")
    writes = (action("write_file", path="x.txt", content=text) for text in ("A\nb\n", "c\nd\n"))
    agent = local(*writes, DONE)
    agent.run("Change x.txt twice.")
    assert "none of the lines" in results(agent)[1] and file.read_text() == "A\nb\n"


def test_a_path_names_one_file_and_a_bare_name_names_each():
    files = ["a.py", "my notes.md", "one/web.ini", "two/web.ini", "test_a.py"]
    assert named_in('File "/tmp/x/one/web.ini", and test_a.py.', files) == files[2::2]
    assert named_in("web.ini or my notes.md?", files) == files[1:4]


@posix
def test_a_file_that_a_command_has_emptied_is_named(local, workspace):
    write(workspace / "a.txt", "b\na\n")
    agent = local(action("bash", command=": > a.txt"), DONE)
    agent.run("Go.")
    assert "a.txt emptied" in notes(agent)[1]
