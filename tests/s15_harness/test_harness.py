import json

import pytest

from course import cli as course
from course.main import run as run_chapter
from oneloop.offline.script import call
from s04_hooks.idea import on
from s15_harness.code import build as s15
from s15_harness.details import grep as searching
from tests.helpers import CHAPTERS, bash, commit, write, write_settings


def edit(old, new, path="f"):
    return call("edit_file", path=path, old_text=old, new_text=new)


def test_instructions_come_from_the_top_down_with_their_imports(start, repository, workspace):
    write(workspace / "AGENTS.md", "\ufeffTOP é\r\nmail a@b.md or `@code.md`\r\n")
    write(workspace / "code.md", "NOT THIS")
    write(workspace / "sub/CLAUDE.md", "SUB, see @docs/more.md.")
    write(workspace / "sub/AGENTS.md", "NOT THIS")
    write(workspace / "sub/docs/more.md", "MORE @../CLAUDE.md")
    write(workspace.parent / "user/.claude/CLAUDE.md", "MINE")
    system = start("--workspace", "sub").system_prompt()
    places = [system.index(text) for text in ("MINE", "\nTOP é\n", "SUB", "MORE")]
    assert places == sorted(places) and "NOT THIS" not in system and system.count("SUB") == 1


def test_the_most_specific_instructions_get_the_room(start, repository, workspace):
    write(workspace / "AGENTS.md", "x" * 39_995)
    write(workspace / "sub/AGENTS.md", "SPECIFIC")
    assert "SPECIFIC" in start("--workspace", "sub").system_prompt()


def test_changed_instructions_join_a_conversation_that_goes_on(start, api, typed, workspace):
    def go_on():
        api.script("OK.")
        (agent := start("--continue")).run("Hi.")
        return agent, str(agent.messages[-2])

    write(workspace / "AGENTS.md", "Use tabs.\nBe brief.")
    write(workspace / "CLAUDE.local.md", "Call me Lan.")
    api.script("OK.")
    start().run("Hi.")
    assert "changed" not in go_on()[1]
    write(workspace / "AGENTS.md", "Use tabs.")
    (workspace / "CLAUDE.local.md").unlink()
    write(workspace / ".claude/skills/ship/SKILL.md", "---\ndescription: Ships it.\n---\nGo.")
    told = go_on()[1]
    assert all(
        text in told for text in ("AGENTS.md:\\nUse tabs.", "local.md:\\n(none)", "Ships it.")
    )
    agent, told = go_on()
    assert "changed" not in told
    api.script("A summary.")
    typed(agent, "/compact")
    assert "Use tabs." in str(agent.messages)


def test_grep_finds_a_tracked_file_in_an_ignored_folder(repository, agent, use, workspace):
    commit(workspace, "build/kept.py", "needle")
    write(workspace / "build/made.py", "needle")
    write(workspace / ".gitignore", "build/\n")
    calls = (call("grep", pattern="needle", **more) for more in ({}, {"glob": "*.py"}))
    assert [result["content"] for result in use(agent, *calls)] == ["build/kept.py:1:needle"] * 2


def test_instructions_cannot_bring_in_what_the_gate_would_stop(start, workspace, capsys):
    write_settings(workspace, permissions={"deny": ["Read(./.env)"]})
    write(workspace / ".env", "CANARY")
    outside = write(workspace.parent / "outside", "CANARY")
    write(workspace / "big.md", "CANARY" * 10_000)
    (workspace / "CLAUDE.local.md").symlink_to(".env")
    write(workspace / "AGENTS.md", f"@./.env @../outside @{outside} @big.md")
    assert "CANARY" not in start().system_prompt()
    assert capsys.readouterr().out.count("is skipped") == 3


@pytest.fixture(params=["a repository", "a plain folder"])
def found(request, start, use, workspace):
    if request.param == "a repository":
        request.getfixturevalue("repository")
    write_settings(workspace, permissions={"deny": ["Read(secret.txt)"]})
    for name in "a.py", "s[1]/é b.txt", "s[1]/x.log", "build/c.py", "s[1]/secret.txt":
        write(workspace / name, "hay\r\nneedle 42\r\n")
    write(workspace / "binary", "needle\0")
    write(workspace / ".gitignore", "build/\n*.log\n")
    (workspace / "link").symlink_to(write(workspace.parent / "outside", "needle 1"))
    agent = start("--sandbox", "off")
    return lambda pattern=r"needle \d", **args: use(agent, call("grep", pattern=pattern, **args))[
        0
    ]["content"]


def test_grep_skips_what_is_ignored_denied_binary_or_outside(found):
    assert found() == "a.py:2:needle 42\ns[1]/é b.txt:2:needle 42"
    assert found(glob="*.py") == "a.py:2:needle 42"
    assert found(path="s[1]") == "s[1]/é b.txt:2:needle 42"
    assert found(path="build/c.py") == "build/c.py:2:needle 42"
    for path in "s[1]/secret.txt", "link", "..":
        assert "PermissionError" in found(path=path)


