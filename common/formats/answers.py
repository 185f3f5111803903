"""The ways in which people say yes and no, in English and Vietnamese."""

import re
import unicodedata

YES = r"y|yes|yeah|yep|yup|ok|okay|oke|sure|go ahead|do it|allow|có|co|ừ|vâng|dạ|được|đồng ý"
POLITE = r"please|thanks|thank you|nhé|nha|đi|ạ"
NO = r"n|no|nope|không|khong|ko"


def tidy(answer: str) -> str:
    return unicodedata.normalize("NFC", answer).strip().lower()


def is_yes(answer: str | None) -> bool:
    return bool(re.fullmatch(rf"({YES})([ ,]+({YES}|{POLITE}))*[.! ]*", tidy(answer or "")))


def is_unclear(answer: str) -> bool:
    """As "yes, but keep a copy" is: it starts as a yes, and goes on."""
    return not is_yes(answer) and bool(re.match(rf"({YES})\b", tidy(answer)))


def reason_in(answer: str) -> str:
    """What is left of a refusal, without its "no"."""
    return re.sub(rf"(?i)^({NO})($|[,.:!]\s*)", "", unicodedata.normalize("NFC", answer).strip())
