"""A solution to exercise s02."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

from common.types import Block, Output


@dataclass
class Tool:
    function: Callable[..., str]
    only_reads: bool


def dispatch(tools: dict[str, Tool], call: Block) -> Output:
    try:
        if call["name"] not in tools:
            raise LookupError(f"no tool named {call['name']}. The tools are: {', '.join(tools)}.")
        return {"content": tools[call["name"]].function(**call["input"])}
    except Exception as error:
        return {"content": f"ERROR: {type(error).__name__}: {error}", "is_error": True}


def run_calls(tools: dict[str, Tool], calls: list[Block]) -> list[Output]:
    def only_reads(call: Block) -> bool:
        return call["name"] in tools and tools[call["name"]].only_reads

    outputs: list[Output] = []
    for reads, group in groupby(calls, key=only_reads):
        if reads:
            with ThreadPoolExecutor() as pool:
                outputs += pool.map(lambda call: dispatch(tools, call), group)
        else:
            outputs += [dispatch(tools, call) for call in group]
    return outputs
