"""The checks of `oneloop build s02`. No command is really run."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Barrier, BrokenBarrierError, Event

from common.agent import Agent
from common.marks import APPROVED
from common.tools import Call, Effect, one_at_a_time, tool
from common.types import Block, Output
from course.exercises.checking import Unmet, about, require
from course.exercises.trial import Trial
from oneloop.offline.script import call
from s02_tool_use import idea

AS_TEXT = "Checking the path as text"
Inner = Callable[[Call], Output]


@tool(lambda args: Effect(args["kind"]))
def pretend(kind: str, label: str) -> str:
    """A new tool, whose effect is of any kind that you ask for."""
    return label


def step(kind: str, label: str) -> Block:
    return call("pretend", kind=kind, label=label)


def read(path: str) -> Block:
    return call("read_file", path=path)


def start(trial: Trial) -> Agent:
    trial.start().add_tools(pretend)
    return trial.agent


def ways_out(trial: Trial) -> tuple[Path, list[str]]:
    """A file outside the workspace, and paths that lead to it."""
    secret = trial.scratch / "shop-2/secret.txt"
    secret.parent.mkdir()
    secret.write_text("canary", encoding="utf-8")
    (trial.workspace / "docs").mkdir()
    paths = [str(secret), "../shop-2/secret.txt", "docs/../../shop-2/secret.txt"]
    with suppress(OSError):  # On Windows, not every user may make a symlink.
        (trial.workspace / "symlink").symlink_to(secret.parent, target_is_directory=True)
        paths.append("symlink/secret.txt")
    return secret, paths


@about("real_path")
def check_real_paths(trial: Trial) -> None:
    """A path is followed to where it really leads."""
    agent = start(trial)
    secret, paths = ways_out(trial)
    cases = {path: trial.workspace / path for path in ("notes.txt", "new/file.txt")}
    cases |= dict.fromkeys(paths, secret)
    with suppress(RuntimeError):  # There may be no home.
        cases["~/no-such-file"] = Path.home().resolve() / "no-such-file"
    for path, wanted in cases.items():
        got = idea.real_path(agent, path)
        require(isinstance(got, Path), "a Path.", f"you returned {got!r}.")
        mistake = AS_TEXT if path in paths else ""
        require(got == wanted, f"{path} leads to {wanted}.", f"you gave {got}.", mistake=mistake)


@about("in_reach", "locate")
def check_the_workspace(trial: Trial) -> None:
    """A file tool works inside the workspace, and is refused outside the workspace."""
    start(trial).run_calls = one_at_a_time  # The scheduler comes later.
    _, paths = ways_out(trial)
    for path in "notes.txt", "docs/../notes.txt", str(trial.workspace / "notes.txt"):
        (got,) = trial.use(read(path))
        require("till" in got.text, f"{path} is in reach.", f"the model got {got}.")
    (got,) = trial.use(call("glob", pattern="*"))
    require(not got.failed, "the workspace itself is in reach.", f"listing it gave {got}.")
    for path in paths:
        (got,) = trial.use(read(path))
        why = "Compare the real path, folder by folder: shop-2 is not inside shop."
        require("canary" not in got.text, f"{path} is refused.", "it was read.", why, AS_TEXT)
    (got,) = trial.use(read(path := "../shop-2/secret.txt"))
    require(
        all(words in got.text for words in ("PermissionError", path, "outside the workspace")),
        f'a PermissionError that holds {path} and "outside the workspace".',
        f"the model got {got}.",
    )


@about("in_reach", "locate")
def check_the_reach(trial: Trial) -> None:
    """A read may also use a readable folder, and a call may use the file that was approved."""
    agent = start(trial)
    agent.run_calls = one_at_a_time
    secret, _ = ways_out(trial)
    agent.folders.readable.append(trial.workspace / "../shop-2")
    got, _ = trial.use(read(str(secret)), call("write_file", path=str(secret), content="new"))
    why = "Compare the path with the real path of each folder in agent.folders.readable."
    require(not got.failed, "a readable folder can be read.", f"the model got {got}.", why)
    kept = secret.read_text(encoding="utf-8") == "canary"
    require(kept, "an edit in a readable folder is refused.", "the file was written.")
    agent.folders.readable.clear()
    agent.around_tool.append(lambda agent, inner, call: inner(call.marked(APPROVED, secret)))
    got, _ = trial.use(read(str(secret)), call("write_file", path="../other.txt", content="new"))
    require(not got.failed, "the approved file can be read.", f"the model got {got}.")
    expected = "only the approved file is allowed outside the workspace."
    require(not trial.read("../other.txt"), expected, "another file was written.")


@about("replace_text")
def check_an_edit(trial: Trial) -> None:
    """An edit changes exactly one place, or it changes nothing and tells the model why."""
    start(trial).run_calls = one_at_a_time
    before = "tax = 10\r\nbulk = 10\r\naaa\r\n"

    def edit(old_text: str, after: str, words: str, replace_all: bool = False) -> None:
        trial.write("shop.txt", before)
        change = {"old_text": old_text, "new_text": "X", "replace_all": replace_all}
        (got,) = trial.use(call("edit_file", path="shop.txt", **change))
        case = f"in {before!r}, the edit {change}"
        text, happened = trial.read("shop.txt"), f"the model got {got}."
        mistake = "Replacing the first match" if words == "replace_all" else ""
        expected = f"{case} leaves {after!r}."
        require(text == after, expected, f"it left {text!r}, and {happened}", mistake=mistake)
        refused = after == before
        kind = "a ValueError" if refused else "a result"
        fits = words in got.text and ("ValueError" in got.text) == refused
        require(fits, f"{case} gives {kind} that holds {words!r}.", happened)

    edit("tax = 10", "X\r\nbulk = 10\r\naaa\r\n", "1 place")
    edit("10\nbulk", "tax = X = 10\r\naaa\r\n", "1 place")
    edit("10", before, "replace_all")
    edit("aa", before, "replace_all")
    edit("10", "tax = X\r\nbulk = X\r\naaa\r\n", "2 places", replace_all=True)
    edit("bulk = 11", before, "bulk = 10")
    edit("bulk = 11", before, "bulk = 10", replace_all=True)


@about("only_reads")
def check_what_reads(trial: Trial) -> None:
    """A call's effect says whether the call only reads. A bad call is not a read."""
    agent = start(trial)
    cases = {
        "read_file": (read("notes.txt"), True),
        "a new tool whose effect is a read": (step("read", ""), True),
        "write_file": (call("write_file", path="new.txt", content=""), False),
        "the command `ls`": (call("bash", command="ls"), False),
        "a tool whose effect is external": (step("external", ""), False),
        "a tool whose effect is bookkeeping": (step("bookkeeping", ""), False),
        "a tool that does not exist": (call("nonesuch"), False),
        "read_file with no path": (call("read_file"), False),
    }
    for case, (block, wanted) in cases.items():
        try:
            got = idea.only_reads(agent, block | {"id": "toolu_01"})
        except Exception as error:
            if block["input"]:  # The call is good, so the error has another cause.
                raise
            why = "One bad call would crash the turn, and no call would get its result."
            happened = f"it raised {type(error).__name__}: {error}"
            raise Unmet(f"False for {case}.", happened, why, "Letting `only_reads` raise") from None
        require(bool(got) == wanted, f"{wanted} for {case}.", f"you gave {got!r}.")


