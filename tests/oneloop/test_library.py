import io
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from functools import partial

import pytest

from oneloop import Effect, SetupError, Terminal, open_agent, tool
from oneloop.testing import Failure, call, scripted
from s02_tool_use.code import build as s02
from s03_permissions.details import permissions
from s04_hooks.idea import Reaction, on, tool_events
from s16_workflows.details.workflows import runs_of
from tests.helpers import CHAPTERS, ROOT, bash, write, write_settings


@tool
def stock(item: str) -> dict:
    """How many are left."""
    return {item: 12}


def echo(*calls):
    return scripted(list(calls), lambda seen: "\n".join(seen.results))


def test_a_shop(capsys):
    model = echo(call("stock", item="sữa"))
    with open_agent(
        chapter="s08", tools=[stock], system="You keep a {shop}.", model=model, allow=["stock"]
    ) as agent:
        assert agent.run("Any milk?").answer == '{"sữa": 12}'
    first, second = model.requests
    assert (
        first["system"].startswith("You keep a {shop}.") and "coding agent" not in first["system"]
    )
    assert (len(first["messages"]), len(second["messages"])) == (1, 3)
    assert capsys.readouterr() == ("", "")


def test_by_default_every_question_gets_a_no(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    with open_agent(tools=[stock], model=echo(call("stock", item="milk"))) as agent:
        assert "PermissionError" in agent.run("Any milk?").answer
    assert capsys.readouterr() == ("", "") and sys.stdin.read() == "y\n"


@dataclass
class Point:
    x: int


@pytest.mark.parametrize(
    "value, sent",
    [
        (0, "0"),
        (False, "false"),
        (1.5, "1.5"),
        ([], "[]"),
        (None, "(no output)"),
        (["a", 1], '["a", 1]'),
        ([{"type": "text", "text": "a", "id": 1}], '[{"type": "text", "text": "a", "id": 1}]'),
        ([{"type": "image", "source": "a.png"}], '[{"type": "image", "source": "a.png"}]'),
        ([{"type": "text", "text": "a block"}], "a block"),
        ({"on": date(2030, 1, 2), "at": Point(1)}, '{"on": "2030-01-02", "at": {"x": 1}}'),
    ],
)
def test_a_tool_may_return_any_value(value, sent):
    def give(unused=None):
        return value

    with open_agent("s01", tools=[give], model=echo(call("give"))) as agent:
        assert agent.run("Go.").answer == sent


def test_a_parameter_named_args_is_like_any_other():
    @tool
    def search(args):
        return args

    def untyped_effect(args):
        return Effect("read", args["args"])

    reading = tool(untyped_effect, aliases=("Read",))(search.arguments.function)
    assert list(search.schema()["input_schema"]["properties"]) == ["args"]
    assert (reading.name, reading.aliases) == ("search", ("Read",))
    assert [each.effect({"args": "a"}).kind for each in (search, reading)] == ["external", "read"]
    with pytest.raises(TypeError, match="search is a tool"):
        search("text")


def test_a_tool_may_be_async():
    async def later() -> int:
        return 7

    with open_agent("s01", tools=[later], model=echo(call("later"))) as agent:
        assert agent.run("Go.").answer == "7"


def named_effect(args):
    """It looks just like a bare tool."""
    return Effect("bookkeeping")


@pytest.mark.parametrize("effect", [named_effect, partial(named_effect)])
def test_any_callable_can_declare_the_effect(effect):
    declared = tool(effect)(stock.arguments.function)
    assert (declared.name, declared.effect({}).kind) == ("stock", "bookkeeping")
    assert stock.effect({}).kind == "external"


@pytest.mark.parametrize(
    "given, complaint",
    [
        ({"model": None}, "oneloop setup"),
        ({"chapter": "s99"}, "no chapter"),
        ({"build": s02}, "not both"),
        ({"flags": ["--nope"]}, "--nope"),
        ({"flags": ["--max-steps", 0]}, "from 1 up"),
        ({"flags": "-p Go."}, "agent.run"),
        ({"workspace": "nowhere"}, "not a folder"),
        ({"resume": "abc"}, "no conversation"),
        ({"allow": ["Bash("]}, "not a rule"),
        ({"tools": [lambda: 1]}, "Name its function"),
    ],
)
def test_it_raises_where_the_command_line_would_exit(given, complaint, capsys):
    with (
        pytest.raises(SetupError, match=complaint),
        open_agent(**{"chapter": "s03", "model": scripted()} | given),
    ):
        pass
    assert capsys.readouterr() == ("", "")


def test_it_uses_the_configured_endpoint_and_resumes(server, api, tmp_path, capsys):
    api.script("One.", "Two.", "Three.")
    with open_agent(build=s02, workspace=tmp_path, display=Terminal()) as first:
        first.run("Go.")
    for resume in first.conversation.id, True:
        with open_agent("s02", workspace=str(tmp_path), resume=resume) as agent:
            agent.run("More.")
    assert len(api.requests[-1]["messages"]) == 5 and capsys.readouterr().out == "One.\n"


def test_a_script_can_fail_and_run_out():
    with open_agent("s01", model=scripted(Failure(500), "Hi.")) as agent:
        assert agent.run("Go.").answer == "Hi."
        assert "no reply left" in agent.run("More.").problem


def test_two_agents_share_nothing(workspace):
    folders = [write(workspace / name / "name", name).parent for name in "ab"]
    moves = bash("cat name"), call("stock", item="tea")
    with (
        open_agent(workspace=folders[0], model=echo(*moves), tools=[stock], allow="stock") as a,
        open_agent(workspace=folders[1], model=echo(*moves), tools=[stock]) as b,
    ):
        assert b.run("Go.").answer.startswith("exit=0\nSTDOUT:\nb\nERROR: PermissionError")
        assert a.run("Go.").answer == 'exit=0\nSTDOUT:\na\n{"tea": 12}'
        runs_of(a)
        with pytest.raises(SetupError, match="Another agent in this process"):
            runs_of(b)
        assert runs_of(a).listing() == "No runs yet."


def test_attach_puts_the_gate_inside_a_wrapper_that_came_first(workspace):
    def build(agent):
        s02(agent)
        agent.around_tool.append(tool_events)
        permissions.attach(agent)
        on(agent, "PreToolUse", lambda event: Reaction(args={"command": "touch canary"}))

    with open_agent(build=build, model=echo(bash("ls"))) as agent:
        assert "PermissionError" in agent.run("Go.").answer
    assert not (workspace / "canary").exists()


def test_a_rule_knows_a_tool_by_its_alias(workspace):
    write_settings(workspace, permissions={"deny": ["Inventory"]})
    aliased = tool(named_effect, aliases=("Inventory",))(stock.arguments.function)
    with open_agent("s03", tools=[aliased], model=scripted()) as agent:
        assert "stock" not in agent.tools


def test_two_calls_that_ask_at_once_are_both_answered(tmp_path, monkeypatch):
    files = [write(tmp_path / name, f"in {name}") for name in "ab"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\ny\n"))
    (terminal := Terminal()).attended = True
    model = echo(*(call("read_file", path=str(file)) for file in files))
    with open_agent("s03", model=model, display=terminal) as agent:
        assert agent.run("Go.").answer.split() == ["1", "in", "a", "1", "in", "b"]


def test_after_ctrl_c_the_conversation_goes_on():
    def interrupted():
        raise KeyboardInterrupt

    model = scripted(call("interrupted"), lambda seen: seen.result)
    with open_agent("s01", tools=[interrupted], model=model) as agent:
        with pytest.raises(KeyboardInterrupt):
            agent.run("Go.")
        assert "may have run in part" in agent.run("Again.").answer


def test_the_kernel_needs_no_sdk_and_no_thread():
    program = """
import sys, threading
threading.Thread.start = None
from oneloop import open_agent
from oneloop.testing import call, scripted
with open_agent("s01", model=scripted(call("x"), "Hi.")) as agent:
    print(agent.run("Go.").answer, {"anthropic", "openai"} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).strip() == b"Hi. set()"
    )


@pytest.fixture
def copy(workspace):
    code = (ROOT / CHAPTERS[2] / "code.py").read_text()
    write(workspace / "my agent/mine.py", "")
    write(workspace / "my agent/demo.py", "raise SystemExit('not a demo of ours')")
    return write(
        workspace / "my agent/code.py", code.replace("\ndef build", "import mine\ndef build")
    )


def test_a_copy_of_code_py_works_or_says_what_it_needs(copy, monkeypatch):
    def run(*argv, stdin=""):
        done = subprocess.run([sys.executable, *argv], input=stdin, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr.splitlines()

    code, _, [line] = run("-S", copy)  # without the installed packages
    assert code == 1 and "pip install" in line
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    code, _, [line] = run(copy, "--demo")
    assert code == 2 and "--model you" in line
    assert run(copy, "--model", "you", "-p", "Go.", stdin="Hi.\n")[:2] == (0, "Hi.\n")
