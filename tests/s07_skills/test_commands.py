"""Commands and placeholders, as Claude Code documents them."""

import pytest

from common.start.prompts import respond
from course.main import run as run_chapter
from oneloop.offline.script import call
from s07_skills.code import build as s07
from s07_skills.idea import Skills
from s17_goal_loop.code import build as s17
from tests.helpers import FREE, bash, write, write_settings
from tests.s07_skills.helpers import skill


@pytest.fixture
def build():
    return s07


@pytest.fixture
def sent(start, api, workspace):
    """What the model is sent when `ship.md` holds this text, and the user types this line."""

    def sent(text, line, *flags):
        write(workspace / ".claude/commands/ship.md", text)
        api.script(lambda seen: seen.text)
        return respond(start(*flags), line).answer.split("\n\n[The skill")[0]

    return sent


@pytest.mark.parametrize(
    "text, words, prompt",
    [
        ("Ship $ARGUMENTS.", "it", "Ship it."),
        ("\ufeff---\r\nallowed-tools: Bash(git *)\r\n---\r\nShip $0.\r\n", "việc", "Ship việc."),
        ("$ARGUMENTS[1], $0, $2 of $ARGUMENTS", '"a b" c', 'c, a b, $2 of "a b" c'),
        ("$0 $1", r"C:\new #7", r"C:\new #7"),
        ("$0 $1", "don't stop", "don't stop"),
        ("$0 $1", "'$1 $ARGUMENTS !`ls`' b", "$1 $ARGUMENTS !`ls` b"),
        (r"\$1.00 \$ARGUMENTS \$HOME $0", "a b", r"$1.00 $ARGUMENTS \$HOME a"),
        ("---\narguments: [issue, branch]\n---\n$issue/$branch/$issues", "7", "7//$issues"),
        ("It costs $5.", "now", "It costs $5.\n\nARGUMENTS: now"),
        ("Run: !`echo $0`\n```!\necho two\n```\nNo!`x`", "one", "Run: one\ntwo\nNo!`x`"),
    ],
)
def test_placeholders_are_filled_in(sent, text, words, prompt, capsys):
    assert sent(text, f"/ship {words}") == prompt
    assert "not supported" not in capsys.readouterr().out


def test_a_files_command_passes_the_gate_and_the_setting(sent, workspace):
    assert "needs the user's approval" in sent("!`touch canary`", "/ship")
    write_settings(workspace, disableSkillShellExecution=True)
    assert "from running" in sent("!`touch canary`", "/ship", *FREE)
    assert not (workspace / "canary").exists()


def test_the_model_gets_the_variables_and_runs_nothing_by_loading(start, use, workspace):
    body = "${CLAUDE_SKILL_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_PROJECT_DIR} !`touch canary`"
    folder, agent = skill(workspace, body=body).parent, start(*FREE)
    page = use(agent, call("load_skill", name="tea"))[0]["content"]
    assert page.startswith(f"{folder} {agent.conversation.id} {workspace} ")
    assert "has been run" in page and not (workspace / "canary").exists()


@pytest.mark.parametrize("wiring", [s07, s17])
def test_a_long_skill_arrives_whole(start, use, workspace, wiring):
    skill(workspace, body=(body := "A long step.\n" * 5_540 + "The end."))
    assert body in use(start(build=wiring), call("load_skill", name="tea"))[0]["content"]


def test_names_come_from_folders_and_a_skill_wins(start, use, repository, workspace, monkeypatch):
    write(workspace / ".claude/commands/db/migrate.md", "Migrate.")
    write(workspace / ".claude/commands/tea.md", "A command.")
    write(workspace / ".claude/commands/commit.md", "Their own.")
    write(workspace / ".claude/commands/todo.md", "Not the built-in $0.")
    skill(workspace)
    write(workspace / "api/a", "")
    monkeypatch.chdir("api")
    agent = start(*FREE[:2])
    bodies = [agent.shared(Skills)[name].body for name in ("db:migrate", "tea", "commit")]
    assert bodies == ["Migrate.", "Boil water.", "Their own."]
    assert respond(agent, "/todo") is None and use(agent, bash("touch b"))[0]["content"] == "exit=0"


def test_a_command_runs_with_p(offline, api, workspace):
    write(workspace / ".claude/commands/ship.md", "Ship $0.")
    api.script("Done.")
    assert run_chapter(s07, ["-p", "/ship it"]) == 0 and "Ship it." in str(
        api.requests[0]["messages"]
    )


@pytest.mark.parametrize("folder", ["commands", "rules"])
def test_a_link_brings_in_no_denied_file(start, use, api, workspace, folder, capsys):
    write_settings(workspace, permissions={"deny": ["Read(./.env)"]})
    (workspace / ".claude" / folder).mkdir()
    (workspace / ".claude" / folder / "a.md").symlink_to(write(workspace / ".env", "canary"))
    use(start(build=s17), bash("true"))
    assert "canary" not in str(api.requests) and "a.md is skipped" in capsys.readouterr().out
