import os
import threading
import time
from dataclasses import replace

import pytest

from common.marks import APPROVED
from common.services import disk
from oneloop.offline.script import call
from s02_tool_use.code import build as s02
from tests.helpers import bash
from tests.machine import WINDOWS


@pytest.fixture
def build():
    return s02


@pytest.fixture
def ask(agent, use):
    return lambda name, **args: use(agent, call(name, **args))[0]["content"]


def edit(path, old, new, **args):
    return call("edit_file", path=path, old_text=old, new_text=new, **args)


def test_a_large_file_is_read_whole_by_following_the_pages(ask, workspace):
    lines = [f"line {number} {'x' * 60}" for number in range(1, 3001)]
    (workspace / "big").write_text("\n".join(lines))
    got, page = [], ["offset=1.]"]
    while "offset=" in page[-1]:
        page = ask("read_file", path="big", offset=int(page[-1][:-2].split("=")[1])).splitlines()
        got += [line.split(maxsplit=1)[1] for line in page if "offset=" not in line]
    assert got == lines


@pytest.mark.parametrize(
    "saved, args, shown",
    [
        (b"\xef\xbb\xbfcaf\xc3\xa9\r\nb\r\n", {}, "   1  café\n   2  b"),
        (b"a\nb\nc", {"offset": 2, "limit": 1}, "   2  b\n[The file goes on. Read on with"),
        (b"x" * 500_000 + b"\nb", {}, "x[... the line goes on]\n   2  b"),
        (b"", {}, "(the file is empty)"),
        (b"a\n", {"offset": 5}, "ends before line 5"),
        (b"\x89PNG\0\0", {}, "f is a binary file (6 bytes)"),
    ],
    ids=["bom-crlf", "page", "long-line", "empty", "past-end", "binary"],
)
def test_read_file(ask, workspace, saved, args, shown):
    (workspace / "f").write_bytes(saved)
    assert shown in ask("read_file", path="f", **args)


def test_what_is_not_an_ordinary_file_is_refused(ask, workspace):
    os.mkfifo(workspace / "pipe")
    assert "special file" in ask("read_file", path="pipe")
    assert "a folder or a special file" in ask("write_file", path=".", content="")
    assert "Look for it with glob" in ask("read_file", path="missing")


@pytest.mark.parametrize(
    "before, old, new, after",
    [
        (b"alpha\r\nbeta\r\nend", "alpha\nbeta", "a\nb\nc", b"a\r\nb\r\nc\r\nend"),
        (b"\xef\xbb\xbfalpha\r\n", "alpha", "a\nb", b"\xef\xbb\xbfa\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", "b", "x\ny", b"a\r\nx\ny\nc\r\n"),
        (b"a\rb\rc\r", "a\nb", "x\ny\nz", b"x\ry\rz\rc\r"),
        (b"a\r\nb", "\nb", "\nc\nd", b"a\r\nc\r\nd"),
        (b"a\nb\n", "a\r\nb", "c\r\nd", b"c\nd\n"),
        (b"caf\xe9 = (1)\n", "(1)", r"\1 \g<0>", b"caf\xe9 = \\1 \\g<0>\n"),
    ],
)
def test_an_edit_changes_no_other_byte(agent, use, workspace, before, old, new, after):
    (workspace / "f").write_bytes(before)
    (workspace / "f").chmod(0o751)
    assert use(agent, edit("f", old, new))[0]["content"] == "Changed 1 place in f."
    assert (workspace / "f").read_bytes() == after
    assert WINDOWS or (workspace / "f").stat().st_mode & 0o777 == 0o751


@pytest.mark.parametrize(
    "old, complaint",
    [("x", "matches 2 places"), ("aa", "matches 2 places"), ("q", "not in the"), ("", "old_text")],
)
def test_an_edit_needs_exactly_one_match(agent, use, workspace, old, complaint):
    (workspace / "f").write_text("x x aaa")
    [result] = use(agent, edit("f", old, "y"))
    assert result["is_error"] and complaint in result["content"]
    assert (workspace / "f").read_text() == "x x aaa"


def test_replace_all(agent, use, workspace):
    (workspace / "f").write_text("x x")
    assert "2 places" in use(agent, edit("f", "x", "xy", replace_all=True))[0]["content"]
    assert (workspace / "f").read_text() == "xy xy"


def test_a_file_past_the_limit_is_not_edited(agent, use, workspace):
    (workspace / "f").write_bytes(b"a" + b"x" * disk.MAX_EDIT)
    assert "is over 10,000,000 bytes" in use(agent, edit("f", "a", "b"))[0]["content"]


