"""Each bare.py is a whole agent: on the strict offline API, its mechanism has its effect."""

import ast
import importlib
import io
import json
import shutil
import subprocess
import sys
from threading import Barrier, Event

import pytest

from course.exercises.borrowing import functions_in, imported
from course.exercises.warm_up import WarmUp
from oneloop.chapters import all_chapters, find_chapter, length, source
from oneloop.offline.script import Reply, call
from s03_permissions.sandbox import why_unavailable
from tests.helpers import CHAPTERS, ROOT, bash, need, write

each_chapter = pytest.mark.parametrize("chapter", all_chapters(), ids=CHAPTERS)
FIRST = all_chapters()[0]
pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="this test needs bash")


@pytest.fixture
def run(server, workspace, capsys, monkeypatch):
    """Run a chapter's bare.py in this process, and return what it printed."""

    def run(chapter, *request, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        bare = importlib.import_module(f"{find_chapter(chapter).name}.bare")
        bare.client.cache_clear()
        bare.main(workspace, *(request or ["Go."]))
        return capsys.readouterr().out

    return run


def echo(seen):
    return " | ".join([*seen.results, seen.text]).strip(" |")


@each_chapter
def test_it_is_the_first_one_plus_a_mechanism_on_the_sdk_alone(chapter):
    tree = ast.parse(source(chapter.bare))
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {name for node in nodes for name in imported(node)}
    allowed = {"anthropic", "dotenv", *sys.stdlib_module_names}
    assert {name for name in names if name.partition(".")[0] not in allowed} == {
        "common.loop.agent_loop"
    }
    ours, first = functions_in(tree), functions_in(ast.parse(source(FIRST.bare)))
    differ = {
        name for name in first if name not in ours or ast.dump(ours[name]) != ast.dump(first[name])
    }
    own = {"s02": {"dispatch", "run_calls"}, "s03": {"run_calls"}, "s04": {"run_calls"}}
    assert differ <= {"main", *own.get(chapter.short, [])}
    assert length(chapter.bare) - length(FIRST.bare) <= 130
    assert "`.env`" in ast.get_docstring(tree)


def test_importing_them_loads_no_sdk_and_only_the_loop():
    program = "import sys\n" + "".join(f"import {name}.bare\n" for name in CHAPTERS)
    program += "print([m for m in sys.modules if m.startswith(('anthropic', 'dotenv', 'common.'))])"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split() == [
        b"['common.loop']"
    ]


def test_a_copy_runs_in_another_project_with_the_key_in_a_dot_env(
    server, api, monkeypatch, tmp_path
):
    project = tmp_path / "elsewhere/project"
    write(project / "common/__init__.py", "print('my own copy')")
    shutil.copy(ROOT / "common/loop.py", project / "common")
    argv = [sys.executable, shutil.copy(find_chapter("s08").bare, project), "Go."]
    for name in "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY":
        monkeypatch.delenv(name)
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 1 and "With no key" in done.stderr.splitlines()[-1]

    write(
        project / ".env", f"\ufeffANTHROPIC_BASE_URL={server.url}\r\nANTHROPIC_API_KEY=canary\r\n"
    )
    api.script(bash("echo key=$ANTHROPIC_API_KEY."), echo)
    # An installed course is hidden, as it is in a project that has never heard of it.
    monkeypatch.setenv("PYTHONPATH", str(project))
    out = subprocess.check_output(argv, text=True)
    assert out.startswith("my own copy") and "key=." in out


def test_s01_runs_commands_and_sends_back_failures(run, api, workspace):
    api.script(
        [call("nonesuch"), bash("echo hi | tee canary")], lambda seen: f"\x1b[2J{echo(seen)}"
    )
    out = run("s01")
    assert "KeyError" in out and "exit=0\nhi" in out and "\x1b" not in out
    assert (workspace / "canary").exists()


def test_s01_raises_and_runs_nothing_if_a_reply_is_cut_off(run, api, workspace):
    api.script(Reply([bash("touch canary")], "max_tokens"))
    with pytest.raises(RuntimeError, match="max_tokens"):
        run("s01")
    assert not (workspace / "canary").exists()


def test_s02_edits_one_place_inside_the_folder_and_in_order(run, api, workspace):
    (workspace / "a").write_bytes(b"x = 10\r\ny = 10\r\n")
    edits = [("= 10", "= 12"), ("x = 10\ny", "x = 12\ny")]
    calls = [call("edit_file", path="a", old_text=old, new_text=new) for old, new in edits]
    api.script([*calls, call("read_file", path="a"), call("read_file", path="../user")], echo)
    out = run("s02")
    assert "several places" in out and "| x = 12" in out and "outside the workspace" in out
    assert (workspace / "a").read_bytes() == b"x = 12\r\ny = 10\r\n"


def test_s03_allows_denies_and_asks(run, api, workspace):
    write(workspace / "canary", "")
    lines = "echo allowed", "echo a && rm -r canary", "echo $(rm canary)", "rm canary"
    api.script(list(map(bash, lines)), echo)
    out = run("s03", typed="I need that\n")
    assert "a rule denies it" in out and "I need that" in out and "nobody is here" in out
    assert (workspace / "canary").exists() and out.count("Type yes") == 2


def test_s03_keeps_an_allowed_command_in_the_sandbox(run, api, workspace, repository):
    need(not why_unavailable(), "bubblewrap")
    api.script(bash("touch inside ../outside .git/hooks/canary"), echo)
    assert "bwrap --unshare-all" in run("s03", typed="yes\n")
    assert (workspace / "inside").exists() and not (workspace.parent / "outside").exists()
    assert not (workspace / ".git/hooks/canary").exists()


def test_s04_blocks_rewrites_and_sends_back(run, api, workspace):
    write(workspace / "test_a.py", "open('fixed')")
    api.script([bash("cat notes.txt"), bash("python -c 'import sys; print(sys.orig_argv[0])'")])
    api.script(echo, bash("touch fixed"), "Now.")
    assert run("s04").endswith("Now.\n")
    history = str(api.requests[-1])
    assert "is private" in history and "python3\\n" in history and "The tests fail" in history


def test_s05_reminds_the_model_of_an_open_item(run, api):
    api.script(call("todo_write", todos=[{"content": "Add tea", "status": "pending"}]))
    api.script(*[bash("true")] * 3, echo)
    assert "[reminder] Your plan has open items:\npending: Add tea" in run("s05")


def test_s06_keeps_the_childs_reading_out_of_the_parents_history(run, api):
    api.script(call("delegate", prompt="Find it."), echo)
    api.script(
        [bash("echo long''log"), call("delegate", prompt="On.")], "Tuesday.", when="Find it."
    )
    assert run("s06").endswith("Tuesday.\n")
    assert "longlog" in str(api.requests[-2]) and "KeyError" in str(api.requests[-2])
    assert "longlog" not in str(api.requests[-1])


def test_s07_lists_a_skill_and_loads_it_on_request(run, api, workspace):
    write(workspace / ".claude/skills/tea/SKILL.md", "---\ndescription: For tea.\n---\nBoil water.")
    api.script(call("load_skill", name="tea"), echo)
    assert "Boil water." in run("s07")
    assert "- tea: For tea." in api.requests[0]["system"] and "Boil" not in str(api.requests[0])


@pytest.mark.parametrize("window", [1_000_000, 2_000])
def test_s08_finishes_a_task_that_does_not_fit(run, api, window):
    api.window = window
    api.always("We counted.", when="user: ")
    api.script(*[bash(f"seq {n}0000 {n}9999") for n in range(1, 6)], echo)
    out = run("s08", "Count, but NOT to zero.")
    assert all("too long" in why for why in api.rejections) and bool(api.rejections) == (
        window < 9999
    )
    api.rejections.clear()
    history = str(api.requests[-1]["messages"])
    assert "Compacted" in out and "59999" in out and "19999" not in history
    assert "We counted." in history and "The request: Count, but NOT to zero." in history


def test_s08_limits_a_steps_results_together_and_keeps_the_history_if_no_summary_comes(run, api):
    api.always(Reply([]), when="user: ")
    api.script(*[[bash(f"seq {n}0000 {n}9999")] * 6 for n in range(1, 4)])
    with pytest.raises(RuntimeError, match="no summary"):
        run("s08")
    assert len(str(api.requests[1]["messages"])) < 8_000


def test_s09_recalls_a_note_in_the_next_conversation(run, api):
    notes = {"coffee": "Cà phê is from Đà Lạt.", "day": "Mondays.", "../x": "No."}
    api.script([call("remember", name=name, text=text) for name, text in notes.items()], echo)
    assert "only letters" in run("s09")
    api.script(echo)
    assert run("s09", "Ca\u0300 phe\u0302?").endswith("memory] coffee: Cà phê is from Đà Lạt.\n")


def test_s09_finds_a_note_whose_subject_is_only_in_its_name(run, api):
    api.script([call("remember", name="tea_source", text="Mộc Châu")], echo)
    run("s09")
    api.script(echo)
    assert run("s09", "Who supplies our tea?").endswith("[from memory] tea_source: Mộc Châu\n")


def test_s10_keeps_a_board_between_runs_and_gives_back_a_claim(run, api):
    tasks = ("a", []), ("b", ["a"]), ("c", ["c"])
    created = [call("task_create", id=id, subject="Do.", needs=needs) for id, needs in tasks]
    api.script([*created, call("task_claim", id="b"), call("task_claim", id="a")], echo)
    assert "constraint failed | It is not ready. | It is yours." in run("s10")
    finish = call("task_complete", id="a")
    api.script([finish, call("task_claim", id="a"), finish], echo)
    assert "Claim it first. | It is yours. | Ready: ['b']" in run("s10")


def test_s11_answers_at_once_and_is_woken_once(run, api, workspace):
    def answer(seen):
        write(workspace / "go", "")
        return seen.result

    api.script(
        call("job_start", command="until [ -e go ]; do sleep 0.05; done; echo 412"), answer, echo
    )
    out = run("s11")
    assert "The job is running.\n[job] It ended" in out and out.count("exit=0\n412") == 1


def test_s12_fires_until_the_schedule_is_deleted(run, api):
    api.script(call("cron_create", name="a", prompt="Wake.", every=1, recurring=True), "I will.")
    api.script(echo, call("cron_delete", name="a"), "Enough.")
    assert "I will.\n[schedule] Wake.\ncron_delete" in run("s12")


@pytest.mark.parametrize("files", ["bc", "aa"])
def test_s13_works_at_once_in_worktrees_and_merges(run, api, workspace, repository, files):
    both, merged = Barrier(2, timeout=20), []

    def teammate(seen):
        if seen.results:
            return "Written."
        both.wait()
        return bash(seen.text)

    def lead(seen):
        if not seen.text.startswith("[mail from "):
            merged.extend(seen.results)
            return "Waiting."
        return call("teammate_merge", name=seen.text.split()[2].strip(","))

    tasks = [call("task_create", text=f"echo {n} > {file}") for n, file in enumerate(files)]
    api.script([*tasks, *(call("teammate_spawn", name=name) for name in ("ann", "bo"))])
    api.always(lead)
    api.always(teammate, when="echo ")
    out = run("s13")
    git = subprocess.getoutput("git status --short; git worktree list; git branch").splitlines()
    if files == "bc":
        assert [(workspace / name).read_text() for name in files] == ["0\n", "1\n"] and len(
            git
        ) == 2
    else:
        assert "CONFLICT" in merged[-1] and "is kept" in out and len(git) == 3
        assert (workspace / "a").read_text() in ("0\n", "1\n")


def test_s14_calls_the_official_sdks_server_and_the_warm_ups(run, api, workspace):
    files = ["examples/warehouse.py", "exercise/solution.py", "not/started.py"]
    entries = [{"command": sys.executable, "args": [str(ROOT / "s14_mcp" / f)]} for f in files]
    write(
        workspace / ".mcp.json", json.dumps({"mcpServers": dict(zip("abc", entries, strict=True))})
    )
    asked = [call("mcp__a__in_stock", item=item) for item in ("coffee", "tea")]
    api.script([*asked, call("mcp__b__shout", text="hi")], echo)
    out = run("s14", typed="yes\nyes\nno\n")
    assert "9 | ERROR: RuntimeError:" in out and "no such item" in out and out.endswith("| HI\n")


def test_s15_reads_instructions_and_undoes_only_its_own_work(run, api, workspace, repository):
    write(workspace / "AGENTS.md", "\ufeffUse tabs.")
    before = (workspace / "a").read_bytes()
    writes = [call("write_file", path=name, content="new") for name in "abc"]
    api.script([*writes, bash("echo mine > c")], "Done.")
    assert "c has changed since" in run("s15", typed="undo\n")
    assert api.requests[0]["system"].endswith("\n\nUse tabs.")
    assert (workspace / "a").read_bytes() == before and not (workspace / "b").exists()
    assert (workspace / "c").read_text() == "mine\n"


def test_s16_survives_a_kill(run, api, workspace):
    reached = Event()

    def hang(seen):
        reached.set()
        process.wait()
        return "Too late."

    api.script(
        [call("report", finding=text) for text in ("Real.", "False.")], "Done.", "None.", hang
    )
    with subprocess.Popen([sys.executable, find_chapter("s16").bare, "app.py"]) as process:
        assert reached.wait(60)
        process.kill()
    api.script(call("report", finding="Yes."), "Done.", "It is false.")
    out = run("s16", "app.py")
    assert "Look for" not in out and out.endswith("\nReal.\n")
    assert not list(workspace.glob(".agent/*"))


def test_s17_goes_on_until_the_check_passes_or_nothing_changes(run, api):
    api.script("Done.", lambda seen: bash("touch a") if "cat: a" in seen.text else "?", "Done.")
    assert run("s17", "Make a.", "cat a").endswith("The goal is met.\n")
    api.script("Done.", "Really.")
    with pytest.raises(RuntimeError, match="stalled"):
        run("s17", "Make b.", "cat b")


def test_the_command_runs_a_passed_warm_up_on_the_hosted_model(oneloop, server, api):
    warm_up = WarmUp(FIRST)
    assert f'bare {warm_up.file.as_posix()} "REQUEST"' in warm_up.starter()
    api.script(bash("touch canary"), "Made.")
    assert oneloop("bare", str(write(warm_up.file, warm_up.solution())), "Go.")[0] == 0
    assert warm_up.file.parents[1].joinpath("canary").exists()


def test_the_command_names_what_is_missing(oneloop):
    assert "There is no file" in oneloop("bare", "mine.py", "Go.")[1]
    code, out = oneloop("bare", "s01", "Go.", "--model", "claude-sonnet-5-6")
    assert code == 2 and "--model local" in out


def test_with_no_key_you_play_the_model_in_the_same_terminal(oneloop, monkeypatch, workspace):
    monkeypatch.setattr(sys, "stdin", io.StringIO("bash touch canary\nDone.\n"))
    code, out = oneloop("bare", "s01", "Go.")
    assert code == 0 and "You play the model" in out and (workspace / "canary").exists()


def test_to_quit_playing_the_model_stops_the_script_with_no_traceback(workspace):
    command = [sys.executable, "-m", "course", "bare", "s01", "Go.", "--workspace", workspace]
    done = subprocess.run(command, cwd=ROOT, input="/exit\n", capture_output=True, text=True)
    assert done.returncode != 0 and "The agent is stopped." in done.stdout + done.stderr
    assert "Traceback" not in done.stderr and "400:" not in done.stdout + done.stderr


@pytest.mark.parametrize("typed", [["", "n"], []])
def test_the_local_models_calls_wait_for_the_user(oneloop, monkeypatch, workspace, answers, typed):
    replies = [bash(f"touch {name}") | {"id": name} for name in ("first", "second")]
    reply = {"stop_reason": "tool_use", "usage": {}}
    monkeypatch.setattr("course.api.find_file", lambda *_: workspace / "small.gguf")
    monkeypatch.setattr(
        "course.api.LocalWire.send", lambda *_: reply | {"content": [replies.pop(0)]}
    )
    answers += typed
    code, out = oneloop("bare", "s01", "Go.")
    assert code != 0 and "small answers, live" in out and "was not run" in out
    assert [path.name for path in workspace.iterdir()] == ["first"] * bool(typed)
