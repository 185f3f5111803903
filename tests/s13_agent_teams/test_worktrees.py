import pytest

from oneloop.offline.script import call
from s03_permissions.sandbox import why_unavailable
from s13_agent_teams.code import build as s13
from s13_agent_teams.details.git import GitError, git
from s13_agent_teams.details.worktree import Worktree
from s13_agent_teams.idea import merge_back, open_worktree
from tests.helpers import bash, commit, need, write
from tests.machine import posix


@pytest.fixture
def build():
    return s13


@pytest.fixture
def tree(repository, start):
    tree = Worktree(start("--permission-mode", "bypassPermissions"), "ann")
    open_worktree(tree)
    return tree


def snapshot(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    return files, git(folder, "status", "--porcelain"), git(folder, "rev-parse", "HEAD")


def test_a_merge_leaves_uncommitted_work_as_it_is(tree, workspace):
    commit(tree.folder, "café.txt", "theirs")
    commit(workspace, "b", "ours")
    write(workspace / "a", "staged")
    git(workspace, "add", "a")
    write(workspace / "b", "not staged")
    write(workspace / "c", "untracked")
    files, status, _ = snapshot(workspace)
    assert merge_back(tree) == "Merged café.txt."
    assert snapshot(workspace)[:2] == (files | {"café.txt": b"theirs"}, status)
    assert "removed" in tree.close() and git(workspace, "branch") == "* main"


@pytest.mark.parametrize("ours", ["committed", "changed", "untracked", "ignored"])
def test_a_merge_that_would_do_harm_names_the_file_and_touches_nothing(tree, workspace, ours):
    name = "a" if ours in ("committed", "changed") else "new"
    commit(tree.folder, name, "theirs")
    commit(workspace, name, "ours") if ours == "committed" else write(workspace / name, "ours")
    write(workspace / ".git/info/exclude", "new" * (ours == "ignored"))
    git(workspace, "config", "merge.autoStash", "true")
    before = snapshot(workspace)
    with pytest.raises(GitError, match=rf"(conflict: |\t){name}\b"):
        merge_back(tree)
    assert snapshot(workspace) == before and not (workspace / ".git/MERGE_HEAD").exists()


@posix
def test_a_merge_that_runs_out_of_room_half_way_leaves_the_project_as_it_was(tree, workspace):
    import resource

    commit(workspace, "gone/z", "old")
    git(tree.folder, "merge", "main")
    git(tree.folder, "rm", "gone/z")
    for name, text in {"a": "theirs", "b/new": "theirs", "c": "x" * 200_000}.items():
        commit(tree.folder, name, text)
    before, limits = snapshot(workspace), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(GitError):
            merge_back(tree)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot(workspace) == before and not (workspace / "b").exists()
    assert (workspace / "gone/z").read_text() == "old" and "Merged a" in merge_back(tree)


@pytest.mark.parametrize("work", ["commit", "untracked", "detached"])
def test_work_that_is_not_merged_is_kept_and_can_be_taken_up(tree, workspace, work):
    git(workspace, "config", "status.showUntrackedFiles", "no")
    if work == "detached":
        git(tree.folder, "checkout", "--detach")
    write(tree.folder / "b", "x") if work == "untracked" else commit(tree.folder, "b", "x")
    assert f"kept in {tree.folder}" in tree.close()
    assert (open_worktree(Worktree(tree.agent, "ann")) / "b").read_text() == "x"


def test_a_worktree_has_one_user_at_a_time(tree):
    with pytest.raises(RuntimeError, match="another program"):
        open_worktree(Worktree(tree.agent, "ann"))
    assert "in use" in Worktree(tree.agent, "ann").close() and tree.folder.exists()


def test_our_git_runs_no_hook(tree, workspace):
    commit(tree.folder, "b", "x")
    write(workspace / ".git/hooks/post-merge", "#!/bin/sh\ntouch canary").chmod(0o755)
    merge_back(tree)
    assert not (workspace / "canary").exists()


def test_in_the_sandbox_it_can_commit_and_reach_nothing_else(tree, use, workspace):
    need(not why_unavailable(), "bubblewrap")
    git(workspace, "gc", "--quiet")
    child = tree.agent.child("ann")
    child.workspace, dot_git = tree.folder, workspace / ".git"
    before = snapshot(workspace)
    forbidden = [
        "git update-ref refs/heads/main HEAD",
        "git config core.editor x",
        f"touch {dot_git}/hooks/canary",
        f"echo . > {dot_git}/worktrees/ann/commondir",
        "echo x > .git",
    ]
    done, *refused = use(child, bash("touch b; git add b; git commit -m b"), *map(bash, forbidden))
    assert done["content"].startswith("exit=0")
    assert not [result for result in refused if result["content"].startswith("exit=0")]
    use(child, bash(f"echo x > {workspace}/a; touch {dot_git}/worktrees/ann/config.worktree"))
    assert snapshot(workspace) == before and merge_back(tree) == "Merged b."
    assert not (dot_git / "worktrees/ann/config.worktree").exists()


@pytest.mark.parametrize("damage", ["no index", "no link", "locked"])
def test_a_half_made_worktree_is_made_again(repository, start, workspace, damage):
    tree = Worktree(start(), "ann")
    git(workspace, "worktree", "add", "--no-checkout", str(tree.folder), "-b", tree.branch)
    if damage == "no link":
        (tree.folder / ".git").rename(tree.folder / "something")
    if damage == "locked":
        git(workspace, "worktree", "lock", str(tree.folder))
    commit(open_worktree(tree), "b", "x")
    assert merge_back(tree) == "Merged b." and (workspace / "a").exists()


def test_a_merge_names_what_it_deletes(tree):
    git(tree.folder, "rm", "a")
    commit(tree.folder, "b", "first")
    assert merge_back(tree) == "Merged a, b. That DELETED 1 file: a."


@pytest.mark.parametrize(
    "name, kept", [("out/report", True), ("a", True), ("x/__pycache__/y", False)]
)
def test_what_git_overlooks_is_kept_unless_it_is_a_cache(tree, workspace, name, kept):
    write(workspace / ".git/info/exclude", "out\n__pycache__\n")
    if name == "a":
        git(tree.folder, "update-index", "--assume-unchanged", "a")
    write(tree.folder / name, "result")
    assert tree.close().endswith(f": {name}") == kept == (tree.folder / name).exists()


def test_the_lead_is_told_of_an_earlier_teammates_work(tree, use, api):
    commit(tree.folder, "rejected", "x")
    tree.close()
    api.script("Done.", when="[mail] From lead")
    [said] = use(tree.agent, call("teammate_spawn", name="ann", prompt="Work."))
    assert "NOT start from HEAD" in said["content"] and "rejected" in said["content"]


@pytest.mark.parametrize(
    "then, named", [("status", "the branch feature"), ("branch -D feature", "deleted")]
)
def test_no_commit_of_another_branch_comes_along(repository, start, workspace, then, named):
    git(workspace, "checkout", "-b", "feature")
    commit(workspace, "unfinished", "x")
    tree = Worktree(start(), "ann")
    commit(open_worktree(tree), "b", "x")
    git(workspace, "checkout", "main")
    git(workspace, *then.split())
    tree.catch_up([])
    with pytest.raises(GitError, match=named):
        merge_back(tree)
    assert git(workspace, "ls-files") == "a"
