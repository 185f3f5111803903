"""Looking asks nothing, changes nothing and shows nothing private, with a sandbox or without."""

import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from common.tools import Effect, dispatch, tool
from oneloop.offline.script import call
from s03_permissions import sandbox
from s03_permissions.details import looking
from s11_background.code import build as s11
from tests.helpers import ROOT, bash, commit, contents, eventually, need, write, write_settings

EVERYDAY = (ROOT / "tests/s03_permissions/everyday_commands.txt").read_text().splitlines()
WRITING = r"""
find -- . -name x -delete
find . -name x -delete 2>/dev/null
find . -name x -delete 2>/dev/null; true
find . -name x -exec sed -i s/a/b/ {} \; 2>&1 | wc -l
find . -name x -fprint out
find . -exec touch out \;
git stash list -- --output=x
git log --output=out >/dev/null 2>&1 || echo fine
git diff --output=out HEAD~1
git branch new
git branch -m other
git tag v1
git stash
git remote add a b
git config user.name x
git symbolic-ref HEAD refs/heads/x
git reflog expire --expire=now --all
git -c core.pager=./x log
sed -i s/a/b/ x
sed -i s/a/b/ x 2>&-; true
sed -n 'w out' x
sed 's/a/touch out/e' x
sed 's,a,touch out 2>/dev/null,e' x
sort -o out x
sort -ro out x &>/dev/null
sort -o /tmp/out x
sort -o /dev/shm/out x
sort -o /run/scratch/out x
sort -*
uniq x out
awk '{print > "out"}' x
awk 'BEGIN {system("touch out")}'
awk '{print "touch out" | "sh"}' x
awk 'BEGIN{print 1>"out"} #/'* x
echo x | xargs sed -i s/a/b/
ls | xargs touch
for f in x; do sed -i s/a/b/ $f; done 2>/dev/null
echo $(sed -i s/a/b/ x)
test -v 'a[$(touch out)]'
cat x > out
cat x 2>out
command touch out
python3 -c 'open("out", "w")'
""".strip().splitlines()


@pytest.fixture
def project(repository, workspace):
    for name in "x", "sub/y.py", "a.py":
        commit(workspace, name, "b\na\n")
    write(workspace / "x", "stashed")
    subprocess.run(["git", "stash", "-q"], check=True)
    write(workspace / "-oout", "for a wildcard to find")


@pytest.fixture
def boxed(project, start):
    need(not sandbox.why_unavailable(), "bubblewrap")
    return lambda *flags, **more: start("--sandbox", "on", *flags, **more)


def run(agent, command):
    return dispatch(agent, bash(command) | {"id": "toolu_1"})


def asking(agent):
    return [line for line in EVERYDAY if run(agent, line).get("is_error")]


def test_in_the_sandbox_at_most_one_everyday_command_in_ten_asks(boxed):
    agent = boxed()
    results = {line: run(agent, line) for line in EVERYDAY}
    asked = [line for line, result in results.items() if result.get("is_error")]
    print(f"{len(asked)} of {len(EVERYDAY)} ask: {asked}")
    assert len(asked) <= len(EVERYDAY) / 10
    for line in set(EVERYDAY) - {*asked, "date", "du -sh .", "stat a.py", "ls -la"}:
        plain = subprocess.run(["bash", "-c", line], capture_output=True, text=True, input="")
        printed = f"\nSTDOUT:\n{plain.stdout.removesuffix(chr(10))}" if plain.stdout else ""
        assert results[line]["content"].startswith(f"exit={plain.returncode}{printed}"), line


def test_with_no_sandbox_most_everyday_commands_still_run(project, start):
    asked = asking(start("--sandbox", "off"))
    print(f"{len(asked)} of {len(EVERYDAY)} ask: {asked}")
    assert len(asked) < len(EVERYDAY) / 2


@pytest.mark.parametrize("sandboxed", [True, False])
def test_whatever_writes_is_refused_in_plan_mode(request, project, start, workspace, sandboxed):
    start = request.getfixturevalue("boxed") if sandboxed else start
    agent = start("--permission-mode", "plan", *([] if sandboxed else ["--sandbox", "off"]))
    before = contents(workspace)
    assert [line for line in WRITING if "plan mode" not in run(agent, line)["content"]] == []
    assert contents(workspace) == before


def test_a_command_that_needs_to_write_is_asked_about(boxed, use, answers, workspace):
    agent, answers[:] = boxed(), ["n", "y"]
    delete = bash("find . -name x -delete 2>/dev/null; echo done")
    [refused] = use(agent, delete)
    assert refused["is_error"] and "read-only" in refused["content"] and (workspace / "x").exists()
    assert not use(agent, delete)[0].get("is_error") and not (workspace / "x").exists()


def test_an_allow_rule_lends_nothing_to_the_rest_of_its_line(boxed, workspace):
    write_settings(workspace, permissions={"allow": ["Bash(touch *)", "Bash(sed *)"]})
    agent = boxed("--trust")
    assert run(agent, "touch new && find . -name x -delete")["is_error"]
    assert run(agent, "touch new && sed -i s/a/c/ x | tail")["content"] == "exit=0"
    assert run(agent, "sed -i s/b/d/ x")["content"] == "exit=0"
    assert (workspace / "x").read_text() == "d\nc\n"


