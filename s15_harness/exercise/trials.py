"""The checks of `oneloop build s15`. The files are real, and no command is run."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from common.agent import Agent
from common.runtime.saved.files import write_bytes
from common.tools import Call, Effect
from common.types import Block, Outcome, Output, Turn
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from course.offline.script import call
from s04_hooks.idea import on
from s15_harness import idea
from s15_harness.details import undo_store
from s15_harness.details.undo_store import Change, Changes

EACH_FILE = "Limiting each file, and not the total"
TOO_LATE = "Copying the file only after the edit"
SECOND_EDIT = "Replacing the first copy at a second edit"
OVERWRITING = "Restoring a file that the user has changed"
NOTES, EDIT = "notes.txt", Effect("edit", "notes.txt")


def start(trial: Trial) -> Agent:
    trial.write(NOTES, "old")
    return trial.start("--sandbox", "off", "--permission-mode", "acceptEdits")


def write(path: str, text: str = "the agent's") -> Block:
    return call("write_file", path=path, content=text)


def state_of(trial: Trial, path: str) -> str:
    exists = (trial.workspace / path).exists()
    return f"{path} holds {trial.read(path)!r}." if exists else f"{path} is gone."


def edit(agent: Agent, text: str, effect: Effect = EDIT) -> None:
    """Pass one call through `record`. The call writes this text to the effect's file."""
    calls: list[Call] = []

    def inner(call: Call) -> Output:
        calls.append(call)
        write_bytes(agent.workspace / effect.target, text.encode())
        return {"content": "Written."}

    got = idea.record(agent, inner, Call("call-1", "any_tool", {}, effect))
    require(len(calls) == 1, "`inner` is called once.", f"it was called {len(calls)} times.")
    require(got == {"content": "Written."}, "you return inner's output.", f"you returned {got!r}.")


def saved(agent: Agent) -> dict[str, Change]:
    """The changes that /undo would find on disk, by file name."""
    return {path.name: change for path, change in undo_store.latest_edits(agent, None)[1].items()}


def expect_saved(agent: Agent, wanted: dict[str, Change], case: str, mistake: str = "") -> None:
    got = saved(agent)
    expected = f"undo_store has {wanted or 'no change'}, {case}."
    require(got == wanted, expected, f"it has {got or 'no change'}.", mistake=mistake)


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
        expected = f"the next string holds the name {name} and the text {text!r}."
        require(name in part and text in part, expected, f"it is {part!r}.")


@about("load_instructions")
def check_the_limit(trial: Trial) -> None:
    """A file that does not fit is left out with a warning, and a later file may still fit."""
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


@about("begin_turn")
def check_whose_turn(trial: Trial) -> None:
    """Only a prompt from the user starts a new set of changes."""
    agent = start(trial)
    changes = agent.shared(Changes)

    def inner(turn: Turn) -> Outcome:
        return Outcome("finished", f"new_turn is {changes.new_turn}")

    for origin, was, wanted in ("user", False, True), ("job", False, False), ("job", True, True):
        changes.new_turn = was
        got = idea.begin_turn(agent, inner, Turn("Go.", origin))
        require(isinstance(got, Outcome), "you return inner's outcome.", ended(got))
        expected = f"new_turn is {wanted} during a turn from the {origin}, if it was {was} before."
        require(got.answer == f"new_turn is {wanted}", expected, f"{got.answer}.")


