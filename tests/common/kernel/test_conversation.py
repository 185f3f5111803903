import json
import os
import signal
import subprocess

import pytest

from common.runtime.saved.conversation import SavedConversation
from common.types import SetupError
from course.main import run as run_chapter
from s02_tool_use.code import build as s02
from tests.helpers import bash, eventually, has_ended, pid_in
from tests.machine import posix


def test_continue_restores_history_state_system_and_tools(start, api, use):
    first = start()
    first.state["mine"] = ["việc một"]
    use(first, bash("echo 你好"))
    second = start("--continue", build=s02)  # As after an upgrade that added tools.
    assert (second.messages, second.state) == (first.messages, first.state)
    assert second.conversation.context_tokens == first.conversation.context_tokens > 0
    use(second, bash("true"))
    assert api.requests[-1]["tools"] == api.requests[0]["tools"]
    assert start("--resume", first.conversation.id).messages == second.messages


def test_a_file_cut_at_any_point_resumes_with_a_valid_history(start, api, use):
    agent = start()
    use(agent, bash("true"), bash("true"))
    path, whole = agent.conversation.path, agent.conversation.path.read_bytes()
    ends = [index + 1 for index, byte in enumerate(whole) if byte == ord("\n")]
    for size in [*ends, *(end - 5 for end in ends[1:])]:
        path.write_bytes(whole[:size])
        api.script("Back.")
        resumed = start("--continue")
        assert resumed.run("Go on.").answer == "Back."
        assert start("--continue").messages == resumed.messages


def test_a_replaced_history_resumes_and_the_old_one_stays_on_disk(start, use):
    agent = start()
    use(agent, bash("echo long ago"))
    summary = [{"role": "user", "content": [{"type": "text", "text": "A summary."}]}]
    agent.conversation.replace(summary)
    use(agent, bash("true"))
    assert start("--continue").messages == agent.messages and agent.messages[:1] == summary
    assert "long ago" in agent.conversation.path.read_text()


@pytest.mark.parametrize(
    "line, complaint",
    [("{oops", "damaged at line 1"), (json.dumps({"type": "conversation", "version": 2}), "newer")],
)
def test_an_unreadable_file_is_named_and_left_alone(start, use, line, complaint):
    agent = start()
    use(agent, bash("true"))
    path = agent.conversation.path
    path.write_text(spoiled := f"{line}\n{path.read_text('utf-8')}")
    with pytest.raises(SetupError, match=complaint):
        start("--continue")
    assert path.read_text() == spoiled


def test_one_conversation_cannot_be_open_twice(agent, use, home):
    use(agent, bash("true"))
    with pytest.raises(SetupError, match="open elsewhere"):
        SavedConversation(home, {}, print).load(agent.conversation.path)


def test_another_chapters_conversation_is_refused_by_name(offline, api, chapter, capsys):
    api.script("Hi.")
    run_chapter(chapter.build, ["-p", "Go.", "--output-format", "json"])
    saved = json.loads(capsys.readouterr().out)["session_id"]
    assert run_chapter(s02, ["--resume", saved]) == run_chapter(s02, ["--continue"]) == 2
    assert f"belongs to {chapter.name}" in capsys.readouterr().err


def test_a_failing_disk_brings_one_warning_and_loses_nothing(start, use, capsys):
    agent = start()
    agent.conversation.path.mkdir(parents=True)  # Nothing can be written there now.
    use(agent, bash("true"))
    assert capsys.readouterr().out.count("Cannot save") == 1
    agent.conversation.path.rmdir()
    use(agent, bash("true"))
    assert start("--continue").messages == agent.messages


@posix
def test_continue_after_kill_9_in_a_call(program, server, api, workspace, build, capsys):
    api.script(bash("echo $$ > pid; exec sleep 60"), lambda seen: seen.result)
    with subprocess.Popen([*program, "-p", "Go."], stdin=subprocess.DEVNULL) as process:
        command = pid_in(workspace / "pid")
        process.kill()
    os.kill(command, signal.SIGKILL)
    assert run_chapter(build, ["--continue", "-p", "What happened?"]) == 0
    assert "stopped during this call" in capsys.readouterr().out


@pytest.mark.parametrize("number, code", [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@posix
def test_a_signal_stops_the_running_command_too(program, server, api, workspace, number, code):
    api.script(bash("sleep 60 & echo $! > pid; wait"))
    with subprocess.Popen([*program, "-p", "Go."], stdin=subprocess.DEVNULL) as process:
        command = pid_in(workspace / "pid")
        process.send_signal(number)
    assert process.returncode == code
    eventually(lambda: has_ended(command))