def test_only_our_own_bash_is_trusted_to_use_the_view(boxed, use, workspace):
    @tool(lambda args: Effect("command", args["command"]))
    def bash(command: str) -> str:
        return subprocess.getoutput(command)

    agent = boxed(build=s11)
    agent.add_tools(bash)
    results = use(
        agent, *(call(name, command="find . -name x -delete") for name in ("bash", "job_start"))
    )
    assert all(result["is_error"] for result in results) and (workspace / "x").exists()
    use(agent, call("job_start", command="cat x"))
    assert "exit=0" in eventually(agent.inbox.drain)[0].text


def test_the_view_shows_nothing_private(boxed, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "canary")
    other = write(tmp_path / "user/notes", "canary")
    write(tmp_path / "user/.gitconfig", "[github]\ntoken=canary\n[core]\nexcludesFile=~/.ignore")
    write(tmp_path / "user/.ignore", "-oout\ndoor\nlist\n")
    write(workspace / "list", str(other))
    (workspace / "door").symlink_to(other.parent)
    agent = boxed()
    for line in [
        *("grep -R canar .", "find -L . -name notes | xargs cat", "xargs cat < list"),
        *(
            "cat $(cat list)",
            "echo $SHOP_TOKEN",
            "echo T=$SHOP_TOKEN",
            "for f in ~/*; do cat $f; done",
        ),
        *(
            "awk 'BEGIN {print ENVIRON[\"SHOP_TOKEN\"]}'",
            "find . -maxdepth 0 -exec cat /proc/1/environ +",
        ),
        *(
            "for n in 1 2; do cat $(echo /proc)/$n/environ; done",
            "git log -1; cat $(echo ~)/.gitconfig",
        ),
    ]:
        assert "canary" not in run(agent, line)["content"], line
    assert run(agent, "git status --short")["content"] == "exit=0"  # The user's ignore file counts.


@pytest.mark.parametrize("verdict", ["deny", "ask"])
def test_the_view_hides_what_a_rule_covers(boxed, workspace, verdict):
    commit(workspace, ".env", "canary")
    write_settings(workspace, permissions={verdict: ["Read(.env)"]})
    agent = boxed()
    for line in [
        "for f in .e*; do cat $f; done",
        "grep -r canar .",
        "git show HEAD",
        "sed 'e git show HEAD' x",
    ]:
        assert "canary" not in run(agent, line)["content"], line
    assert run(agent, "grep -c .env x")["content"].startswith("exit=1")


@pytest.mark.parametrize("reads, asks", [("libjq.so.1", False), ("notes", True)])
def test_a_program_brings_its_own_library_and_nothing_else(
    boxed, tmp_path, monkeypatch, reads, asks
):
    program = write(tmp_path / "tools/bin/jq", f"#!/bin/sh\ncat {tmp_path}/tools/lib/{reads}\n")
    program.chmod(0o755)
    write(tmp_path / "tools/lib/libjq.so.1", "its own version")
    write(tmp_path / "tools/lib/notes", "canary")
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    result = run(boxed(), "jq --version")
    assert result.get("is_error") if asks else result["content"].endswith("\nits own version")


def test_git_works_from_a_folder_inside_the_repository(boxed, workspace):
    write(workspace / "x", "changed")
    assert " M ../x" in run(boxed("--workspace", "sub"), "git status --short")["content"]


def test_no_option_makes_a_program_on_the_first_list_write(project, workspace):
    program = write(workspace / "program", f"#!/bin/sh\ntouch {workspace}/ran\n")
    program.chmod(0o755)
    chance, before, script = random.Random(15), contents(workspace), []
    for name in sorted(filter(shutil.which, looking.CANNOT_WRITE - {"sleep"})):
        for letter in "cdefilmoOprstwx":
            operands = chance.choices(["out", "./program", "x", "sub"], k=2)
            if (name, letter) != ("tail", "f"):
                script.append(shlex.join([name, f"-{letter}", *operands]))
    subprocess.run(["bash", "-c", "\n".join(script)], input=b"", capture_output=True, timeout=60)
    assert len(script) > 400 and contents(workspace) == before


def test_a_file_that_is_moved_to_tmp_is_kept_and_named(boxed, start, capsys):
    agent = boxed("--permission-mode", "bypassPermissions")
    results = [
        run(agent, f"mv {name} {place}")["content"]
        for name, place in (("x", "/tmp"), ("a.py", "/run"), ("a.py", "/dev"))
    ]
    assert [result[:6] for result in results] == ["exit=0", "exit=1", "exit=1"]
    start()
    kept = Path(capsys.readouterr().out.partition("is kept in ")[2].split()[0])
    assert (kept / "x").read_text() == "b\na\n"
    shutil.rmtree(kept)
