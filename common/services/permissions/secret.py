"""Which files and which variables usually hold secrets. Only a name or a shape can tell us."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from common.agent import Agent
from common.services.permissions.rules import Need
from common.services.permissions.settings import Settings

SECRET_FILE = re.compile(
    r"""/( \.env([._-][^/]*)? | [^/]*\.env | \.envrc | \.dev\.vars | id_(rsa|dsa|ecdsa|ed25519)[^/]*
    | [^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|secrets?|tfvars(\.json)?|tfstate(\.backup)?)
    | [._]netrc | \.(npmrc|pypirc|pgpass|git-credentials|htpasswd|my\.cnf|s3cfg|vault-token)
    | \.?(secrets|credentials) | kubeconfig | (service[_-]?account[^/]*|token)\.json
    | ([^/]*[._-])?(secrets?|credentials)([._-][^/]*)?\.(json|ya?ml|toml|ini|cfg|properties|csv)
    | \.(ssh|aws|gnupg|kube)/.+ | \.?secrets/([^/.]+|[^/]+\.(txt|json|ya?ml|toml)) )$""",
    re.X | re.I,
)
LIBRARIES = ("site-packages", "node_modules")  # The keys that these hold are public.
NO_SECRET = re.compile(
    rf"""/({"|".join(LIBRARIES)})/ | /cacert\.pem$ | \.(pub|md|py|[cm]?[jt]s)$
    | [/._-](example|sample|template|tmpl|dist|defaults|schema)([._-][^/]*)?$""",
    re.X | re.I,
)
SECRET_NAME = re.compile(
    r"""^(?!GIT_CONFIG_KEY_).*( SECRET | PASSW(OR)?D | PASSPHRASE | CREDENTIALS?$ | WEBHOOK
    | (TOKEN | (_|API)KEYS?) \d*(_|$|ID) | (PASS | _PWD? | (^|_)(PAT|AUTH|COOKIE|DSN|JWT)) \d*$
    | CONNECTION_STRING )""",
    re.X | re.I,
)
SECRET_VALUE = re.compile(
    r"""://[^/\s:@]*:[^/\s@]+@ | PRIVATE\ KEY----- | (?i:\bpassword=)
    | ^(gh[pousr]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|hf_|AKIA|eyJ)[\w.-]{16}""",
    re.X,
)


def is_secret_name(name: str) -> bool:
    """`name` is a path with forward slashes."""
    return bool(SECRET_FILE.search(f"/{name}")) and not NO_SECRET.search(f"/{name}")


def holds_secrets(agent: Agent, path: Path) -> bool:
    """Whether this is such a file, and the user has no allow rule that names it."""
    inside = path.is_relative_to(agent.workspace)
    name = path.relative_to(agent.workspace) if inside else path
    if not is_secret_name(name.as_posix()) or is_only_settings(path):
        return False
    need = Need("read", paths=(agent.folders.project / name,))
    for rule in agent.shared(Settings).rules:
        last = rule.pattern.replace("\\", "/").rpartition("/")[2]
        # A rule such as Read(**) was not written with secrets in mind.
        names_it = last.strip("*.") and fnmatchcase(path.name, last)
        if names_it and rule.verdict == "allow" and rule.matches(need):
            return False
    return True


def is_only_settings(path: Path) -> bool:
    """Many projects commit these two files, with nothing secret in them."""
    with suppress(OSError):
        if path.name in (".npmrc", ".envrc") and path.is_file():
            return not re.search(rb"(?i)auth|token|secret|pass|key|:\S+@", path.read_bytes())
    return False


def asks_about_secrets(agent: Agent) -> bool:
    return agent.shared(Settings).mode != "bypassPermissions"


def secret_variables(agent: Agent) -> list[str]:
    """The names to remove from the environment. The settings' `env` can keep one."""
    return [
        name
        for name, value in os.environ.items()
        if (SECRET_NAME.search(name) or SECRET_VALUE.search(value)) and name not in agent.env
    ]
