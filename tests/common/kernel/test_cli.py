import io
import json
import subprocess
import sys
from threading import Timer

import pytest

from common.inbox import Notice
from common.start import prompts
from course.main import run as run_chapter
from tests.helpers import ROOT, bash, write


@pytest.fixture
def run(build, capsys, monkeypatch):
    def run(*flags, stdin="", build=build):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        return run_chapter(build, flags), *capsys.readouterr()

    return run


def test_p_puts_the_answer_alone_on_stdout(offline, api, run):
    api.script(["Looking.", bash("echo hi")], lambda seen: f"It said {seen.result[-2:]}.")
    code, out, err = run("-p", "Go.")
    assert (code, out) == (0, "It said hi.\n")
    assert "● bash(echo hi)" in err and "2 model calls" in err and "about $" in err
    assert "claude-sonnet-5-6 at offline-api.invalid, from the environment" in err


def test_piped_input_joins_the_prompt(offline, api, run):
    api.script(lambda seen: seen.text)
    assert run("-p", "Explain:", stdin="a log")[1] == "Explain:\n\na log\n"


def test_json_output_is_one_object(offline, api, run, home):
    api.script(bash("true"), "Xin chào")
    report = json.loads(run("-p", "Go.", "--output-format", "json")[1])
    assert (report["result"], report["is_error"], report["num_turns"]) == ("Xin chào", False, 2)
    assert report["usage"]["output_tokens"] > 0
    assert list(home.rglob(f"{report['session_id']}.jsonl"))


def test_a_model_that_never_stops_ends_with_exit_code_3(offline, api, run, chapter):
    cap = 25 if chapter.short == "s01" else 200
    api.script(*(bash(f"echo {step}") for step in range(cap)))
    code, out, err = run("-p", "Go.", "--output-format", "json")
    assert (code, json.loads(out)["num_turns"]) == (3, cap)
    assert len(api.requests) == min(cap, api.requests.maxlen)
    assert json.loads(out)["is_error"] and f"step cap ({cap})" in err


def test_blank_lines_do_not_quit(offline, api, run):
    api.script("One.", "Two.")
    code, out, _ = run(stdin="\nfirst\n\n  \nsecond\n/exit\nthird\n")
    assert (code, len(api.requests)) == (0, 2) and "Two." in out


def test_slash_commands_are_not_sent_but_paths_are(offline, api, run, build):
    def with_command(agent):
        build(agent)
        agent.slash_commands["/echo"] = lambda agent, rest: agent.display.say(f"<{rest}>")

    api.script(lambda seen: f"Got {seen.text}")
    _, out, _ = run(stdin="/echo a b\n/ecko\n/tmp is full\n", build=with_command)
    assert "<a b>" in out and "There is no /ecko" in out and "Got /tmp is full" in out


def test_escape_codes_and_markup_print_as_text(offline, api, run):
    api.script(bash(r"printf '\033[2J[bold]x'"), "\x1b]0;title\x07 [red]:smile:[/oops]\r\u202e")
    out = run(stdin="Go.\n")[1]
    assert "\x1b" not in out and r"\x1b[2J[bold]x" in out
    assert r"\x1b]0;title\x07 [red]:smile:[/oops]\r\u202e" in out


@pytest.mark.parametrize(
    "flags, stdin, complaint",
    [
        (["-p", " "], "", "empty"),
        (["-p", "Go."], "x" * (prompts.MAX_PROMPT + 1), "Put it in a file"),
        (["--workspace", "nowhere"], "", "not a folder"),
        (["--output-format", "json"], "", "Add -p"),
        (["--demo", "-p", "Go."], "", "Drop --demo"),
        (["--demo", "--break", "what"], "", "wrong-id"),
        (["--continue"], "", "no conversation"),
        (["--resume", "../*"], "", "no conversation"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_usage_exits_2_before_any_request(offline, api, run, flags, stdin, complaint):
    code, _, err = run(*flags, stdin=stdin)
    assert code == 2 and complaint in err and not api.requests


def test_a_users_prompt_is_never_answered_from_a_script(run):
    code, out, err = run("-p", "Count the lines of app.py.")
    assert (code, out) == (2, "") and "No endpoint is set" in err


def test_with_no_endpoint_the_demo_plays_and_says_so(run, workspace):
    code, out, _ = run()
    assert code == 0 and "replies are scripted" in out and "✓" in out
    assert list(workspace.iterdir()) == []


def test_inside_the_course_tools_act_in_a_lasting_playground(start, use, home, monkeypatch):
    mine = write(home / "playground/notes.txt", "Put here before the first start.")
    monkeypatch.chdir(ROOT / "docs")
    agent = start()
    assert agent.workspace == home / "playground"
    [result] = use(agent, bash("git branch --show-current; grep -c '' app.py; touch kept"))
    assert result["content"].endswith("main\n42")
    assert (start().workspace / "kept").exists() and mine.read_text().startswith("Put here")


def test_step_shows_each_request_and_call_before_it_happens(offline, api, run):
    api.script(bash("echo hi"), "Done.")
    _, out, err = run("--step", stdin="Go.\n\n\n\n")
    stages = ["send 1 message", "run bash, id toolu_01", "exit=0", "send 3 messages", "Done."]
    assert sorted(stages, key=out.index) == stages
    assert "tool_result toolu_01" in out and err.count("Enter to") == 3


def test_p_waits_for_an_expected_notice_up_to_a_limit(offline, api, run, build, monkeypatch):
    def with_job(agent):
        build(agent)
        agent.inbox.expect("job 1")
        agent.inbox.expect("job 2")

        def first_reply(seen):
            Timer(0.1, agent.inbox.put, [Notice("It ended.", "job"), "job 1"]).start()
            return "Started."

        api.script(first_reply, lambda seen: f"{agent.turn.origin}: {seen.text}")

    code, out, err = run("-p", "Go.", "--max-wait", "1", build=with_job)
    assert (code, out) == (3, "job: It ended.\n") and "waiting for job 2" in err


def test_a_chapter_starts_without_the_sdk_and_unshadows_code(chapter):
    probe = (
        "import runpy, sys\n"
        f"sys.path[0] = {str(chapter.folder)!r}; sys.argv[1:] = ['--help']\n"
        "try: runpy.run_path(sys.path[0] + '/code.py', run_name='__main__')\n"
        "except SystemExit: import code\n"
        "slow = {'anthropic', 'pydantic', 'mcp', 'dbos'}\n"
        "print(hasattr(code, 'interact'), slow & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "True set()"
