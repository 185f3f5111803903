"""The checks for exercise s02. The tools work on one string in memory."""

import time
from threading import Barrier
from typing import Any

from common.types import Block


def call(name: str, **args: object) -> Block:
    return {"type": "tool_use", "id": "toolu_01", "name": name, "input": args}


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


def contents(work: Any, *calls: Block) -> list[str]:
    try:
        return [output["content"] for output in work.run_calls(table(work), list(calls))]
    except KeyError as error:
        problem = f"run_calls raised {error!r}. The model can name a tool that does not exist."
        raise AssertionError(problem) from error


def check_a_call(work: Any) -> None:
    """dispatch finds a tool in the table and runs it."""
    output = work.dispatch(table(work), call("append", letter="a"))
    assert output["content"] == "ok" and not output.get("is_error"), (
        f'The input {{"letter": "a"}} should run append(letter="a"), giving "ok". Got: {output}'
    )


def check_failures(work: Any) -> None:
    """dispatch turns every failure into an error result."""
    for bad, what, words in (
        (call("fail"), "a tool that raises", "ERROR: OSError: the disk is on fire"),
        (call("append", leter="a"), "a misspelt argument", "ERROR: TypeError"),
        (call("nonesuch"), "an unknown tool", "append"),
    ):
        try:
            output = work.dispatch(table(work), bad)
        except Exception as error:
            problem = f"With {what}, dispatch raised {error!r}, so that call would get no result."
            raise AssertionError(problem) from error
        worded = output["content"].startswith("ERROR: ") and words in output["content"]
        assert output.get("is_error") and worded, (
            f"With {what}, the model needs is_error, and `ERROR: Type: message` to correct "
            f"itself, with {words!r} in it. It got: {output}"
        )


def check_every_call_is_answered(work: Any) -> None:
    """run_calls answers every call, in order, even after a failure."""
    got = contents(work, call("read"), call("fail"), call("nonesuch"), call("append", letter="a"))
    starts = [content[:5] for content in got]
    assert starts == ["<>", "ERROR", "ERROR", "ok"], (
        f"Four calls need four outputs, in order: {got}"
    )


def check_writes_run_alone(work: Any) -> None:
    """Writes run alone, and no read jumps over one."""
    a, b = call("append", letter="a"), call("append", letter="b")
    before, *middle, after = got = contents(work, call("read", seconds=0.1), a, b, call("read"))
    assert middle == ["ok", "ok"], (
        f"The calls were read, append, append, read, but the outputs are {got}. Keep the order."
    )
    assert before == "<>", f"The first read saw {before}: a later write did not wait for it."
    assert after == "<ab>", (
        f"After appending a and then b, the last read saw {after}. "
        "Either the writes trampled each other, or the read did not wait for them."
    )


def check_reads_run_together(work: Any) -> None:
    """Neighbouring reads run together, and their outputs keep the calls' order."""
    all_three = Barrier(3, timeout=2)

    def meet(seconds: float) -> str:
        all_three.wait()
        time.sleep(seconds)
        return str(seconds)

    calls = [call("meet", seconds=seconds) for seconds in (0.1, 0.05, 0)]
    got = [output["content"] for output in work.run_calls({"meet": work.Tool(meet, True)}, calls)]
    assert not all_three.broken, "Three reads in a row ran one at a time. Give each a thread."
    assert got == ["0.1", "0.05", "0"], (
        "The outputs came back in the order that the calls ended. The loop pairs outputs with "
        "calls by position, so each would get another call's id."
    )
