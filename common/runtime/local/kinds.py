"""What kind of work a request asks for, judged by its English verbs.

The model itself was no good at this: asked to sort requests, it took questions for changes.
A request that fits no pattern counts as a question, for which no note ever demands a change.
"""

import re
from collections.abc import Collection
from typing import Literal

Kind = Literal["talk", "question", "edit", "new file", "command"]

TALK = r"(?i)\W*(\w+\W*){0,1}$|(thanks|thank you|hi|hello|ok|okay|good|great|bye)\b[^?]{0,25}$"
NO_CHANGE = r"(?i)(\bnot|n't|without|never) (change|changing|edit|modify|touch) (any|it\b)"
ONE_QUESTION = r"(?is)(wh\w+|how|is|are|do|does|did|should)\b.*\?"
ASKS = r"(?i)\?|\b(tell|explain|show|list|check|run|what|why|which|how|whether)\b"
FILE_NAME = r"(?<![\w.])[\w/-]*\.[a-z]\w*"
EDITS = (
    "add(?! up)|adjust|append|bump|change|comment out|correct|decrease|disable|edit|enable|extend"
    r"|fix|get \S+ (\S+ )?(passing|working|to)|give (it|the)|implement|increase|insert|lower"
    "|make(?! an? )|mend|modify|put(?! simply)|raise|reduce|refactor|repair|replace|rewrite|set"
    "|swap|switch|turn|uncomment|update(?! me)"
)
MOVES = "back up|combine|commit|concatenate|copy|join|make a (copy|backup)|merge|move|stage|tag|zip"
REMOVALS = "clear|delete|drop|get rid|remove|rename|sort|take"  # of files, or of a part of one
CREATIONS = "add|build|create|generate|i need|i want|i'd like|make|put|save|set up|start|write"
ABOUT_A_BUG = r"(?i)\b(tests?|fails?|failing|crash\w*|bug|error|not run|broken)\b|test_"
ABOUT_GIT = r"(?i)\b(git|commit\w*|branch\w*|staged?|untracked|repository|repo)\b"


def asks_to(verbs: str, request: str) -> bool:
    """Whether one of these verbs starts a sentence or a clause, as it does in an order."""
    lead_in = "and|so|then|just|also|now|please|(need|want|like) (you )?to|(can|could|would) you"
    start = rf"(^|[.,:;!?]\s+|\b({lead_in})\s+)"
    return bool(re.search(rf"{start}({verbs})\b", request, re.IGNORECASE))


def kind_of(request: str, files: Collection[str]) -> Kind:
    existing = {path.rpartition("/")[2] for path in files}
    named = [path.rpartition("/")[2] for path in re.findall(FILE_NAME, request)]
    old, new = set(named) & existing, set(named) - existing
    if re.match(TALK, request):
        return "talk"
    if re.search(NO_CHANGE, request) or re.fullmatch(ONE_QUESTION, request.strip()):
        return "question"
    if asks_to(MOVES, request):
        return "command"
    # "Write count.py, which reads a.txt" needs no look at a.txt. "Save a.txt as b.txt" does.
    if new and asks_to(CREATIONS, request) and (not old or named[0] in new and ".py" in named[0]):
        return "new file"
    if asks_to(REMOVALS, request):
        inside = re.search(rf"(?i)\b(in|from|of) {FILE_NAME}", request)
        return "edit" if inside and old and not new else "command"
    if asks_to(EDITS, request):
        in_files = old or re.search(ABOUT_A_BUG, request)
        return "edit" if in_files or not re.search(ABOUT_GIT + "|folder", request) else "command"
    if asks_to(CREATIONS, request) and (new or re.search(r"\b(branch|folder|directory)", request)):
        return "command"
    complains = re.search(r"(?i)\b(should|ought to|must|needs to)\b", request)
    return "edit" if old and complains and not re.search(ASKS, request) else "question"
