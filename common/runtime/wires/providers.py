"""The providers that can be named, and an endpoint: one provider's address with its key."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from common.runtime.wires.quirks import Quirks

SHELL = "the environment"  # as an endpoint's source
WORKSPACE = "ANTHROPIC_WORKSPACE_ID"


@dataclass(frozen=True)
class Provider:
    name: str
    url: str
    model: str  # its default
    cost: str  # as `oneloop setup` says it
    keys_at: str = ""  # where a key comes from; empty if it needs none
    quirks: Quirks = field(default_factory=Quirks)

    @property
    def speaks_messages(self) -> bool:
        return self.name == "anthropic"

    @property
    def key_variable(self) -> str:
        return f"{self.name.upper()}_API_KEY"

    @property
    def key_variables(self) -> list[str]:
        return [self.key_variable] + (["ANTHROPIC_AUTH_TOKEN"] if self.speaks_messages else [])

    @property
    def url_variable(self) -> str:
        return "OLLAMA_HOST" if self.name == "ollama" else f"{self.name.upper()}_BASE_URL"


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "gemini-3.5-flash-lite",
            "free, and by users' reports enough for the course: 500 requests a day",
            "https://aistudio.google.com/apikey",
            Quirks(signs_calls=True, plain_schemas=True),
        ),
        Provider(
            "ollama",
            "http://localhost:11434/v1",
            "gemma4",
            "free, on your own machine, and needs no key",
            quirks=Quirks(plain_schemas=True),
        ),
        Provider(
            "openrouter",
            "https://openrouter.ai/api/v1",
            "openrouter/free",
            "free for 50 requests a day",
            "https://openrouter.ai/keys",
        ),
        Provider(
            "groq",
            "https://api.groq.com/openai/v1",
            "openai/gpt-oss-120b",
            "free for 8,000 tokens a minute, which suits the first chapters",
            "https://console.groq.com/keys",
            Quirks(output_limit=2_000),  # The limit counts against those 8,000, used or not.
        ),
        Provider(
            "anthropic",
            "https://api.anthropic.com",
            "claude-sonnet-5-6",
            "paid; or any server that speaks the Messages API",
            "https://platform.claude.com",
        ),
        Provider(
            "openai",
            "https://api.openai.com/v1",
            "gpt-6-sol",
            "paid; or any OpenAI-compatible server",
            "https://platform.openai.com/api-keys",
        ),
        Provider(
            "deepseek",
            "https://api.deepseek.com",
            "deepseek-flash",
            "paid",
            "https://platform.deepseek.com/api_keys",
            Quirks(wants_reasoning=True),
        ),
    )
}
ANTHROPIC = PROVIDERS["anthropic"]


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)  # empty for a local server that needs none
    source: str  # where both came from
    provider: Provider = ANTHROPIC
    workspace: str = ""  # Anthropic needs this with a key that belongs to no workspace.

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]  # without any password
