"""What the notes know of the workspace: its files, and which of them share words with a text."""

import math
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from common.agent import Agent
from common.services.changes import Snapshot, TooManyFiles, differences, snapshot
from common.text import clip

HIDDEN = re.compile(r"(^|/)\.[^/]*/")
FAILED = "[That failed, and changed no file.]"
NOT_YET = "[No file has changed, so the change is not made yet.]"
IN_PART = ", a few of its "  # This marks a file that is not shown whole.
# In a small folder these words are rare, and they would put many needless files in view.
COMMON = re.compile("all|and|are|can|files?|for|from|how|not|that|the|this|what|which|with|you")
MAX_NAMES = 30  # in a listing
MAX_SEARCHED, MAX_BYTES = 1_000, 20_000  # files, and how much of each
MAX_WHOLE, MAX_LINES = 1_200, 60  # in characters and lines; a longer file is shown only in part


def look_around(agent: Agent) -> Snapshot:
    """Hidden folders are left out, because programs keep their own records there."""
    with suppress(TooManyFiles):
        paths = snapshot(agent).items()
        return {name: its for name, its in paths if not HIDDEN.search(name + "/" * its.is_folder)}
    return {}


def files_in(paths: Snapshot) -> list[str]:
    """The shallowest come first. Hidden and ignored files are left out: they may hold secrets."""
    files = (name for name, its in paths.items() if stat.S_ISREG(its.mode) and not its.ignored)
    shown = (name for name in files if "/." not in f"/{name}")
    return sorted(shown, key=lambda name: (name.count("/"), name))


def listing(names: list[str]) -> str:
    more = f", and {len(names) - MAX_NAMES:,} more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more or "none"


def files_here(names: list[str], has_git: bool) -> str:
    return f"[Files here: {listing(names)}.{' It is a git repository.' * has_git}]"


def changes(before: Snapshot, after: Snapshot) -> str:
    def how(name: str) -> str:
        if name in before and name in after and before[name].size > 0 == after[name].size:
            return "emptied"
        return "created" if name not in before else "edited" if name in after else "gone"

    return listing([f"{name} {how(name)}" for name in sorted(differences(before, after))])


def named_in(text: str, names: list[str]) -> list[str]:
    """A whole path counts, and so does a file's own name if no whole path ends in that name."""
    words = set(re.findall(r"[\w./-]*\w", text))
    tails = {word.split("/", n)[-1] for word in words for n in range(word.count("/") + 1)}
    whole = [name for name in names if name in tails or (" " in name and name in text)]
    words -= {name.rpartition("/")[2] for name in whole}
    return whole + [name for name in names if "/" in name and name.rpartition("/")[2] in words]


def imported_by(code: str) -> Iterator[str]:
    """The files that Python code may mean by its imports."""
    for module, name in re.findall(r"(?m)^(?:from|import) \.?([\w.]+)(?: import (\w+))?", code):
        yield from (f"{path.replace('.', '/')}.py" for path in (module, f"{module}.{name}"))


def stems(text: str) -> set[str]:
    """Only a word's start counts, with no accents, so that "Sessions" finds SESSION_MINUTES."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    words = re.findall(r"[^\W_]{3,}", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).lower())
    return {word.removesuffix("s")[:5] for word in words if not COMMON.fullmatch(word)}


def start_of(file: Path) -> str:
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(MAX_BYTES)
    return ""


def search(request: str, folder: Path, names: list[str]) -> list[str]:
    """The files that share words with the request, the best first. A rare word counts for more."""
    wanted = stems(request)
    in_name = {name: wanted & stems(name) for name in names[:MAX_SEARCHED]}
    shared = {
        name: words | wanted & stems(start_of(folder / name)) for name, words in in_name.items()
    }
    files_with = Counter(word for words in shared.values() for word in words)
    weight = {word: math.log(1 + len(shared) / files) for word, files in files_with.items()}
    scores = {name: sum(weight[w] for w in [*shared[name], *in_name[name]]) for name in shared}
    enough = max(scores.values(), default=0) / 3
    return sorted((name for name in scores if scores[name] > enough), key=lambda n: -scores[n])


def is_short(file: Path) -> bool:
    return len(text := start_of(file)) <= MAX_WHOLE and text.count("\n") <= MAX_LINES


def excerpt(text: str, request: str) -> str:
    """A long file's first lines, and the lines around those that best match the request."""
    lines, wanted = text.splitlines(), stems(request)
    shared = [wanted & stems(line) for line in lines]
    lines_with = Counter(word for words in shared for word in words)
    scores = [sum(1 / lines_with[word] for word in words) for words in shared]
    best = sorted((n for n in range(len(lines)) if scores[n] > 0.2), key=lambda n: -scores[n])[:3]
    kept = {0, 1, 2} | {near for n in best for near in range(n - 1, n + 4)}
    shown = [
        clip(line, 160) if n in kept else "..." for n, line in enumerate(lines) if kept & {n, n - 1}
    ]
    return "\n".join(shown)


def in_view(name: str, text: str, lines: int = 0) -> str:
    """`lines` is the length of a file that is shown only in part."""
    about = f"{IN_PART}{lines:,} lines" if lines else ""
    return f"[{name}{about}]\n```\n{text}\n```"
