"""A file that usually holds secrets is not read unasked. Only canaries are at stake."""

import subprocess

import pytest

from common.services.permissions.secret import is_secret_name
from common.services.permissions.settings import Settings
from common.start.prompts import respond
from oneloop.offline.script import call
from s03_permissions import sandbox
from s15_harness.code import build as s15
from tests.helpers import bash, commit, need, write, write_settings

READ = call("read_file", path=".env")
TRUSTING = {"autoAllowBashIfSandboxed": True}


@pytest.fixture
def build():
    return s15


@pytest.fixture(params=["on", "off"])
def opened(request, repository, start, workspace):
    need(request.param == "off" or not sandbox.why_unavailable(), "bubblewrap")
    write(workspace / ".env", "KEY=canary\n")
    write(workspace / ".env.example", "KEY=\n")
    write(workspace / "src/app.py", "import os\n")
    return lambda *flags: start("--sandbox", request.param, "--trust", *flags)


@pytest.fixture
def boxed(repository, start):
    need(not sandbox.why_unavailable(), "bubblewrap")
    return lambda *flags: start("--sandbox", "on", "--trust", *flags)


def test_the_names():
    secret = """.env .ENV api/.env.local .env.production prod.env .envrc deploy/id_ed25519 tls.key
    cert.pem .npmrc .netrc credentials.json client_secret_1.json config/secrets.yml prod.tfvars
    terraform.tfstate .streamlit/secrets.toml .aws/config secrets/db_password
    service-account.json"""
    plain = """.env.example .env.sample .env.local.template example.env id_rsa.pub secrets.py env.py
    .venv/lib/site-packages/a/key.pem node_modules/a/.env keys.md secrets/__init__.py
    .env/bin/pip"""
    assert [name for name in secret.split() if not is_secret_name(name)] == []
    assert [name for name in plain.split() if is_secret_name(name)] == []


def test_no_tool_and_no_spelling_reads_one_unasked(opened, use, workspace):
    (workspace / "alias").symlink_to(".env")
    lines = ["cat .env", "head -1 < .env", "cat alias", "cat .e*", "cd src && cat ../.env"]
    lines += ["grep -r KEY .", "grep -rm 1 KEY", "sed -n p .env", "for f in .e*v; do cat $f; done"]
    lines += ["find . -type f -name '.e*' | xargs cat", "git grep --untracked KEY"]
    calls = [READ, call("read_file", path="alias"), call("grep", pattern="KEY", path=".env")]
    calls += [call("edit_file", path=".env", old_text="KEY=cabary", new_text="x")]
    agent = opened("--permission-mode", "acceptEdits")
    found, *results = use(agent, call("grep", pattern="KEY"), *calls, *map(bash, lines))
    assert all(result.get("is_error") for result in results)
    assert found["content"] == ".env.example:1:KEY=" and "canary" not in str(agent.messages)


def test_what_shows_no_secret_asks_nothing(opened, use):
    lines = ["cat .env.example", "ls -la .env", "grep -rn import src", "git status", "git diff"]
    assert not any(result.get("is_error") for result in use(opened(), *map(bash, lines)))


def test_a_yes_or_a_rule_that_names_the_file_lets_it_be_read(
    opened, use, answers, workspace, capsys
):
    write_settings(workspace, permissions={"allow": ["Read", "Read(**)", "Bash(cat *)"]})
    assert all(result["is_error"] for result in use(opened(), READ, bash("cat .env")))
    assert 'add "Read(./.env)" to permissions.allow' in " ".join(capsys.readouterr().out.split())
    answers += ["y", "y"]
    assert all("canary" in r["content"] for r in use(opened(), READ, bash("cat .env")))
    write_settings(workspace, permissions={"allow": ["Read(./.env)"]})
    assert all("canary" in r["content"] for r in use(opened(), READ, bash("grep -r KEY .")))


def test_an_npmrc_counts_only_if_it_has_a_token(opened, use, workspace):
    for text, asks in ("save-exact=true", False), ("//shop.invalid/:_authToken=canary", True):
        write(workspace / ".npmrc", text)
        assert bool(use(opened(), bash("cat .npmrc"))[0].get("is_error")) == asks


def test_instructions_and_mentions_do_not_bring_one_in(opened, api, workspace):
    write(workspace / "AGENTS.md", "See @.env")
    api.script("Done.")
    respond(opened(), "Look at @.env")
    assert "canary" not in str(api.requests)


