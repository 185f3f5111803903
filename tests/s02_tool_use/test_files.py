"""Files as people really save them, and changes that the model has not seen."""

import os
import random
import unicodedata
from functools import partial

import pytest

from common.formats import images
from common.runtime.saved import files
from common.tools import dispatch
from oneloop.offline.script import call
from s02_tool_use.details import search
from s15_harness.code import build as s15
from tests.helpers import FREE, PNG, bash, write
from tests.machine import posix

NFD = partial(unicodedata.normalize, "NFD")
ENCODINGS = [("utf-8", ""), *((name, "\ufeff") for name in ("utf-8", "utf-16-le", "utf-16-be"))]


@pytest.fixture
def agent(start):
    return start(*FREE, build=s15)


@pytest.fixture
def ask(agent):
    return lambda name, **args: dispatch(agent, call(name, **args) | {"id": "1"})["content"]


def test_a_write_never_erases_a_change_that_was_not_read(ask, workspace):
    file = write(workspace / "f", "one two")
    ask("read_file", path="f")
    os.utime(file, (1, 1))
    assert "Wrote" in ask("write_file", path="f", content="one 2")
    before = file.stat()
    file.write_text("ONE 2")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "have not read" in ask("write_file", path="./f", content="x")
    assert "Changed" in ask("edit_file", path="f", old_text="2", new_text="3")
    assert "have not read" in ask("write_file", path="f", content="x")
    assert "ONE 3" in ask("read_file", path="f")
    assert "Wrote" in ask("write_file", path="f", content="x")


def test_nor_after_a_restart_or_a_childs_read(start, use, workspace):
    file = write(workspace / "f", "old")
    read, overwrite = call("read_file", path="f"), call("write_file", path="f", content="x")
    use(agent := start(*FREE, build=s15), read)
    file.write_text("mine")
    dispatch(agent.child("child"), read | {"id": "1"})
    assert use(agent, overwrite)[0]["is_error"]
    agent = start(*FREE, "--continue", build=s15)
    assert use(agent, overwrite)[0]["is_error"] and file.read_text("utf-8") == "mine"
    assert "Wrote" in use(agent, read, overwrite)[1]["content"]


