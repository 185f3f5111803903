"""The checks of `oneloop build s15`. The files are real, and no command is run."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from common.agent import Agent
from common.tools import Call, Effect
from common.types import Block, Output
from course.exercises.checking import about, require
from course.exercises.trial import Trial
from oneloop.offline.script import call
from s04_hooks.idea import on
from s15_harness import idea
from s15_harness.details.contents import Change, Content, content_of, put
from s15_harness.details.undo_store import Undo, open_store

EACH_FILE = "Limiting each file, and not the total"
TOO_LATE = "Copying the file only after the edit"
SECOND_EDIT = "Replacing the first copy at a second edit"
OVERWRITING = "Restoring a file that the user has changed"
NOTES = "notes.txt"


def start(trial: Trial) -> Agent:
    trial.write(NOTES, "old")
    return trial.start("--sandbox", "off", "--permission-mode", "acceptEdits")


def write(path: str, text: str = "the agent's") -> Block:
    return call("write_file", path=path, content=text)


def state_of(trial: Trial, path: str) -> str:
    exists = (trial.workspace / path).exists()
    return f"{path} holds {trial.read(path)!r}." if exists else f"{path} is gone."


def data_in(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


@about("load_instructions")
def check_instructions(trial: Trial) -> None:
    """Each file joins the system prompt under its name, and the files keep their order."""
    ours = len(start(trial).instructions)
    files = {"AGENTS.md": "Prices are in cents.", "CLAUDE.local.md": "Call me Lan."}
    for name, text in (files | {".claude/CLAUDE.md": ""}).items():
        trial.write(name, text)
    got = start(trial).instructions
    added = [part for part in got if any(text in part for text in files.values())]
    expected = "two more strings in agent.instructions, for two files and one empty file."
    require(len(got) - ours == len(added) == 2, expected, f"you added {len(got) - ours}: {added}")
    for part, (name, text) in zip(added, files.items(), strict=True):
        wanted = f"Instructions from {name}:\n{text}"
        require(part == wanted, f"the next string is {wanted!r}.", f"it is {part!r}.")


@about("load_instructions")
def check_the_limit(trial: Trial) -> None:
    """A file that does not fit is left out with a warning, and the most specific file is kept."""
    half = idea.MAX_INSTRUCTIONS // 2
    trial.write("AGENTS.md", first := "a" * half)
    trial.write(".claude/CLAUDE.md", "b" * (half + 1))
    trial.write("CLAUDE.local.md", last := "c" * half)
    with patch.object(trial.terminal, "warn") as warn:
        prompt = start(trial).system_prompt()
    require(first in prompt, "AGENTS.md is loaded, because it fits.", "its text is not all there.")
    require(
        "bbbbbbbbbb" not in prompt,
        ".claude/CLAUDE.md is left out, because it would take the total over MAX_INSTRUCTIONS.",
        "its text is in the system prompt.",
        mistake=EACH_FILE if "b" * (half + 1) in prompt else "",
    )
    expected = "CLAUDE.local.md is loaded, because it exactly fills the room that is left."
    require(last in prompt, expected, "its text is not all there.")
    named = "CLAUDE.md" in str(warn.call_args_list)
    require(named, "a warning that names .claude/CLAUDE.md.", "no warning names that file.")

    trial.write(".git/HEAD", "")
    trial.write("api/AGENTS.md", "The most specific rules.")
    agent = start(trial)
    agent.folders.project, agent.instructions = trial.workspace / "api", []
    idea.load_instructions(agent)
    expected = "api/AGENTS.md is loaded in api/, although the files above it could fill the room."
    require("most specific" in agent.system_prompt(), expected, "it is left out.")


@about("copy_first")
def check_the_copy_comes_first(trial: Trial) -> None:
    """The copy is on the disk before the call starts, and a call that only looks needs none."""
    agent = start(trial)
    seen: list[list[bytes]] = []

    def inner(call: Call) -> Output:
        with patch("common.runtime.saved.database.WAIT", 0.1), open_store(agent) as store:
            seen.append([row["data"] for row in store.db.execute("SELECT data FROM copies")])
        return {"content": "Done."}

    for kind, wanted in ("read", []), ("edit", [b"old"]):
        seen.clear()
        effect = Effect("read" if kind == "read" else "edit", NOTES)
        got = idea.copy_first(agent, inner, Call(kind, "any_tool", {}, effect))
        require(len(seen) == 1, "`inner` is called once.", f"it was called {len(seen)} times.")
        require(got == {"content": "Done."}, "you return inner's output.", f"you returned {got!r}.")
        expected = f"the copies on the disk are {wanted} while a call to {kind} {NOTES} runs."
        require(seen[0] == wanted, expected, f"they are {seen[0]}.", mistake=TOO_LATE)
    noted = agent.shared(Undo).running.get((agent, "edit"))
    require(noted, "the id from store.begin is in `running`, for record.", "it is not there.")


@about("combine")
def check_one_change_for_each_file(trial: Trial) -> None:
    """A file's Change holds its content from before the first call, and after the latest call."""
    old, one, two, users = (Content(text) for text in (b"old", b"one", b"two", b"the user's"))
    for earlier, before, wanted, case in [
        (None, old, Change(old, two), "at the turn's first change"),
        (Change(old, one), one, Change(old, two), "at a second change"),
        (Change(None, one), one, Change(None, two), "at a second change of a new file"),
        (Change(old, one), users, Change(users, two, True), "if the user saved between two calls"),
        (Change(users, one, True), one, Change(users, two, True), "at a change after that"),
    ]:
        got = idea.combine(earlier, before, two)
        mistake = SECOND_EDIT if getattr(got, "before", None) == one else ""
        require(got == wanted, f"{wanted}, {case}.", f"you returned {got!r}.", mistake=mistake)


