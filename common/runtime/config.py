"""Which endpoint, model and state folder to use, from the environment and `.env`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

from common.types import SetupError

COURSE_ENV = Path(__file__).resolve().parents[2] / ".env"
DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_URL = "https://api.anthropic.com"
KEY, TOKEN, URL = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)  # empty for a local server that needs none
    source: str  # where both came from

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]  # without any password


@dataclass(frozen=True)
class Config:
    home: Path
    model_id: str
    endpoint: Endpoint | None


def env_files(home: Path) -> list[Path]:
    """Never the workspace's `.env`: a cloned repository must not choose where requests go."""
    return [COURSE_ENV, home / ".env"]


def find_home() -> Path:
    named = os.environ.get("ONELOOP_HOME") or read_env(COURSE_ENV).get("ONELOOP_HOME")
    return Path(named or "~/.oneloop").expanduser().resolve()


def load_config() -> Config:
    home = find_home()
    sources = {"the environment": {k: v.strip() for k, v in os.environ.items() if v.strip()}}
    sources |= {str(path): read_env(path) for path in env_files(home)}
    models = [values["MODEL_ID"] for values in sources.values() if "MODEL_ID" in values]
    # One source gives both key and URL, so that a key never goes to another provider's host.
    endpoints = (endpoint_in(name, v) for name, v in sources.items() if {KEY, TOKEN, URL} & set(v))
    return Config(home, models[0] if models else DEFAULT_MODEL, next(endpoints, None))


def how_to_connect(config: Config) -> str:
    if COURSE_ENV.with_name(".env.example").exists():
        return "Copy .env.example to .env and put a key or a local server in it."
    return f"Set {KEY} or {URL}, in your shell or in {config.home / '.env'}."


def endpoint_in(source: str, values: dict[str, str]) -> Endpoint:
    url, key = values.get(URL, DEFAULT_URL), values.get(KEY) or values.get(TOKEN, "")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SetupError(f"{URL} in {source} is not a URL. Write it like http://127.0.0.1:8080.")
    if not all("!" <= character <= "~" for character in key):
        raise SetupError(
            f"The key in {source} holds a space or a character such as a curly quote. "
            "Paste it again, with nothing around it."
        )
    return Endpoint(url, key, source)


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