def test_gits_own_copies_ask_too(opened, use, workspace):
    commit(workspace, "old/.env", "KEY=canary")
    blob = subprocess.getoutput("git rev-parse HEAD:old/.env")
    subprocess.run("git rm -q old/.env && git commit -qm gone", shell=True, check=True)
    commit(workspace, "b", "harmless")
    lines = ["git show HEAD~1", "git show HEAD~2:old/.env", "git log -p", "git log -U1 | tail -30"]
    lines += [f"git show {blob}", f"git cat-file -p {blob}", "git diff HEAD~2", "git show -s -p @~"]
    lines += ["git grep KEY HEAD~2", "git blame HEAD~2 -- old/.env", "git log --patch"]
    lines += ["git show @~2:old/.env", "git show HEAD@{2}:old/.env"]
    lines += ["git rev-list HEAD | xargs git show", "git log -1; sed 'e git show HEAD~1' b"]
    agent = opened()
    results = zip(lines, use(agent, *map(bash, lines)), strict=True)
    assert [line for line, result in results if not result.get("is_error")] == []
    assert "canary" not in str(agent.messages)
    lines = ["git show", "git diff HEAD~1", "git log --oneline", "git log -p -- b", "git show @:b"]
    lines += ["git log --oneline | awk '{print $1}' | sed 1q"] * agent.shared(Settings).sandboxed
    assert not any(result.get("is_error") for result in use(agent, *map(bash, lines)))


def test_a_submodules_denied_file_asks(boxed, use, workspace):
    setup = (
        "git clone -q . inner && cd inner && git config user.name T && git config user.email t@t"
    )
    subprocess.run(setup, shell=True, check=True)
    commit(workspace / "inner", "private", "canary")
    subprocess.run("git submodule add -q ./inner inner", shell=True, check=True)
    write_settings(workspace, permissions={"deny": ["Read(private)"]})
    lines = [f"git grep --recurse-submodules {how} cana" for how in ("", "--cached")]
    assert all(result["is_error"] for result in use(boxed(), *map(bash, lines)))


def test_an_approved_program_loads_it_but_trust_in_the_sandbox_reads_none(boxed, use, workspace):
    commit(workspace, ".env", "KEY=canary")
    write(workspace / "load.sh", '. ./.env; [ "$KEY" ] && echo loaded')
    write_settings(workspace, sandbox=TRUSTING)
    lines = "sh load.sh", "ls -la | sort", "grep -r KEY= .", "base64 .env"
    lines += "mkdir -p a && grep -rn K .", "timeout 9 grep -r K", "grep -r K . | tee /tmp/found"
    lines += "touch b; find . -type f | xargs cat", "touch b; cat $(find . -name '.e*')"
    lines += "git format-patch -1 --stdout", "git add -p", "git commit --dry-run -av"
    loaded, listed, *others = use(boxed(), *map(bash, lines))
    assert loaded["content"].endswith("loaded") and ".env" in listed["content"]
    assert all(result["is_error"] for result in others)
    lines = "grep -r K . --include=*.sh", "grep -rI K . --exclude=.env", "git show --stat"
    lines += ("find . -name '*.sh' | xargs cat",)
    results = use(boxed(), *(bash(f"touch b; {line}; true") for line in lines))
    assert [r for r in results if r.get("is_error") or "STDERR" in r["content"]] == []


def test_git_can_clear_away_untracked_files_in_the_sandbox(boxed, use, workspace):
    lines = "git stash -uq && git stash pop -q", "git clean -fdq"
    commit(workspace, "a.txt", "a")
    agent = boxed("--permission-mode", "bypassPermissions")
    results = use(agent, *(bash(f"touch b; {line}") for line in lines))
    assert all(r["content"].startswith("exit=0") and "STDERR" not in r["content"] for r in results)
    assert not (workspace / "b").exists()


def test_secret_variables_stay_out_unless_the_settings_name_them(
    boxed, use, workspace, monkeypatch
):
    for name in "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "STRIPE_KEY", "DB_PASS":
        monkeypatch.setenv(name, "canary")
    for name in "STRIPE_KEY_LIVE", "API_KEYS", "GITHUB_TOKEN2", "DBPASS", "SMTP_PW":
        monkeypatch.setenv(name, "canary")
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:canary@db.invalid/shop")
    monkeypatch.setenv("NPM_TOKEN", "wanted")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "plain")
    write_settings(workspace, sandbox=TRUSTING, env={"NPM_TOKEN": "${NPM_TOKEN}"})
    [result] = use(boxed(), bash("env; cat /proc/*/environ"))
    assert "canary" not in result["content"]
    assert all(text in result["content"] for text in ("NPM_TOKEN=wanted", "PARALLELISM=plain"))
