"""Pictures for the model. Their type comes from their bytes, because names and labels lie."""

from base64 import b64encode

from common.types import Block

TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MIN_BYTES = 26  # the smallest whole picture of any of them
MAX_BYTES = 3_750_000  # which is the API's 5 MB once it is in base64


def image_type(data: bytes) -> str | None:
    """None unless the API takes it."""
    import filetype

    found = filetype.image_match(data) if len(data) >= MIN_BYTES else None
    return found.mime if found and found.mime in TYPES else None


def as_image(data: bytes) -> Block | None:
    if len(data) > MAX_BYTES or not (kind := image_type(data)):
        return None
    source = {"type": "base64", "media_type": kind, "data": b64encode(data).decode()}
    return {"type": "image", "source": source}