@pytest.mark.parametrize("encoding, bom", ENCODINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_edit_changes_only_the_bytes_that_it_names(ask, workspace, encoding, bom, ending):
    chance, file = random.Random(f"{encoding}{bom}{ending}"), workspace / "f"
    pieces = [*"ab \t\n\n\\.*[$", "é", "ế", "ệ", "đ", "한", "が", "😀", "\u2028"]
    for _ in range(40):
        form = chance.choice(["NFC", "NFD"])
        head, old, new, tail = (
            "".join(chance.choices(pieces, k=chance.randrange(9))) for _ in "1234"
        )
        old = f"<ề{old}>"

        def saved(text, form=form):
            return (bom + unicodedata.normalize(form, text).replace("\n", ending)).encode(encoding)

        file.write_bytes(saved(f"{head}{old}{tail}\n"))
        assert "Changed 1 place" in ask("edit_file", path="f", old_text=old, new_text=new)
        assert file.read_bytes() == saved(f"{head}{new}{tail}\n")
        assert not {"\ufeff", "\r", "\ufffd"} & set(ask("read_file", path="f"))
        ask("write_file", path="f", content=unicodedata.normalize(form, f"{tail}\n{head}"))
        assert file.read_bytes() == saved(f"{tail}\n{head}")


def test_any_bytes_are_edited_exactly_or_left_alone(ask, workspace):
    chance, file = random.Random(2), workspace / "f"
    for _ in range(150):
        encoding, bom = chance.choice(ENCODINGS)
        head, tail = (chance.randbytes(chance.randrange(8)) for _ in "12")
        old, new = (bom.encode(encoding) + head + w.encode(encoding) + tail for w in ("<a>", "<b>"))
        file.write_bytes(old)
        result = ask("edit_file", path="f", old_text="<a>", new_text="<b>")
        assert result.startswith(("Changed", "ERROR: ValueError")), (old, result)
        assert file.read_bytes() == (old if result.startswith("ERROR") else new)


def test_accents_match_however_they_were_typed(ask, workspace):
    half = "Vi\u00ea\u0323t"  # as Windows' Vietnamese keyboard writes it
    file = write(workspace / "f", f"{NFD('café')} {half} = 1")
    assert "not in the file" in ask("edit_file", path="f", old_text="cafe", new_text="tea")
    assert ask("grep", pattern="^café Việt").startswith("f:1:")
    assert ask("grep", pattern="(?i)CAFÉ+ [^é]").startswith("f:1:")
    ask("edit_file", path="f", old_text="Việt = 1", new_text="Việt = 2")
    assert file.read_text("utf-8") == f"{NFD('café')} {half} = 2"
    write(workspace / NFD("thư.txt"), "")
    assert ask("glob", pattern="thư*") == NFD("thư.txt")


def test_another_encoding_is_named_and_never_mixed(ask, workspace):
    (workspace / "f").write_bytes("café 1".encode("latin-1"))
    assert "not UTF-8" in ask("read_file", path="f")
    assert "not UTF-8" in ask("edit_file", path="f", old_text="1", new_text="thé")
    assert "not UTF-8" in ask("write_file", path="f", content="caf\ufffd 2")
    assert (workspace / "f").read_bytes() == "café 1".encode("latin-1")


@posix
def test_the_owner_and_hard_links_stay(ask, workspace):
    file, owner = write(workspace / "f", "a"), os.getuid() or 1234
    os.chown(file, owner, -1)
    ask("edit_file", path="f", old_text="a", new_text="a long text")
    os.link(file, workspace / "twin")
    ask("read_file", path="f")
    ask("write_file", path="f", content="b")
    assert file.stat().st_uid == owner and (workspace / "twin").read_text("utf-8") == "b"
    assert sorted(os.listdir(workspace)) == ["f", "twin"]


@pytest.mark.parametrize("failing", [{1}, {2}, {2, 3}])
def test_a_failed_write_in_place_loses_nothing(ask, workspace, monkeypatch, failing):
    def overwrite(file, data, real=files.overwrite, number=iter(range(1, 9))):  # noqa: B008
        fails = next(number) in failing
        real(file, data[:1] if fails else data)
        if fails:
            raise OSError("No space left on device")

    os.link(write(workspace / "f", "old"), workspace / "twin")
    ask("read_file", path="f")
    monkeypatch.setattr(files, "overwrite", overwrite)
    result = ask("write_file", path="f", content="new")
    kept = result.partition("held before is in ")[2] or "f"
    assert "No space" in result and (workspace / kept).read_text("utf-8") == "old"


def test_glob_finds_names_with_brackets_and_lists_a_folder_once(ask, workspace, monkeypatch):
    names = ["pages/[id]/[...slug].vue", "a/b/c/d/e/f.py"]
    for name in names:
        write(workspace / name, "")
    assert (
        ask("glob", pattern="pages/[id]/*.vue") == ask("glob", pattern="**/[...slug].*") == names[0]
    )
    assert "1:" not in ask("grep", pattern="x", path="pages/[id]")
    listed, listdir = [], os.listdir
    monkeypatch.setattr(search.os, "listdir", lambda path: listed.append(path) or listdir(path))
    assert ask("glob", pattern="**/**/*/**/**/*.py") == names[1]
    assert len(listed) == len(set(listed))


def test_grep_reads_every_kind_of_text_and_goes_on_after_a_huge_line(ask, workspace):
    write(workspace / "a", "needle" + "x" * 5_000_000)
    for number, (encoding, bom) in enumerate(ENCODINGS):
        (workspace / f"b{number}").write_bytes(f"{bom}needle ế\r\nhay\r\n".encode(encoding))
    expected = [f"b{number}:1:needle ế" for number in range(4)]
    assert ask("grep", pattern="needle").splitlines()[1:] == expected
    assert ask("grep", pattern="^needle ế$").splitlines() == expected


def test_a_command_that_is_too_long_names_write_file(agent, use):
    assert "write_file" in use(agent, bash(f"echo {'x' * 2_200_000}"))[0]["content"]


def test_a_picture_is_shown_whatever_it_is_called(agent, use, workspace):
    (workspace / "a.jpg").write_bytes(PNG)
    (workspace / "big.png").write_bytes(PNG + bytes(images.MAX_BYTES))
    write(workspace / "notes.gif", "GIF is a format.")
    small, big, notes = use(
        agent, *(call("read_file", path=p.name) for p in sorted(workspace.iterdir()))
    )
    assert small["content"][1]["source"]["media_type"] == "image/png"
    assert "smaller copy" in big["content"] and "is a format" in notes["content"]


@pytest.mark.parametrize("old_text", ["def f():\n    return 1", "def  f():\n\treturn 2"])
def test_an_edit_that_misses_shows_the_nearest_lines(ask, workspace, old_text):
    write(workspace / "f", "import os\n\ndef f():\n\treturn 1\n")
    told = ask("edit_file", path="f", old_text=old_text, new_text="x")
    assert "line 3" in told and told.endswith("\ndef f():\n\treturn 1")
    assert "nearest" not in ask("edit_file", path="f", old_text="zebra", new_text="x")


@pytest.mark.parametrize("path", ["f", "new"])
def test_line_numbers_are_not_written_into_a_file(ask, workspace, path):
    file = write(workspace / "f", "one\n\n  three\n")
    assert "line numbers" in ask("write_file", path=path, content=ask("read_file", path="f"))
    assert "line numbers" in ask("write_file", path="f", content="1  one\n2  \n3    three")
    assert file.read_text() == "one\n\n  three\n" and not (workspace / "new").exists()
    for honest in "1. one\n2. two\n", "2021  5\n2022  7\n", "1  a\n2  b\n", "   1\n   2\n":
        assert "Wrote" in ask("write_file", path=path, content=honest)


@pytest.mark.parametrize(
    "placeholder",
    ["# rest of the file unchanged", "// ... existing code ...", "[Other rows remain the same]"],
)
def test_a_write_that_drops_lines_is_refused_or_says_so(ask, workspace, placeholder):
    file = write(workspace / "f", text := "".join(f"row {n}\n" for n in range(180)))
    ask("read_file", path="f")
    assert "179 lines would be lost" in ask("write_file", path="f", content=f"row 0\n{placeholder}")
    assert file.read_text() == text
    assert "removed" not in ask("write_file", path="f", content=text.replace("row 7\n", "seven\n"))
    assert "removed 180 of its 180 lines" in ask("write_file", path="f", content="row 180\n")
