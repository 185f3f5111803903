"""A teammate's merge does as git's config asks or says why not, and runs only trusted programs."""

import subprocess

import pytest

from s13_agent_teams.code import build as s13
from s13_agent_teams.details.git import GitError, git
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import merge_back, open_worktree
from s17_goal_loop.details.changes import snapshot
from tests.helpers import commit, write

SIGNER = """#!/bin/sh
cat > /dev/null
case "$*" in
*--verify*) printf '\\n[GNUPG:] GOODSIG 0 T\\n[GNUPG:] TRUST_FULLY\\n' ;;
*) printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
   printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n' ;;
esac
"""


@pytest.fixture
def build():
    return s13


@pytest.fixture
def tree(repository, agent):
    tree = Worktree(agent, "ann")
    commit(open_worktree(tree), "b", "theirs")
    return tree


def sh(command):
    subprocess.run(command, shell=True, capture_output=True)


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("git config branch.main.mergeOptions --squash", "asks for --squash"),
        ("git config merge.ff only", "only a fast-forward"),
        ("git config merge.verifySignatures true", "has no good one"),
        ("git config commit.gpgSign true; git config --global gpg.program false", "sign"),
        ("git checkout --detach", "detached"),
        ("git rebase --exec false HEAD~", "a rebase is under way"),
        ("git merge --no-commit -s ours oneloop/ann/work", "a merge is under way"),
        ("git revert --no-commit HEAD", "a revert is under way"),
        ("git cherry-pick HEAD", "a cherry-pick is under way"),
        ("git bisect start", "a bisect is under way"),
    ],
)
def test_it_is_refused_with_the_cause(tree, workspace, setting, cause):
    commit(workspace, "c", "ours")
    sh(setting)
    before = git(workspace, "status", "--porcelain=2", "--branch")
    with pytest.raises(GitError, match=cause):
        merge_back(tree)
    assert git(workspace, "status", "--porcelain=2", "--branch") == before
    assert "kept" in tree.close()


@pytest.mark.parametrize(
    "key, value, parents",
    [
        ("merge.ff", "no", 2),
        ("branch.main.mergeOptions", "--no-ff", 2),
        ("pull.twohead", "ours", 1),
    ],
)
def test_it_is_done_as_the_config_asks(tree, workspace, key, value, parents):
    git(workspace, "config", key, value)
    assert merge_back(tree) == "Merged b." and git(workspace, "show", "main:b") == "theirs"
    assert len(git(workspace, "rev-parse", "HEAD^@").split()) == parents


def test_it_is_verified_and_signed(tree, workspace, tmp_path):
    write(signer := tmp_path / "signer", SIGNER).chmod(0o755)
    sh(f"git config --global gpg.program {signer}; git config commit.gpgSign true")
    git(workspace, "config", "merge.verifySignatures", "true")
    commit(workspace, "c", "ours")
    commit(tree.folder, "b", "signed")
    assert merge_back(tree).startswith("Merged b.")
    assert "gpgsig" in git(workspace, "cat-file", "commit", "HEAD")


def test_work_that_only_a_detached_head_holds_is_kept(tree, workspace):
    git(workspace, "checkout", "--detach", tree.branch)
    assert "kept" in tree.close() and git(workspace, "show", f"{tree.branch}:b") == "theirs"


@pytest.mark.parametrize(
    "key", ["filter.x.clean", "merge.x.driver", "gpg.program", "gpg.ssh.defaultKeyCommand"]
)
def test_a_program_that_is_not_trusted_stops_it(tree, workspace, tmp_path, key):
    write(workspace / ".git/info/attributes", "* filter=x merge=x")
    commit(workspace, "b", "ours")
    git(workspace, "config", key, f"touch {tmp_path}/canary; cat")
    for work in (
        lambda: merge_back(tree),
        tree.close,
        lambda: open_worktree(Worktree(tree.agent, "bob")),
    ):
        with pytest.raises(GitError, match="not trusted"):
            work()
    assert "not trusted" in tree.catch_up([])[0] and not (tmp_path / "canary").exists()


def test_a_filter_runs_only_once_it_is_trusted(repository, start, workspace, tmp_path):
    write(workspace / ".git/info/attributes", "* filter=x")
    write(workspace / ".git/more", f'[filter "x"]\nsmudge = "touch {tmp_path}/canary; cat"')
    git(workspace, "config", "includeIf.onbranch:oneloop/**.path", "more")
    with pytest.raises(GitError, match="not trusted"):
        open_worktree(tree := Worktree(start(), "ann"))
    assert not (tmp_path / "canary").exists() and not tree.folder.exists()

    git(workspace, "config", "include.path", "more")
    assert (open_worktree(Worktree(start("--trust"), "ann")) / "a").read_text() == "first"
    assert (tmp_path / "canary").exists()


def test_a_goal_fetches_nothing(repository, agent, workspace, tmp_path):
    commit(workspace, ".gitignore", "x")
    blob = git(workspace, "rev-parse", "HEAD:.gitignore")
    sh(f"git update-index --skip-worktree .gitignore; rm -f .gitignore .git/objects/*/{blob[2:]}")
    for key, value in (
        ("url", "."),
        ("promisor", "true"),
        ("uploadpack", f"touch {tmp_path}/canary #"),
    ):
        git(workspace, "config", f"remote.origin.{key}", value)
    assert "a" in snapshot(agent)[1] and not (tmp_path / "canary").exists()
