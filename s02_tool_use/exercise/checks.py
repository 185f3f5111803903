"""The checks for exercise s02. The tools work on one string in memory."""

import time
from collections.abc import Iterable
from itertools import count
from threading import Barrier
from typing import Any

from common.text import text_of
from common.types import Block
from course.exercises.checking import Unmet, about, require

IDS = count(1)
NO_TRY = "No `try` in the dispatcher"
AS_THEY_FINISH = "Returning outputs as they finish"


def call(name: str, **args: object) -> Block:
    return {"type": "tool_use", "id": f"toolu_{next(IDS):02}", "name": name, "input": args}


def table(work: Any) -> dict[str, Any]:
    text = ""

    def read(seconds: float = 0) -> str:
        time.sleep(seconds)
        return f"<{text}>"

    def append(letter: str) -> str:
        nonlocal text
        old = text
        time.sleep(0.05)  # Long enough for another call to get in between.
        text = old + letter
        return "ok"

    def fail() -> str:
        raise OSError("the disk is on fire")

    tools = {"read": work.Tool(read, True), "append": work.Tool(append, False)}
    return tools | {"fail": work.Tool(fail, False)}


def content_of(output: Any) -> str:
    require(
        isinstance(output, dict) and isinstance(output.get("content"), str | list),
        'an output, which is a dict with text as its "content".',
        f"you gave {output!r}.",
    )
    return text_of(output["content"])


def run_all(work: Any, tools: dict[str, Any], calls: list[Block]) -> list[str]:
    got = work.run_calls(tools, list(calls))
    is_list = isinstance(got, Iterable) and not isinstance(got, dict | str)
    require(is_list, "a list of outputs.", f"you returned {got!r}.")
    texts = [content_of(output) for output in got]
    expected = f"one output for each call, so {len(calls)}."
    require(len(texts) == len(calls), expected, f"you gave {len(texts)}.")
    return texts


def contents(work: Any, *calls: Block) -> list[str]:
    try:
        return run_all(work, table(work), list(calls))
    except (KeyError, AttributeError) as error:
        if all(block["name"] != "nonesuch" for block in calls):
            raise
        expected = "a call to a tool that does not exist gets an error output."
        mistake = "Letting `only_reads` raise"
        raise Unmet(expected, f"run_calls raised {error!r}.", mistake=mistake) from error


@about("dispatch")
def check_a_call(work: Any) -> None:
    """dispatch finds a tool in the table and runs it."""
    tools = table(work)
    output = work.dispatch(tools, call("append", letter="a"))
    require(
        content_of(output) == "ok" and not output.get("is_error"),
        'the input {"letter": "a"} runs append(letter="a"), and its "ok" is the content.',
        f"you returned {output!r}.",
    )
    times = tools["read"].function().count("a")
    require(times == 1, "the tool runs once.", f"it ran {times} times.")


@about("dispatch")
def check_failures(work: Any) -> None:
    """dispatch turns every failure into an error result."""
    for bad, what, words in (
        (call("fail"), "a tool that raises", ["OSError: the disk is on fire"]),
        (call("append", leter="a"), "a misspelt argument", ["Error"]),
        (call("nonesuch"), "an unknown tool", list(table(work))),
    ):
        try:
            output = work.dispatch(table(work), bad)
        except Exception as error:
            happened = f"dispatch raised {error!r}."
            why = "That call would get no result, and the conversation could not go on."
            raise Unmet(f"an error output for {what}.", happened, why, NO_TRY) from error
        text, happened = content_of(output), f"you returned {output!r}."
        require(output.get("is_error"), f'"is_error": True for {what}.', happened)
        require(
            text.startswith("ERROR: ") and all(word in text for word in words),
            f"for {what}, `ERROR: Type: message`, which holds {', '.join(map(repr, words))}.",
            happened,
            "The model reads this to correct itself.",
        )


@about("run_calls")
def check_every_call_is_answered(work: Any) -> None:
    """run_calls answers every call, in order, even after a failure."""
    contents(work, call("read"))  # So that a slip is not blamed on the unknown tool.
    got = contents(work, call("read"), call("fail"), call("nonesuch"), call("append", letter="a"))
    starts = [content[:5] for content in got]
    require(
        starts[0].startswith("<") and starts[1:] == ["ERROR", "ERROR", "ok"],
        "a read, two bad calls and an append give the text, two errors and 'ok', in that order.",
        f"the outputs start with {', '.join(map(repr, starts))}.",
        "The loop pairs outputs with calls by position.",
    )


@about("run_calls")
def check_writes_run_alone(work: Any) -> None:
    """Writes run alone, and no read jumps over one."""
    a, b = call("append", letter="a"), call("append", letter="b")
    before, *middle, after = got = contents(work, call("read", seconds=0.1), a, b, call("read"))
    require(
        middle == ["ok", "ok"],
        "the calls read, append, append, read get their outputs in that order.",
        f"the outputs are {', '.join(map(repr, got))}.",
        mistake="Running all the reads first" if got[2:] == ["ok", "ok"] else "",
    )
    why = "A later write did not wait for it."
    require(before == "<>", "a read before any write sees <>.", f"it saw {before}.", why)
    expected, happened = "after appending a and then b, a read sees <ab>.", f"it saw {after}."
    why = "The read did not wait for the writes before it."
    require(after != "<>", expected, happened, why, "Running all the reads first")
    why = "Either the writes trampled each other, or the read did not wait for both."
    require(after == "<ab>", expected, happened, why)


@about("run_calls")
def check_reads_run_together(work: Any) -> None:
    """Neighbouring reads run together, and their outputs keep the calls' order."""
    all_three = Barrier(3, timeout=2.5)

    def meet(label: str) -> str:
        all_three.wait()
        time.sleep(0.1 if label in "AD" else 0)
        return label

    calls = [call("meet", label=label) for label in "ABCDEF"]
    calls.insert(3, call("append", letter="a"))
    got = ", ".join(run_all(work, table(work) | {"meet": work.Tool(meet, True)}, calls))
    require(
        not all_three.broken,
        "in three reads, a write and three reads, each three are under way at once.",
        "reads ran one at a time.",
        "Give each a thread, and start them all before you wait for any.",
    )
    require(
        got == "A, B, C, ok, D, E, F",
        "the outputs A, B, C, ok, D, E, F, in the calls' order, though A and D are slow.",
        f"they came as {got}.",
        "The loop pairs outputs with calls by position, so a result gets the wrong id.",
        AS_THEY_FINISH,
    )