@about("record")
def check_the_copies(trial: Trial) -> None:
    """A file's Change holds its content from before the first edit, and after the latest edit."""
    agent = start(trial)
    edit(agent, "one")
    kept = agent.shared(Changes).files.get(trial.workspace / NOTES)
    mistake = TOO_LATE if not kept or kept.before == b"one" else ""
    expect_saved(agent, {NOTES: Change(b"old", b"one", False)}, "after one edit", mistake)
    edit(agent, "two")
    flag = agent.shared(Changes).new_turn
    require(not flag, "changes.new_turn is False after an edit.", f"it is {flag!r}.")
    mistake = SECOND_EDIT if any(c.before == b"one" for c in saved(agent).values()) else ""
    case = "after a second edit in the same set of changes"
    expect_saved(agent, {NOTES: Change(b"old", b"two", False)}, case, mistake)
    trial.write(NOTES, "the user's")
    edit(agent, "three")
    case = "if the user saved the file between two edits"
    expect_saved(agent, {NOTES: Change(b"the user's", b"three", True)}, case)
    agent.shared(Changes).new_turn = True
    edit(agent, "four")
    case = "after the first edit of a new set of changes"
    expect_saved(agent, {NOTES: Change(b"three", b"four", False)}, case)


@about("record")
def check_what_is_not_recorded(trial: Trial) -> None:
    """A call that undo does not cover still runs, and leaves no record."""
    agent = start(trial)
    edit(agent, "old")
    expect_saved(agent, {}, "after an edit that changed nothing")
    edit(agent, "from a command", Effect("command", NOTES))
    expect_saved(agent, {}, "after a command")
    teammate = agent.child("teammate")
    teammate.workspace = trial.scratch / "worktree"
    edit(teammate, "from a teammate")
    expect_saved(agent, {}, "after a teammate's edit")
    with patch.object(undo_store, "MAX_EDIT", 1):
        edit(agent, "a big file")
    expect_saved(agent, {}, "after an edit of a file that is too big")


@about("restore")
def check_one_file(trial: Trial) -> None:
    """A file gets its old content back, a new file is removed, and a copy is kept."""
    for number, before in enumerate([b"old", b"", None]):
        trial.write(NOTES, "new")
        path, copy = trial.workspace / NOTES, trial.scratch / f"copies-{number}" / NOTES
        idea.restore(path, Change(before, b"new", False), copy)
        wanted = "is gone" if before is None else f"holds {before.decode()!r}"
        expected = f"{NOTES} {wanted}, if change.before is {before!r}."
        require(undo_store.content_of(path) == before, expected, state_of(trial, NOTES))
        got = undo_store.content_of(copy)
        require(got == b"new", "`copy` holds the replaced content, b'new'.", f"it holds {got!r}.")


@about("restore")
def check_the_users_work(trial: Trial) -> None:
    """A file that the user has changed is left alone, even if the user saves at the last moment."""
    path, copy = trial.workspace / NOTES, trial.scratch / "copy"
    writes: list[Path] = []

    def slow_write(file: Path, data: bytes, last_check: Callable[[], None] = lambda: None) -> None:
        writes.append(file)
        trial.write(NOTES, "the user's")
        write_bytes(file, data, last_check)

    for before in b"old", None:
        change, refused = Change(before, b"new", False), False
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
        writes.clear()
        with patch.object(idea, "write_bytes", slow_write), suppress(OSError):
            idea.restore(path, change, copy)
        require(
            not writes or trial.read(NOTES) == "the user's",
            f'{NOTES} still holds "the user\'s", which the user saved while you were writing.',
            state_of(trial, NOTES),
            "Check again just before you remove or replace the file.",
        )


@about("record", "restore")
def check_undo(trial: Trial) -> None:
    """/undo takes back the latest turn's edits, with the work of a hook that formats the file."""
    agent = start(trial)
    trial.use(write("earlier.txt"))
    on(agent, "PostToolUse", lambda event: trial.write(NOTES, "formatted"), "write_file")
    trial.use(call("read_file", path=NOTES), write(NOTES))
    trial.turn("/undo")
    require(
        trial.read(NOTES) == "old",
        f"/undo restores {NOTES}, although a hook formatted the file after the edit.",
        state_of(trial, NOTES),
        "record_hooks_work looks for the path in changes.unsettled[agent, call.id].",
    )
    expected = "earlier.txt stays, because an earlier turn made that file."
    require(trial.read("earlier.txt"), expected, "/undo removed earlier.txt too.")
