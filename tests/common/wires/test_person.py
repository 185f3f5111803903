"""`--model you`, with piped lines. tests/common/kernel/test_terminal.py types them."""

import io
import sys

import pytest

from common.ports import Display, Request
from common.runtime.wires.person import Typing
from common.runtime.wires.person_view import View
from course.main import run as run_chapter
from oneloop.chapters import find_chapter
from s02_tool_use.idea import edit_file, read_file
from tests.helpers import CHAPTERS, FREE, write


@pytest.fixture
def play(monkeypatch, capsys):
    def play(chapter, *lines, flags=()):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        code = run_chapter(find_chapter(chapter).build, ["--model", "you", *flags])
        return code, "".join(capsys.readouterr())

    return play


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_chapter_can_be_played(play, chapter):
    moves = 'call bash {"command": "echo 6x7"}', "It is 42.", "Thanks.", "You are welcome."
    code, out = play(chapter, "Go.", *moves)
    assert code == 0 and "│   6x7" in out and "\nIt is 42.\n" in out and "You play the model" in out
    assert out.count("You are a coding agent") == out.count("bash(command, timeout?") == 1
    assert out.count("│   Go.") == 1


def test_a_name_alone_asks_for_each_argument(play, workspace):
    write(workspace / "a", "one one")
    edit = "edit_file", "a", "one", '"hai"', "yes"
    plan = "call todo_write", "Đi chợ", "in_progress", "Cook", "pending", ""
    code, out = play("s05", "Go.", *edit, *plan, "Done.", flags=FREE)
    assert code == 0 and (workspace / "a").read_text() == '"hai" "hai"'
    assert "[>] Đi chợ" in out and "[ ] Cook" in out


def test_several_calls_in_one_reply(play):
    first, second = 'call bash {"command": "echo a"} +', ("bash +", "echo b", "5")
    code, out = play("s01", "Go.", first, *second, "oops", "", "Done.")
    assert code == 0 and out.count("tool_result for") == 2 and "[2 model calls" in out


@pytest.mark.parametrize(
    "line, error",
    [
        ('call bahs {"command": "ls"}', "LookupError: there is no tool named 'bahs'"),
        ("call bahs", "LookupError"),
        ('call bash {"cmd": "ls"}', "bash accepts: command (string)"),
        ("call bash {command: ls", "must be a JSON object"),
        ("call bash ls", "must be a JSON object"),
    ],
)
def test_a_mistyped_call_gets_a_models_error(play, line, error):
    code, out = play("s01", "Go.", line, "bash is hard.")
    assert code == 0 and error in out.partition("(error)")[2] and "\nbash is hard.\n" in out


@pytest.mark.parametrize(
    "answer, runs, told",
    [(["y"], True, "exit=0"), (["no, keep it"], False, "said no: keep it"), ([], False, "nobody")],
)
def test_the_gate_is_real(play, workspace, answer, runs, told):
    code, out = play("s03", "Go.", 'call bash {"command": "touch canary"}', *answer, "Over.")
    assert code == 0 and (workspace / "canary").exists() == runs
    assert told in out.partition("tool_result")[2] and "\nOver.\n" in out


def test_each_childs_turn_is_labelled_and_kept_whole(play):
    child = 'call delegate {"prompt": "Look.", "agent_type": "explorer"}'
    look = "glob", "*"
    code, out = play("s06", "Go.", f"{child} +", child, "One.", *look, "Two.", "Both.")
    assert code == 0 and "What explorer-1's model is sent" in out and "model [explorer-2]>" in out
    assert "You are a subagent" in out and "│   One." in out and "│   Two." in out


def test_a_summary_is_asked_for_and_can_be_skipped(play):
    code, out = play("s08", "Go.", "Hi.", "/compact", "", "/compact", "We met.", "More.", "Yes.")
    assert code == 0 and "You skipped" in out and "Summarise this transcript" in out
    assert "Compacted 2 messages" in out and "│   We met." in out


def test_a_verdict_needs_no_json(play):
    code, out = play("s17", "Done.", "/form", "met", "I saw it.", flags=["--goal", "x"])
    assert code == 0 and "The goal is met: I saw it." in out


def test_with_p_the_piped_lines_are_the_models(play, workspace):
    write(workspace / "long", "".join(f"line {n}.\n" for n in range(100)) + "\x1b[2J")
    code, out = play("s02", "read_file", "long", "", "", "/all", "Long.", flags=["-p", "Go."])
    assert code == 0 and out.startswith("Long.\n") and "\x1b" not in out
    assert (out.count("line 50."), out.count("line 99.")) == (1, 2)


def test_the_end_of_input_ends_the_turn(play):
    assert play("s01", "Go.", "bash")[0] == 130


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("", ["read_file", "edit_file"]),
        ("call r", ["call read_file"]),
        ("call read_file ", [f'call read_file {{"{n}": ' for n in ("path", "offset", "limit")]),
        ('call read_file {"path": "a", "o', ['call read_file {"path": "a", "offset": ']),
        ("I think so", []),
    ],
)
def test_completion(typed, offered):
    request = Request({"tools": [read_file.schema(), edit_file.schema()]}, None, Display())
    assert Typing(request, View()).suggest(typed) == offered
