"""The files that we fetch from Hugging Face. Each is pinned by its revision and its checksum."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from common.types import SetupError


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    size: int  # in bytes
    sha256: str


READY_MADE = HubFile(
    "ggml-org/SmolLM3-3B-GGUF",
    "4965cb60b150737b68a0408c36aeefb65078f894",
    "SmolLM3-Q4_K_M.gguf",
    1_915_305_312,
    "8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
)
MAKER = "HuggingFaceTB/SmolLM3-3B", "a07cc9a04f16550a088caea529712d1d335b0ac1"
WEIGHTS = [
    HubFile(
        *MAKER,
        "config.json",
        1_915,
        "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
    ),
    HubFile(
        *MAKER,
        "chat_template.jinja",
        5_572,
        "a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39",
    ),
    HubFile(
        *MAKER,
        "tokenizer.json",
        17_208_819,
        "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
    ),
    HubFile(
        *MAKER,
        "model-00001-of-00002.safetensors",
        4_966_315_264,
        "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
    ),
    HubFile(
        *MAKER,
        "model-00002-of-00002.safetensors",
        1_183_919_744,
        "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
    ),
]
GO_ON = "Run the same command to go on from where it stopped."


class Refused(SetupError):
    """The hub answers, but will not give us this file."""


def download(wanted: HubFile, folder: Path) -> Path:
    """Fetch the file into `folder`. If a part of it is there already, fetch only the rest."""
    file = folder / wanted.name
    try:
        fetch(wanted, wanted.revision, file)
    except Refused:  # Some mirrors know only `main`. The checksum below still pins the content.
        fetch(wanted, "main", file)
    if not is_whole(file, wanted):
        file.unlink()
        cure = "Run the same command again. If you use a mirror, check HF_ENDPOINT."
        raise SetupError(f"{wanted.name} has the wrong checksum, so it was deleted. {cure}")
    return file


def fetch(wanted: HubFile, revision: str, file: Path) -> None:
    import httpx2
    from huggingface_hub import hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.file_download import http_get  # hf_hub_download cannot resume a file.

    url = hf_hub_url(wanted.repository, wanted.name, revision=revision)
    with file.open("ab") as stream:
        if (have := stream.tell()) >= wanted.size:
            return
        try:
            http_get(url, stream, resume_size=have, expected_size=wanted.size)
        except (httpx2.HTTPError, OSError) as error:
            status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
            if status in (401, 403, 404):
                cause = f"The hub refuses {wanted.repository}/{wanted.name} ({status})."
                raise Refused(f"{cause} Try another network, or set HF_ENDPOINT.") from None
            cause = str(error).strip().partition("\n")[0].strip(". ") or type(error).__name__
            cure = f"Check your network, proxy and disk. {GO_ON}"
            raise SetupError(f"{wanted.name} cannot be downloaded ({cause}). {cure}") from None


def is_whole(file: Path, wanted: HubFile) -> bool:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == wanted.sha256
