"""A real process on a real pseudo-terminal."""

import re
import sys

import pexpect

from tests.helpers import READY, bash, enter, eventually, has_ended, pid_in


def test_typing_pasting_history_and_ctrl_c(program, spawn, api, workspace):
    def prompt():
        return api.requests[-1]["messages"][-1]["content"][0]["text"]

    child = spawn(program)
    api.script("one", "two", "three", bash("sleep 60 & echo $! > pid; wait"), "four")
    enter(child, "\x1b[200~first\r\rsecond\x1b[201~", "model call")
    assert prompt() == "first\n\nsecond"
    enter(child, "Tiếng Việt 你好吗\x7f", "model call")
    assert prompt() == "Tiếng Việt 你好"
    enter(child, "\x1b[A!", "model call")
    assert prompt() == "Tiếng Việt 你好!"

    child.send("wait\r")
    command = pid_in(workspace / "pid")
    child.expect("Ctrl-C stops")
    child.sendintr()
    child.expect("Interrupted")
    child.expect(READY)
    eventually(lambda: has_ended(command))
    enter(child, "again", "four")
    api.always("[]")  # Memory asks what is worth keeping.
    child.sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0


def test_no_color_is_respected(program, spawn, api, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    child = spawn(program)
    api.script(bash("true"), "Done.")
    enter(child, "Go.", "model calls")
    assert set(re.findall("\x1b\\[([\\d;]*)m", child.logfile_read.getvalue())) <= {"", "0"}


WAKER = """
import pathlib, threading, time
from course.main import main
from common.inbox import Notice

def build(agent):
    def later():
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
        other = threading.Thread(target=agent.display.say, args=["Meanwhile."])
        answer = agent.display.ask(other.start, "May I? ", agent.cancel)
        agent.inbox.put(Notice(f"answered {answer}", "job"))
    threading.Thread(target=later, daemon=True).start()

main(build)
"""


def test_another_thread_can_ask_and_wake_without_losing_the_draft(spawn, api, workspace):
    (workspace / "waker.py").write_text(WAKER)
    child = spawn([sys.executable, "waker.py"])
    api.script(lambda seen: f"<{seen.text}>", lambda seen: f"<{seen.text}>")
    child.send("half-typed")
    child.expect("typed")
    (workspace / "go").touch()
    child.expect("May I")
    assert child.expect(["Meanwhile", pexpect.TIMEOUT], timeout=0.5) == 1
    assert "Meanwhile" not in child.logfile_read.getvalue()
    child.send("y\r")
    child.expect("Meanwhile")  # It waited for the answer.
    child.expect("model call")
    child.expect(READY)
    enter(child, " prompt", "model call")
    sent = [request["messages"][-1]["content"][0]["text"] for request in api.requests]
    assert sent == ["answered y", "half-typed prompt"]


SLOW_TO_PROMPT = """
import pathlib, time
from course.main import main

def build(agent):
    class Garbage:
        def __del__(self):  # Python drops a KeyboardInterrupt that is raised in a finalizer.
            while agent.messages and not pathlib.Path("go").exists():
                print("Between.", flush=True)
                time.sleep(0.1)
    agent.inbox.take = lambda: Garbage() and None

main(build)
"""


def test_ctrl_c_between_a_turn_and_the_prompt_is_not_lost(spawn, api, workspace):
    (workspace / "slow.py").write_text(SLOW_TO_PROMPT)
    child = spawn([sys.executable, "slow.py"])
    api.script("Done.")
    child.send("Go.\r")
    child.expect("Between.")
    child.sendintr()
    (workspace / "go").touch()
    assert child.expect(["Ctrl-D or /exit quits", "KeyboardInterrupt"]) == 0
    child.sendeof()
    child.expect("Saved.")
    assert child.getecho()  # The shell gets its terminal back as it was.


def test_the_demo_ends_by_offering_to_play_the_model(spawn, monkeypatch, workspace):
    for name in "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY":
        monkeypatch.delenv(name)
    unconfigured = "from common.runtime import config; from course.main import main\n"
    unconfigured += "from s01_agent_loop import code\n"
    unconfigured += "config.COURSE_ENV = config.Path('none'); main(code.build)"
    child = spawn([sys.executable, "-c", unconfigured])
    assert "oneloop setup" in child.logfile_read.getvalue()
    enter(child, "p", "You play the model")
    enter(child, "Make a file.", "You are the model now")
    child.send("ba\t")
    child.expect("sh")
    for keys, label in ("", "command"), ("touch made", "timeout"):
        child.send(keys + "\r")
        child.expect(label)
    enter(child, "", "tool_result")
    enter(child, "Made.", "2 model calls")
    assert (workspace / "made").exists()
