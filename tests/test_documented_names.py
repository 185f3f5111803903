"""The names that the user docs show. A program that uses only these must keep working."""

import pkgutil
import re

import pytest

from course.cli import parser
from s17_goal_loop.code import build as s17
from tests.helpers import ROOT

IMPORTS = {
    "oneloop": """Agent Call Display Effect Model Outcome SetupError Terminal Tool Wire open_agent
    tool Call.marked Tool.max_output Display.ask Wire.send""",
    "oneloop.testing": "Failure Scripted Seen call scripted",
    "common.marks": "Mark",
    "common.formats.typed": "answer_format parse_answer",
    "common.runtime.saved.database": "transaction",
    "common.tools": "with_text",
    "s03_permissions.details.permissions": "attach",
    "s04_hooks.idea": "on Event Reaction",
    "s16_workflows.flow": "Flow",
}
AGENT = """add_tools around_model around_tool around_turn cancel conversation display flags inbox
instructions model on_leave on_resume on_start one_offs run shared slash_commands start_command
state tools workspace"""
FLAGS = """-p --demo --break --step --mine --workspace --provider --model --max-steps
--max-wait --output-format --continue --resume --permission-mode --trust --sandbox
--context-window --max-cost --max-tokens --workflow --workflow-status --workflow-resume
--workflow-cancel --worker --workflows --arg --goal --check --max-rounds --with --aids
--may-change-tests"""
SLASH_COMMANDS = """! /clear /compact /context /cost /cron /goal /help /jobs /mcp /memory /mode
/permissions /tasks /team /todo /undo /workflows /diff /init /model /output /resume"""
TOOLS = """bash(command,timeout) read_file(path,offset,limit) write_file(path,content)
edit_file(path,old_text,new_text,replace_all) glob(pattern) todo_write(todos)
delegate(prompt,agent_type) load_skill(name) remember(name,text) recall(query) forget(name)
task_create(id,subject,description,blocked_by) task_list() task_claim(id)
task_update(id,status,note) job_start(command) job_output(id) job_stop(id)
cron_create(schedule,prompt,recurring,time_zone) cron_list() cron_delete(id)
teammate_spawn(name,prompt,require_plan) teammate_merge(name) teammate_shutdown(name)
plan_review(name,approve,feedback) send_message(to,text) grep(pattern,path,glob)
workflow_run(name,args) workflow_status(id)"""
COMMANDS = """list() run() diff(--all,--stat,--wire) check(--hint,--solution,--watch,--reset)
build(--hint,--solution,--watch,--reset) examples() trace(-o,--output) setup()
doctor(--provider,--model) eval(--agent,--runs,--seconds,--model,--json) local(--yes,--remove)"""
MAKE = "run test answers coverage browser test-live bench bench-site serve dev lint docs docs-check"


@pytest.fixture
def build():
    return s17


def with_arguments(text):
    return [
        (name, set(re.findall(r"[\w-]+", args)))
        for name, args in re.findall(r"(\w+)(\(.*?\))", text)
    ]


def test_the_library_has_its_names(agent):
    for module, names in IMPORTS.items():
        for name in names.split():
            assert pkgutil.resolve_name(f"{module}:{name}") is not None
    assert [name for name in AGENT.split() if not hasattr(agent, name)] == []


def test_the_finished_agent_has_its_flags_commands_and_tools(agent):
    assert set(FLAGS.split()) <= set(agent.flags._option_string_actions)
    assert set(SLASH_COMMANDS.split()) <= set(agent.slash_commands)
    for name, arguments in with_arguments(TOOLS):
        assert arguments <= set(agent.tools[name].schema()["input_schema"]["properties"])


def test_the_course_has_its_commands():
    [commands] = [action.choices for action in parser()._actions if action.dest == "command"]
    for name, flags in with_arguments(COMMANDS):
        assert flags <= set(commands[name]._option_string_actions)
    assert set(MAKE.split()) <= set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text()))
