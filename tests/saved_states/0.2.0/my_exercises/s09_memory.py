"""A solution to exercise s09."""

import re
from collections import Counter

LIMIT = 2


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def search(notes: dict[str, str], query: str, limit: int) -> list[str]:
    shared = {name: words(text) & words(query) for name, text in notes.items()}
    holders = Counter(word for found in shared.values() for word in found)
    scores = {name: sum(1 / holders[w] for w in found) for name, found in shared.items() if found}
    return sorted(scores, key=lambda name: -scores[name])[:limit]


def build_request(notes: dict[str, str], system: str, prompt: str) -> tuple[str, str]:
    recalled = [f"[from memory] {notes[name]}" for name in search(notes, prompt, LIMIT)]
    return system, "\n\n".join([prompt, *recalled])
