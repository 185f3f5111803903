"""Listing the saved conversations, and finding the conversation for --continue or --resume."""

from pathlib import Path

from common.runtime.saved.conversation import SavedConversation
from common.runtime.saved.damage import Warn, first_usable, to_stderr
from common.runtime.saved.records import header
from common.types import SetupError


def saved(home: Path, project: str = "*") -> list[Path]:
    """The saved conversations of one project or of all, the latest first."""
    paths = filter(Path.is_file, home.glob(f"projects/{project}/conversations/*.jsonl"))
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def move_to(store: Path, path: Path) -> Path:
    (folder := store / "conversations").mkdir(parents=True, exist_ok=True)
    if (children := path.with_suffix("")).is_dir():
        children.rename(folder / children.name)
    return path.rename(folder / path.name)


def find_saved(
    home: Path, store: Path, chapter: str, wanted: str | None, warn: Warn = to_stderr
) -> Path:
    """The conversation with the id `wanted`, or else this chapter's latest in this project."""

    def if_ours(path: Path) -> Path | None:
        if header(path).get("chapter") != chapter:
            return None
        SavedConversation(home, {}, warn).read(path)
        return path

    if wanted is None:
        if latest := first_usable(saved(home, store.name), if_ours, warn):
            return latest
        raise SetupError(f"{chapter} has no conversation in this workspace. Drop --continue.")
    for path in saved(home):
        if path.stem == wanted:
            about = header(path)
            if about.get("scripted") or about.get("recorded"):
                raise SetupError(
                    f"{wanted} is a demo or a recording, and cannot go on. Drop --resume."
                )
            if about.get("chapter") == chapter and path.is_relative_to(store):
                return path
            if about.get("chapter") == chapter and not Path(about.get("workspace", "")).exists():
                return move_to(store, path)  # Its project was probably renamed.
            raise SetupError(
                f"{path} belongs to {about.get('chapter')} in {about.get('workspace')}. "
                "Run that chapter with that --workspace."
            )
    recent = ", ".join(path.stem for path in saved(home, store.name)[:5]) or "none"
    raise SetupError(f"There is no conversation {wanted!r}. The latest here are: {recent}.")
