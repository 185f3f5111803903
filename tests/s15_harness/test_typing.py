"""Esc, steering, Shift-Tab, @path and !command, and how answers and results are shown."""

import io
import json
import re
import sys

import pexpect
import pytest
from rich.console import Console, Group

from common.runtime.display.excerpt import excerpt
from common.runtime.display.terminal import Terminal
from common.start.prompts import respond
from tests.helpers import READY, ROOT, bash, eventually, write, write_settings

WAIT = "touch up; until [ -e go ]; do sleep 0.02; done"


def test_the_keys_of_a_turn(spawn, api, workspace, tmp_path):
    hook = {"type": "command", "command": "! grep -q password || exit 2"}
    rules = {"allow": ["Bash(./wait)"]}
    hooks = {"UserPromptSubmit": [{"hooks": [hook]}]}
    write_settings(tmp_path / "user", permissions=rules, hooks=hooks)
    write(workspace / "wait", WAIT + "; rm up go").chmod(0o755)
    write(workspace / "notes.txt", "the till is old")
    child = spawn([sys.executable, str(ROOT / "s15_harness/code.py"), "--sandbox", "off"])

    def is_up():
        child.expect([pexpect.TIMEOUT], timeout=0.01)  # Unread, the terminal would fill up.
        return (workspace / "up").exists()

    def while_it_runs(keys, shown):
        eventually(is_up)
        child.send(keys)
        child.expect_exact(shown)
        (workspace / "go").touch()
        eventually(lambda: not (workspace / "go").exists())

    # A line that is typed ahead steers, and does not answer the question that comes next.
    wait = bash("./wait")
    api.script([wait, bash("touch canary")], wait, "Done.")
    child.send("Go.\r")
    while_it_runs("y\ruse tabz\x7fs\r", "waiting: use tabs")
    child.expect("Allow")
    child.send("n\r")
    while_it_runs("my password\r/cost\rhalf", "» half")
    child.expect("A hook blocked that line")
    child.expect("Done")
    child.expect("tokens in")
    assert "y\\nuse tabs" in json.dumps(api.requests[1]) and "password" not in str(api.requests)
    assert not (workspace / "canary").exists()

    # The unfinished line is still there, also after Shift-Tab.
    child.expect("half")
    child.send("\x1b[Z")
    child.expect("Mode: acceptEdits")
    child.expect(READY)
    child.send(" of @no\t")
    child.expect("tes.txt")
    api.script(wait)
    child.send("\r")
    eventually(is_up)
    child.send("\x1b")
    child.expect("Interrupted")
    assert re.search("half of @notes.txt.*the till is old", str(api.requests[-1]))

    child.expect(READY)
    api.script(bash("touch canary"))
    child.send("Again.\r")
    child.expect("Allow")
    child.send("\x1b")
    child.expect("Interrupted")


def test_a_path_is_read_under_the_rules(start, api, workspace):
    for name in "a b.txt", "src/c.py", ".env":
        write(workspace / name, f"text of {name}")
    write_settings(workspace, permissions={"deny": ["Read(./.env)"]})
    api.script("Seen.")
    respond(start(), 'See @"a b.txt", (@src) and @.env. Mail me@src, or @nobody')
    sent = api.requests[0]["messages"][0]["content"][0]["text"]
    assert "text of a b.txt" in sent and "src/c.py" in sent and "text of .env" not in sent
    assert sent.count("which the user named") == 3


def test_your_own_command_asks_nothing_and_the_model_sees_it(agent, api, workspace, capsys):
    respond(agent, r"!touch made; printf '\033[31mred\033[0m'")
    assert (workspace / "made").exists() and "red\nexit=0" in capsys.readouterr().out
    api.script("Seen.", "A picture.")
    respond(agent, "What happened?")
    assert "exit=0]\\nred" in json.dumps(api.requests[0])
    assert respond(agent, "![a](b.png)").answer == "A picture."


def test_a_test_runs_verdict_is_shown_and_the_rest_on_request(start, use, capsys):
    agent = start("--permission-mode", "bypassPermissions")
    use(agent, bash(r"seq 100 150; printf '\033[32m7 passed\033[0m\n'; seq 9 >&2"))
    shown = capsys.readouterr().out
    assert "  7 passed\n" in shown and "125" not in shown and "48 more lines" in shown
    respond(agent, "/output")
    assert "\n125\n" in capsys.readouterr().out and respond(agent, "/output 2").problem
    assert excerpt("a\nb") == ["a", "b"] and excerpt("") == []


ANSWER = """# Title

Some **bold** words, a List<T>, and [a link](http://a.invalid).
A second line, with \x1b[2J and \x1b]8;;x\x07 and &#27;c.

1. one

   more of one
2. two

```python
def f():

    return "LONG"
```
| a | b |
|---|---|
| 1 | 2 |
""".replace("LONG", "x " * 60)


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_an_answer_is_rendered_however_it_is_cut_and_cannot_drive_the_terminal(size):
    terminal = Terminal()
    terminal.console = Console(file=io.StringIO(), force_interactive=True, soft_wrap=True, width=80)
    terminal._foot = Group  # Only what stays on the screen.
    for at in range(0, len(ANSWER), size):
        terminal.stream(ANSWER[at : at + size])
    terminal.close()
    shown = terminal.console.file.getvalue()
    assert "Some bold words, a List<T>, and a link (http://a.invalid).\nA second" in shown
    assert f'def f():\n\n    return "{"x " * 60}"\n' in shown and "\x1b" not in shown
    assert shown.count("Title") == 1 and " 2 two" in shown and "|" not in shown


def test_a_piped_answer_stays_plain(agent, api, capsys):
    api.script("Some **bold** words.")
    agent.run("Go.")
    assert "Some **bold** words." in capsys.readouterr().out
