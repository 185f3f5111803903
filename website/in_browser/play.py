"""`--model you` in a page, in a playground that is held in memory."""

from functools import partial

from common.agent import Agent
from common.runtime.start.config import load_config
from common.runtime.start.launch import prepare
from common.text import clip
from common.waiting import wake
from course.chapters import find_chapter
from course.start.cli import set_up
from course.start.prompts import respond
from course.start.turns import take_turn
from course.start.workspace import playground
from website.in_browser.display import Page, send


def play(name: str, mode: str) -> None:
    chapter, config = find_chapter(name), load_config()
    flags = ["--model", "you", "--workspace", str(playground(config.home))]
    if chapter.short >= "s03":
        flags += ["--permission-mode", mode]
    agent = prepare(chapter.build, flags)
    agent.display = display = Page()
    display.before_reading = partial(show_state, agent)
    with set_up(agent, chapter.name, config):
        if chapter.short >= "s04":
            from s04_hooks.demo import check_syntax
            from s04_hooks.idea import on

            on(agent, "PostToolUse", check_syntax, matcher="Edit|Write")
            display.note("The s04 demo's Python hook is on: it checks each .py file that changes.")
        while True:
            if notice := agent.inbox.take():
                take_turn(agent, partial(wake, agent, notice))
            elif line := display.line("> ", [*agent.slash_commands], lambda: bool(agent.inbox)):
                take_turn(agent, partial(respond, agent, line))


def show_state(agent: Agent) -> None:
    files = {
        path.relative_to(agent.workspace).as_posix(): path.read_text("utf-8", errors="replace")
        for path in sorted(agent.workspace.rglob("*"))
        if path.is_file()
    }
    send(messages=agent.messages, files={name: clip(text, 20_000) for name, text in files.items()})