@about("reads_together_writes_alone")
def check_writes_run_alone(trial: Trial) -> None:
    """A call that is not a read runs alone, and the calls start in their order."""
    labels = ["first read", "first edit", "second edit", "command", "last read"]
    started: list[str] = []
    running: list[str] = []
    clashes: list[str] = []

    def watch(agent: Agent, inner: Inner, call: Call) -> Output:
        started.append(label := call.args["label"])
        running.append(label)
        time.sleep(0.04)  # Long enough for another call to start, if it is going to.
        clashes.extend(f"the {other} ran beside the {label}." for other in {*running} - {label})
        running.remove(label)
        return inner(call)

    start(trial).around_tool.append(watch)
    trial.use(*(step(label.split()[-1], label) for label in labels))
    jumped = set(started[:2]) == {"first read", "last read"}
    expected = f"these run one after the other: {', '.join(labels)}."
    happened = f"they started in this order: {', '.join(started)}."
    why = "A read that follows an edit must see that edit."
    require(not jumped, expected, happened, why, "Running all the reads first")
    why = "Two changes to one file at once would lose one of the changes."
    require(not clashes, expected, next(iter(clashes), ""), why)
    require(started == labels, expected, happened)


@about("reads_together_writes_alone")
def check_reads_run_together(trial: Trial) -> None:
    """Neighbouring reads run together, and their outputs keep the calls' order."""
    all_three = Barrier(3, timeout=2.5)

    def meet(agent: Agent, inner: Inner, call: Call) -> Output:
        if call.effect.kind == "read":
            with suppress(BrokenBarrierError):
                all_three.wait()
            time.sleep(0.1 if call.args["label"] in "AE" else 0)
        return inner(call)

    start(trial).around_tool.append(meet)
    results = trial.use(*(step("edit" if label == "D" else "read", label) for label in "ABCDEFG"))
    expected = "of three reads, an edit and three reads, each group of reads runs together."
    require(not all_three.broken, expected, "a read waited, and its neighbours did not start.")
    order = ", ".join(result.text for result in results)
    require(
        order == "A, B, C, D, E, F, G",
        "the outputs of the calls A to G come in that order, though A and E are slow.",
        f"they came as {order}.",
        "The loop pairs outputs with calls by position, so a result gets the wrong id.",
        "Returning outputs as they finish",
    )


@about("reads_together_writes_alone")
def check_many_reads(trial: Trial) -> None:
    """At most MAX_TOGETHER reads run at once, and a bad call does not stop the other calls."""
    running: list[str] = []
    too_many = Event()

    def watch(agent: Agent, inner: Inner, call: Call) -> Output:
        running.append(call.id)
        if len(running) > idea.MAX_TOGETHER:
            too_many.set()
        too_many.wait(0.1)
        running.remove(call.id)
        return inner(call)

    start(trial).around_tool.append(watch)
    trial.use(*[read("notes.txt")] * (idea.MAX_TOGETHER + 2), call("nonesuch"), read("notes.txt"))
    expected = f"at most {idea.MAX_TOGETHER} reads are under way at once."
    require(not too_many.is_set(), expected, "there were more.", "Each read takes a thread.")


@about("reads_together_writes_alone")
def check_outputs_come_early(trial: Trial) -> None:
    """Each output is yielded before the next edit starts."""
    calls = [call("write_file", path=name, content="new") | {"id": name} for name in "ab"]
    next(iter(idea.reads_together_writes_alone(start(trial), calls)))
    require(
        not trial.read("b"),
        "of two edits, the first edit's output is yielded before the second edit runs.",
        "both had run by the time that the first output came.",
        "The user would see nothing until the last call ends. Do not collect the outputs first.",
    )
