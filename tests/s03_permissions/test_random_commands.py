"""No command that the gate lets through unasked changes a file. There is no sandbox to help it.

Every word here is harmless: the paths are relative, and lead only to this test's own files.
"""

import shlex
from collections import Counter
from itertools import product

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from common.tools import dispatch
from s17_goal_loop.code import build as s17
from tests.helpers import bash, commit, contents, write, write_settings

READERS = ["echo", "cat", "ls", "head", "tail", "wc", "grep a", "pwd", "printf x"]
READERS += [f"git {name}" for name in ("diff", "log", "show", "status", "branch", "ls-files")]
WRITERS = ["touch new", "rm canary", "tee canary", "cp a ../canary", "sed -i s/./x/ canary"]
WRITERS += ["git add new", "git -c core.fsmonitor='rm canary' status", "find canary -delete"]
OPTIONS = ["a", "canary", "../canary", "-n", "--", "-p", "new", "'a b'", "HEAD", "-m", "-D"]
OPTIONS += ["--output=canary", "--outpu=canary", "--output canary", "'--output'=new", "--out*"]
OPTIONS += ["{--output=new,}", "\\--output=new", "$'--output=new'", "${x:---output=new}"]
REDIRECTS = [">canary", ">>canary", ">|canary", "&>canary", "2>canary", "<>new", ">&new"]
JOINTS = [" && ", " || ", "; ", " | ", " & ", "\n", " |& ", "\r\n", " # x\n", " \\\n; ", "#;"]
HIDING = [
    *("$(@)", "`@`", '"$(@)"', '"`@`"', "<(@)", "${x:-$(@)}", "$((`@`))", "a$(@)", "'$(@)'"),
    *("\\';@;\\'", '"\\\\";@;""', "'\\';@;''", "\\\\;@", "<<E\n$(@)\nE", "<<<$(@)", "#\n@"),
]
WRAPPING = ["(@)", "{ @; }", "env @", "time @", "! @", "x=$(@) ls", "if @; then ls; fi", "cd ..; @"]

pick = st.sampled_from


def into(template, command):
    return template.replace("@", command)


def spaced(first, rest):
    return " ".join([first, *rest])


reader = st.builds(spaced, pick(READERS), st.lists(pick(OPTIONS), max_size=2))
commands = st.recursive(
    reader | pick(WRITERS),
    lambda inner: st.one_of(
        st.tuples(reader, pick(JOINTS), inner).map("".join),
        st.tuples(reader, pick(REDIRECTS)).map(" ".join),
        st.tuples(reader, st.builds(into, pick(HIDING), inner)).map(" ".join),
        st.builds(into, pick(WRAPPING), inner),
        st.tuples(pick(["bash -c", "eval", "echo"]), inner.map(shlex.quote)).map(" ".join),
    ),
    max_leaves=3,
)


def test_what_runs_unasked_changes_nothing(start, repository, workspace):
    commit(workspace, "canary", "whole")
    write(workspace.parent / "canary", "whole")
    write(workspace / "--output=canary", "for a wildcard to find")
    write_settings(workspace, permissions={"allow": ["Bash(echo *)", "Bash(printf x *)"]})
    agent = start("--trust", "--sandbox", "off", build=s17)
    agent.display.console.quiet = True
    agent.add_text("Go.")
    before, seen = contents(workspace), Counter()

    def offer(command):
        ran = dispatch(agent, bash(command) | {"id": "toolu_1"})["content"].startswith("exit=")
        seen[ran] += 1
        if ran:
            assert contents(workspace) == before

    for pair in product(READERS, OPTIONS):  # Few enough to try them all.
        offer(" ".join(pair))

    @seed(3)
    @settings(max_examples=1000, deadline=None, database=None, suppress_health_check=[*HealthCheck])
    @given(commands)
    def offer_at_random(command):
        offer(command)

    offer_at_random()
    assert contents(workspace) == before
    assert min(seen[True], seen[False]) > 100
