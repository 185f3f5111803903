"""What kind of work a request asks for, judged by its English verbs.

The model itself was no good at this: asked to sort requests, it took questions for changes.
A request that fits no pattern counts as a question, for which no note ever demands a change.
"""

import re
from collections.abc import Collection
from typing import Literal

Kind = Literal["talk", "question", "edit", "new file", "command"]

TALK = r"(?i)\W*(\w+\W*){0,1}$|(thanks|thank you|hi|hello|ok|okay|good|great|bye)\b[^?]{0,25}$"
NO_CHANGE = r"(?i)\b(not|n't|without|never) (change|changing|edit|modify|touch) (any|it\b)"
FILE_NAME = r"(?<![\w.])[\w/-]*\.[a-z]\w*"
EDITS = (
    "add(?! up)|append|bump|change|correct|disable|edit|enable|fix|implement|increase|insert"
    "|make (it|them|the tests?)|modify|repair|replace|rewrite|set|turn o(n|ff)|update(?! me)"
)
MOVES = "combine|commit|concatenate|copy|join|make a (copy|backup)|merge|move"
REMOVALS = "delete|remove|rename|sort"  # of whole files, or of something inside a file
CREATIONS = "add|create|generate|make|put|save|write"


def asks_to(verbs: str, request: str) -> bool:
    """Whether one of these verbs starts a sentence or a clause, as it does in an order."""
    start = r"(^|[.,:;!]\s+|\b(and|then|please|(can|could|would) you)\s+)"
    return bool(re.search(rf"{start}({verbs})\b", request, re.IGNORECASE))


def kind_of(request: str, files: Collection[str]) -> Kind:
    existing = {path.rpartition("/")[2] for path in files}
    named = {path.rpartition("/")[2] for path in re.findall(FILE_NAME, request)}
    old, new = named & existing, named - existing
    if re.match(TALK, request):
        return "talk"
    if re.search(NO_CHANGE, request):
        return "question"
    if asks_to(MOVES, request):
        return "command"
    if new and not old and asks_to(CREATIONS, request):
        return "new file"
    if asks_to(EDITS, request):
        return "edit"
    if asks_to(REMOVALS, request):
        inside = re.search(rf"(?i)\b(in|from) {FILE_NAME}", request)
        return "edit" if inside and old and not new else "command"
    if asks_to(CREATIONS, request) and (new or re.search(r"\b(branch|folder|directory)", request)):
        return "command"
    return "question"