def test_a_write_that_fails_half_way_leaves_the_old_file(ask, workspace, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    (workspace / "f").write_text("old")
    ask("read_file", path="f")
    monkeypatch.setattr(os, "fsync", disk_full)
    assert "No space left" in ask("write_file", path="f", content="new")
    assert [(path.name, path.read_text()) for path in workspace.iterdir()] == [("f", "old")]


def test_a_write_makes_folders_and_keeps_a_symlink(ask, workspace):
    ask("write_file", path="a/b/thư.txt", content="1")
    (workspace / "link").symlink_to("a/b/thư.txt")
    ask("write_file", path="link", content="2")
    assert (workspace / "link").is_symlink() and (workspace / "a/b/thư.txt").read_text(
        "utf-8"
    ) == "2"


@pytest.mark.parametrize("folder", ["../work-2", "{outside}", "door", "sub/../door", "~"])
def test_file_tools_stay_inside_the_workspace(agent, use, workspace, monkeypatch, folder):
    outside = workspace.with_name("work-2")
    outside.mkdir()
    (outside / "canary").write_text("secret")
    (workspace / "door").symlink_to(outside)
    (workspace / "dangling").symlink_to(outside / "new")
    monkeypatch.setenv("HOME", str(outside))
    folder = folder.format(outside=outside)
    results = use(
        agent,
        call("read_file", path=f"{folder}/canary"),
        call("write_file", path=f"{folder}/new", content="x"),
        call("write_file", path="dangling", content="x"),
        edit(f"{folder}/canary", "secret", "x"),
        call("glob", pattern=f"{folder}/*"),
    )
    assert all("outside the workspace" in result["content"] for result in results)
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("canary", "secret")]
    for pattern in ("**/canary", "*/canary", "*/../../work-2/*"):
        assert "Nothing matches" in use(agent, call("glob", pattern=pattern))[0]["content"]


def test_a_read_only_root_can_be_read_but_not_written(agent, ask, tmp_path):
    (tmp_path / "user/f").write_text("text")
    agent.folders.readable.append(tmp_path / "user")
    assert ask("read_file", path="~/f").endswith("text")
    assert "outside" in ask("write_file", path="~/f", content="")


def test_an_approved_path_holds_for_its_call_alone(agent, ask, tmp_path):
    marks = {APPROVED: tmp_path / "user/f"}
    agent.around_tool.append(lambda agent, inner, call: inner(replace(call, marks=marks)))
    assert "Wrote" in ask("write_file", path="~/f", content="")
    assert "outside" in ask("write_file", path="~/g", content="")
    agent.around_tool.pop()
    assert "outside" in ask("write_file", path="~/f", content="")


def test_glob(ask, workspace):
    for name in ("a.py", "src/b.py", "src/deep/c.py", "src/d.txt", ".venv/e.py", "app/[id]/f.js"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).touch()
    assert ask("glob", pattern="**/*.py").split() == ["a.py", "src/b.py", "src/deep/c.py"]
    assert ask("glob", pattern="src/*").split() == ["src/b.py", "src/d.txt", "src/deep/"]
    assert ask("glob", pattern=".venv/**") == ".venv/e.py"
    assert ask("glob", pattern="a.py") == "a.py"
    assert ask("glob", pattern="**/*.js") == "app/[id]/f.js"
    assert "not supported" in ask("glob", pattern="*.{py,js}")
    for number in range(600):
        (workspace / f"{number}.log").touch()
    assert ask("glob", pattern="*.log").splitlines()[500:] == [
        "[More than 500 paths match. Narrow the pattern.]"
    ]


def test_two_edits_and_a_read_in_one_reply(agent, use, workspace):
    (workspace / "f").write_text("a b")
    read = call("read_file", path="f")
    results = use(agent, read, edit("f", "a", "1"), edit("f", "b", "2"), read)
    assert (results[0]["content"], results[3]["content"]) == ("   1  a b", "   1  1 2")


def test_reads_overlap_and_nothing_else_does(agent, use, workspace):
    running, company, together = set(), {}, threading.Barrier(2, timeout=30)

    def watch(agent, inner, call):
        running.add(call.id)
        if call.effect.kind == "read":
            together.wait()
        time.sleep(0.1 if call.args.get("path") == "slow" else 0.01)
        company[call.id] = {other[-1] for other in set(running)}
        output = inner(call)
        running.remove(call.id)
        return output

    agent.around_tool.append(watch)
    (workspace / "slow").write_text("slow")
    (workspace / "fast").write_text("fast")
    reads = [call("read_file", path="slow"), call("read_file", path="fast")]
    results = use(agent, *reads, bash("true"), call("write_file", path="f", content=""), *reads)
    assert (company["toolu_03"], company["toolu_04"]) == ({"3"}, {"4"})
    assert [result["content"][-4:] for result in results[:2] + results[4:]] == ["slow", "fast"] * 2
