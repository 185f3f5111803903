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
    """The hub's own hf_hub_download would start again from nothing after an interruption."""
    import httpx2
    from huggingface_hub import hf_hub_url

    url = hf_hub_url(wanted.repository, wanted.name, revision=revision)
    file.touch()
    while (have := file.stat().st_size) < wanted.size:
        try:
            add_the_rest(url, file, wanted.size)
            if file.stat().st_size <= have:
                raise OSError("the hub sent nothing")
        except (httpx2.HTTPError, OSError) as error:
            if isinstance(error, httpx2.TransportError) and file.stat().st_size > have:
                continue  # The connection broke, but it brought us further.
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status in (401, 403, 404):
                cause = f"The hub refuses {wanted.repository}/{wanted.name} ({status})."
                raise Refused(f"{cause} Try another network, or set HF_ENDPOINT.") from None
            cause = str(error).strip().partition("\n")[0].strip(". ") or type(error).__name__
            cure = f"Check your network, proxy and disk. {GO_ON}"
            raise SetupError(f"{wanted.name} cannot be downloaded ({cause}). {cure}") from None


def add_the_rest(url: str, file: Path, size: int) -> None:
    """The hub's library finds the user's token, and tries again if the hub is busy."""
    from huggingface_hub import get_token
    from huggingface_hub.utils import http_stream_backoff  # type: ignore[attr-defined]
    from tqdm import tqdm

    have = file.stat().st_size
    headers = {"range": f"bytes={have}-", "accept-encoding": "identity"}
    headers |= {"authorization": f"Bearer {token}"} if (token := get_token()) else {}
    with http_stream_backoff("GET", url, headers=headers, timeout=30) as response:
        response.raise_for_status()
        if response.headers.get("content-type", "").startswith("text/html"):
            raise OSError("a web page came in its place, as it does from a school's filter")
        have = have if response.status_code == 206 else 0  # Some servers send only whole files.
        progress = tqdm(desc=file.name, total=size, initial=have, unit="B", unit_scale=True)
        with progress, file.open("ab" if have else "wb") as stream:
            for piece in response.iter_bytes():
                progress.update(stream.write(piece))


def is_whole(file: Path, wanted: HubFile) -> bool:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == wanted.sha256
