"""Small faults that daily use would meet."""

import asyncio
import io
import sys

import pytest
from rich.console import Console

from common.runtime.display import markdown
from common.runtime.display.keyboard import LONGEST_LINE
from common.runtime.display.terminal import Terminal
from common.start.prompts import respond
from common.tools import tool
from course import cli
from oneloop.chapters import find_chapter
from oneloop.offline.script import call
from tests.helpers import FREE, bash, blocks


def test_no_command_waits_for_an_editor_or_a_pager(agent, use, repository, monkeypatch):
    for name in "EDITOR", "GIT_EDITOR", "PAGER":
        monkeypatch.setenv(name, "sleep 60; true")
    who = "-c user.name=a -c user.email=a@example.com"
    command = f"git {who} commit --amend && echo paged | $PAGER && $EDITOR"
    assert use(agent, bash(command, timeout=10))[0]["content"].startswith("exit=0")


@pytest.mark.parametrize("frame", [r"\r%d of 9000", r"%d of 9000\r"])
def test_a_progress_bar_gives_its_last_frame(agent, use, frame):
    command = rf"printf 'one\r\n'; printf '{frame}' $(seq 9000); printf '\ntwo'"
    lines = use(agent, bash(command))[0]["content"].splitlines()
    assert lines[-3:] == ["one", "9000 of 9000", "two"]


def test_a_conversation_follows_its_renamed_project(offline, api, home, tmp_path):
    (old := tmp_path / "old").mkdir()
    api.script("One.", "Two.", "Three.")
    assert cli.run(["run", "s01", "--workspace", str(old), "-p", "Hi"]) == 0
    id = next(home.glob("projects/*/conversations/*.jsonl")).stem
    there = ["run", "s01", "--workspace", str(new := old.rename(tmp_path / "new")), "-p", "More"]
    assert cli.run([*there, "--resume", id]) == 0 and cli.run([*there, "--continue"]) == 0
    texts = [block["text"] for block in blocks(api.requests[-1]["messages"], "text")]
    moved = f"The project has moved. The workspace is now {new}."
    assert texts == ["Hi", "One.", moved, "More", "Two.", "More"]


@pytest.mark.parametrize(
    "text, kept",
    [
        ("See pkg/__init__.py and __main__.", "pkg/__init__.py and __main__"),
        (r"2*3*4 in C:\_x\*", r"2*3*4 in C:\_x\*"),
        ("| a | b |\n|---|---|\n| `x | y` | last |", "last"),
        ("| a | b |\n|---|---|\n| " + "folder/" * 20 + "end.py | c |", "end.py"),
        ("".join(f"{'  ' * n}- item{n}\n" for n in range(14)) + "after", "after"),
        ("**Bold** and *slanted*.", "Bold and slanted."),
        ("```python\nx = 1\n```", "x = 1"),
    ],
)
def test_no_character_of_an_answer_is_lost(text, kept):
    drawn = markdown.rendered(text, Console(width=60)).plain
    assert kept in drawn and "```" not in drawn


def test_a_long_list_is_not_parsed_again_at_every_line(monkeypatch):
    parsed, real = [], markdown.whole_blocks
    monkeypatch.setattr(markdown, "whole_blocks", lambda t: parsed.append(len(t)) or real(t))
    terminal = Terminal()
    terminal.console = Console(file=io.StringIO(), force_interactive=True)
    for number in range(600):
        terminal.stream(f"- This is item {number} of the list.\n")
    terminal.close()
    assert sum(parsed) < 10 * parsed[-1] and "item 599" in terminal.console.file.getvalue()


def test_a_short_name_works_after_a_mistyped_one(start):
    agent = start(*FREE, build=find_chapter("s15").build)
    for name in "hiaku", "haiku":
        respond(agent, f"/model {name}")
    assert agent.model_id.startswith("claude-haiku")


def test_a_tool_may_have_an_argument_named_agent(agent, use):
    @tool
    def book(agent: str, call: int) -> str:
        return f"{agent} {call}"

    agent.add_tools(book)
    assert use(agent, call("book", agent="Ann", call=2))[0]["content"] == "Ann 2"


def test_async_tools_share_one_event_loop(agent, use):
    loops = []

    @tool
    async def look() -> bool:
        loops.append(asyncio.get_running_loop())
        return loops[0] is loops[-1] and not loops[0].is_closed()

    agent.add_tools(look)
    assert [r["content"] for r in use(agent, call("look"), call("look"))] == ["true", "true"]


def test_an_endless_piped_line_is_refused(offline, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", stdin := io.StringIO("x" * 2 * LONGEST_LINE))
    assert cli.run(["run", "s01"]) == 2 and stdin.tell() == LONGEST_LINE
    assert "The prompt is over" in "".join(capsys.readouterr())


def test_the_version(capsys):
    assert cli.run(["--version"]) == 0 and capsys.readouterr().out.startswith("One Loop 0.")