@about("restore")
def check_one_file(trial: Trial) -> None:
    """A file gets its old content back, a new file is removed, and a copy is kept."""
    for number, data in enumerate([b"old", b"", None]):
        trial.write(NOTES, "new")
        path, copy = trial.workspace / NOTES, trial.workspace / f"copies-{number}" / NOTES
        before = None if data is None else Content(data)
        idea.restore(path, Change(before, content_of(path)), copy)
        wanted = "is gone" if data is None else f"holds {data.decode()!r}"
        expected = f"{NOTES} {wanted}, if change.before is {before!r}."
        require(data_in(path) == data, expected, state_of(trial, NOTES))
        got = data_in(copy)
        require(got == b"new", "`copy` holds the replaced content, b'new'.", f"it holds {got!r}.")


@about("restore")
def check_the_users_work(trial: Trial) -> None:
    """A file that the user has changed is left alone, even if the user saves at the last moment."""
    path, copy = trial.workspace / NOTES, trial.workspace / "copy"

    def slow_put(
        file: Path, new: Content | None, last_check: Callable[[], None] = lambda: None
    ) -> None:
        if file == path:
            trial.write(NOTES, "the user's")
        put(file, new, last_check)

    for before in Content(b"old"), None:
        trial.write(NOTES, "new")
        change, refused = Change(before, content_of(path)), False
        trial.write(NOTES, "the user's")
        try:
            idea.restore(path, change, copy)
        except OSError:
            refused = True
        expected = f'{NOTES} still holds "the user\'s", because the user saved it after the edit.'
        happened = state_of(trial, NOTES)
        require(trial.read(NOTES) == "the user's", expected, happened, mistake=OVERWRITING)
        require(refused, "an OSError, so that /undo can warn the user.", "you raised none.")

        trial.write(NOTES, "new")
        with patch.object(idea, "put", slow_put), suppress(OSError):
            idea.restore(path, change, copy)
        require(
            trial.read(NOTES) == "the user's",
            f'{NOTES} still holds "the user\'s", which the user saved while you were writing.',
            state_of(trial, NOTES),
            "Check again just before you remove or replace the file.",
        )


@about("copy_first", "combine", "restore")
def check_undo(trial: Trial) -> None:
    """/undo takes back the latest turn's edits, with the work of a hook that formats the file."""
    agent = start(trial)
    trial.use(write("earlier.txt"))
    on(agent, "PostToolUse", lambda event: trial.write(NOTES, "formatted"), "write_file")
    trial.use(call("read_file", path=NOTES), write(NOTES))
    trial.turn("/undo")
    expected = f"/undo restores {NOTES}, although a hook formatted the file after the edit."
    require(trial.read(NOTES) == "old", expected, state_of(trial, NOTES))
    expected = "earlier.txt stays, because an earlier turn made that file."
    require(trial.read("earlier.txt"), expected, "/undo removed earlier.txt too.")
