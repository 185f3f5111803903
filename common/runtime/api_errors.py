"""Which failures of a request are worth another try, and what to tell the user about each."""

import re
from contextlib import suppress
from dataclasses import dataclass

import anthropic
import httpx2

from common.runtime.config import Endpoint
from common.runtime.stop_reasons import OVERFLOW
from common.types import Halt, Overflow

LONGEST_WAIT = 60  # seconds, whatever retry-after says


@dataclass(frozen=True)
class Passing:
    """A failure that may be over by the next try."""

    cause: str
    wait: float = 0  # seconds that the server asked for


def diagnose(error: Exception, endpoint: Endpoint, model_id: str, reached: bool) -> Passing | Halt:
    """`reached` says whether this endpoint has answered before."""
    host, source = endpoint.host, endpoint.source
    if not isinstance(error, anthropic.APIStatusError):
        if not isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return Passing(f"The reply from {host} broke off ({one_line(str(error))})")
        cause = f"Cannot reach {host} ({one_line(str(error.__cause__))})"
        cure = f"Check your network, that the server is up, and ANTHROPIC_BASE_URL in {source}."
        return Passing(cause) if reached else Halt("failed", f"{cause}. {cure}")

    status, said = error.status_code, one_line(str(error.api_message or error.message))
    # The second form is llama.cpp's.
    if "prompt is too long" in said or str(error.type) == "exceed_context_size_error":
        size = re.search(r"(?:tokens > |'n_ctx': )(\d+)", str(error.body))
        return Overflow(f"{said}. {OVERFLOW}", int(size[1]) if size else None)
    if status == 413:
        return Overflow(f"{host} found the request too large (413). {OVERFLOW}")
    if status in (401, 403):
        cause = f"refused the key ({status}: {said})" if endpoint.key else f"wants a key ({status})"
        return Halt("misconfigured", f"{host} {cause}. Set a valid ANTHROPIC_API_KEY in {source}.")
    if status == 402:
        return Halt("failed", f"{host} wants payment (402: {said}). Add credit to the account.")
    if status == 404:
        return Halt(
            "misconfigured",
            f"{host} does not know the model {model_id!r} or this URL (404: {said}). "
            "Check --model or MODEL_ID, and that ANTHROPIC_BASE_URL does not end in /v1.",
        )
    if status == 200:  # An error in the middle of a stream comes after the status line.
        return Passing(f"The reply from {host} broke off ({said})")
    if status in (408, 409, 429) or status >= 500:
        wait = 0.0
        with suppress(ValueError):
            wait = min(LONGEST_WAIT, float(error.response.headers.get("retry-after", 0)))
        return Passing(f"{host} answered {status} ({said})", wait)
    cure = " Check --model or MODEL_ID." if "model" in said.lower() else ""
    return Halt("failed", f"{host} rejected the request ({status}): {said}.{cure}")


def one_line(text: str) -> str:
    return " ".join(text.split())[:400].rstrip(".")