def test_grep_explains_bad_input_and_is_bounded(found, workspace, monkeypatch):
    assert "missing )" in found("(")
    assert "Nothing matches" in found("--open-files-in-pager=touch")
    assert "FileNotFoundError" in found(path="gone") and "{a,b}" in found(glob="*.{py,txt}")
    write(workspace / "big", ("needle 1" + "x" * 1000 + "\n") * 10_000)
    lines = found(path="big").splitlines()
    assert len(lines) <= searching.MAX_MATCHES + 1 and "more matches" in lines[-1]


def test_undo_restores_the_bytes_and_tells_the_model(agent, use, typed, workspace, api):
    original = b"\xef\xbb\xbfone\r\ntwo \xff\r\n"
    (workspace / "f").write_bytes(original)
    use(agent, call("write_file", path="earlier", content="x"))
    use(
        agent,
        edit("one", "1"),
        edit("two", "2"),
        call("write_file", path="new", content="x"),
        bash("touch made"),
    )
    use(agent, call("read_file", path="f"))
    assert "Removed made" in typed(agent, "/undo")
    assert (workspace / "f").read_bytes() == original
    assert sorted(path.name for path in workspace.iterdir()) == ["earlier", "f"]
    assert "Removed earlier" in typed(agent, "/undo")
    assert "no edit to undo" in typed(agent, "/undo")
    use(agent, bash("true"))
    assert "The user undid" in str(api.requests[-1])


def test_undo_never_loses_a_change_by_someone_else(agent, api, typed, workspace):
    def meanwhile(seen):
        write(workspace / "h", "1 mine")
        write(workspace / "draft", "mine")
        return [edit("1", "2", "h"), bash("touch new")]

    for name in "fgh":
        write(workspace / name, "one")
    api.script([*(edit("one", "1", name) for name in "fgh"), bash("touch g")], meanwhile, "Done.")
    agent.run("Go.")
    write(workspace / "f", "the user's")
    out = typed(agent, "/undo")
    assert "f is left as it is" in out and "earlier edits stay" in out
    texts = {path.name: path.read_text() for path in workspace.iterdir()}
    assert texts == {"f": "the user's", "g": "one", "h": "1 mine", "draft": "mine"}


def test_undo_covers_subagents_and_formatting_hooks(agent, use, typed, workspace, api):
    write(workspace / "f", "one")
    on(agent, "PostToolUse", lambda event: write(workspace / "f", "formatted") and None, "Edit")
    api.script(edit("one", "1"), "Edited.", when="child")
    use(agent, call("delegate", prompt="child"))
    assert (workspace / "f").read_text() == "formatted"
    typed(agent, "/undo")
    assert (workspace / "f").read_text() == "one"


@pytest.mark.parametrize("budget", [["--max-tokens", "20000"], ["--max-cost", "$0.02"]])
def test_a_budget_counts_children_and_ends_with_exit_code_3(offline, api, budget, capsys):
    api.script(call("delegate", prompt="child"))
    api.always(lambda seen: call("glob", pattern=f"{len(api.requests)}*"), when="child")
    assert run_chapter(s15, ["-p", "Go.", "--output-format", "json", *budget]) == 3
    report = json.loads(capsys.readouterr().out)
    assert "budget" in report["result"] and report["num_turns"] == 1 and len(api.requests) > 3


def test_a_cost_that_cannot_be_counted_is_refused(offline, start, use, workspace, api, capsys):
    assert run_chapter(s15, ["-p", "Go.", "--max-cost", "1", "--model", "unpriced"]) == 2
    assert "--max-tokens" in capsys.readouterr().err
    write(workspace / ".claude/agents/small.md", "---\ndescription: x\nmodel: claude-other\n---\n")
    (result,) = use(start("--max-cost", "1"), call("delegate", prompt="x", agent_type="small"))
    assert "price of claude-other" in result["content"]
    for bad in "0", "nan", "-1", "ten":
        with pytest.raises(SystemExit):
            start(f"--max-cost={bad}")


def test_help_cost_and_context(agent, use, typed, workspace):
    lines = typed(agent, "/help").splitlines()
    assert [line.split()[0] for line in lines] == sorted([*agent.slash_commands, "/exit"])
    assert all(len(line.split()) > 1 and "partial" not in line for line in lines)
    assert typed(agent, "/context").splitlines()[1].split()[0] == "tools"
    use(agent, call("read_file", path=str(write(workspace / "f", "some words\n" * 2000))))
    out = typed(agent, "/context")
    assert f"About {agent.conversation.context_tokens:,} of" in out
    assert out.splitlines()[1].startswith("  tool results")
    assert "2 model calls" in typed(agent, "/cost") and agent.max_steps == 200


def test_clear_starts_afresh_and_keeps_the_old_conversation(agent, start, use, typed, api):
    sources = []
    on(agent, "SessionStart", lambda event: sources.append(event.subject))
    use(agent, bash("echo first"))
    old = agent.conversation.id
    api.script('{"notes": []}')
    assert f"--resume {old}" in typed(agent, "/clear") and sources == ["clear"]
    use(agent, bash("echo second"))
    assert "echo first" not in str(api.requests[-1])
    assert "echo first" in str(start("--resume", old).messages)


def test_oneloop_alone_starts_the_last_chapter_here(offline, api, workspace, capsys):
    api.script("Hello.")
    assert course.run(["-p", "Hi."]) == 0 and course.run([]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Hello.") and CHAPTERS[-1] in out and f"Workspace: {workspace}" in err
