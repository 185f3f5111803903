"""Which endpoint, model and state folder to use, from the environment and `.env`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

from common.installed import ONELOOP, ROOT
from common.runtime.wires import ollama
from common.runtime.wires.providers import (
    ANTHROPIC,
    PROVIDERS,
    SHELL,
    WORKSPACE,
    Endpoint,
    Provider,
)
from common.types import SetupError

COURSE_ENV = ROOT / ".env"
PROVIDER, MODEL = "ONELOOP_PROVIDER", "MODEL_ID"
LANGUAGE, LANGUAGES = "ONELOOP_LANG", ("en", "vi")
KEY, TOKEN, URL = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"


@dataclass(frozen=True)
class Config:
    home: Path
    model_id: str
    endpoint: Endpoint | None
    provider: Provider = ANTHROPIC


def env_files(home: Path) -> list[Path]:
    """Never the workspace's `.env`: a cloned repository must not choose where requests go."""
    return [COURSE_ENV, home / ".env"]


def find_home() -> Path:
    named = os.environ.get("ONELOOP_HOME") or read_env(COURSE_ENV).get("ONELOOP_HOME")
    return Path(named or "~/.oneloop").expanduser().resolve()


def chosen_language() -> str:
    sources = [os.environ, *map(read_env, env_files(find_home()))]
    value = next((found[LANGUAGE] for found in sources if found.get(LANGUAGE, "").strip()), "en")
    language = re.split("[-_.]", value.strip().strip("\"'").lower())[0]  # cmd keeps the quotes.
    if language not in LANGUAGES:
        raise SetupError(f"{LANGUAGE} is {value!r}. Set it to {' or '.join(LANGUAGES)}.")
    return language


def load_config(provider: str | None = None) -> Config:
    """`provider` is the flag's, which beats ONELOOP_PROVIDER. A key alone never chooses one."""
    home = find_home()
    sources = {SHELL: {k: v.strip() for k, v in os.environ.items() if v.strip()}}
    sources |= {str(path): read_env(path) for path in env_files(home)}
    choices = {source: v[PROVIDER].lower() for source, v in sources.items() if PROVIDER in v}
    where, name = ("--provider", provider) if provider else next(iter(choices.items()), ("", ""))
    if name and name not in PROVIDERS:
        cure = f"Choose one of: {', '.join(PROVIDERS)}."
        raise SetupError(f"There is no provider {name!r}, which {where} names. {cure}")
    chosen = PROVIDERS.get(name, ANTHROPIC)

    # A source that names another provider has its model in mind, which ours would not know.
    ours = [v for source, v in sources.items() if choices.get(source, chosen.name) == chosen.name]
    model_id = next((values[MODEL] for values in ours if MODEL in values), chosen.model)
    # A workspace's id is no secret, so it need not come from the same source as the key.
    workspace = next(({WORKSPACE: v[WORKSPACE]} for v in sources.values() if WORKSPACE in v), {})
    sources = {source: workspace | values for source, values in sources.items()}
    return Config(home, model_id, find_endpoint(chosen, sources), chosen)


def find_endpoint(provider: Provider, sources: dict[str, dict[str, str]]) -> Endpoint | None:
    """One source gives both key and URL, so that a key never goes to another provider's host."""
    with_url = [source for source, values in sources.items() if provider.url_variable in values]
    # A key that lies in the shell must not send us elsewhere than the address that was chosen.
    if any(sources[source].get(PROVIDER, "").lower() == provider.name for source in with_url):
        return endpoint_in(with_url[0], sources[with_url[0]], provider)
    for source, values in sources.items():
        if {*provider.key_variables, provider.url_variable} & values.keys():
            return endpoint_in(source, values, provider)
    return None if provider.keys_at else Endpoint(provider.url, "", "its usual address", provider)


def how_to_connect(config: Config) -> str:
    variable, file = config.provider.key_variable, config.home / ".env"
    return f"Run `{ONELOOP} setup`, or set {variable} in your shell or in {file}."


def endpoint_in(source: str, values: dict[str, str], provider: Provider = ANTHROPIC) -> Endpoint:
    url = values.get(provider.url_variable, provider.url)
    # Other providers ask for a token and a URL. The key beside them is then Anthropic's own.
    elsewhere = not re.match(rf"{re.escape(provider.url)}(:443)?(/|$)", url, re.I)
    names = reversed(provider.key_variables) if elsewhere else provider.key_variables
    key = next((values[name] for name in names if values.get(name)), "")
    if provider.name == "ollama":
        url = ollama.base_url(url)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        cure = f"Write it like http://127.0.0.1:8080{'' if provider.speaks_messages else '/v1'}."
        raise SetupError(f"{provider.url_variable} in {source} is not a URL. {cure}")
    workspace = values.get(WORKSPACE, "") if provider.speaks_messages else ""
    for name, value in (f"The key in {source}", key), (WORKSPACE, workspace):
        if not all("!" <= character <= "~" for character in value):
            raise SetupError(
                f"{name} holds a space or a character such as a curly quote. "
                "Paste it again, with nothing around it."
            )
    return Endpoint(url, key, source, provider, workspace)


def read_env(path: Path) -> dict[str, str]:
    """The values that a `.env` file sets. Empty means unset."""
    if not path.is_file():
        return {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except UnicodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    for line in lines:
        if line.error or (line.key and line.value is None):
            text, first = line.original  # It includes the blank lines before it.
            number = first + text.removesuffix(text.lstrip()).count("\n")
            where = f"{path}, line {number}"
            raise SetupError(f"Cannot read {where}. Write it as NAME=value, and close any quote.")
    values = {line.key: (line.value or "").strip() for line in lines if line.key}
    return {name: value for name, value in values.items() if value}
