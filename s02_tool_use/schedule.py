"""One reply can hold many calls. Reads run together, and everything else runs alone."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby

from common.agent import Agent
from common.tools import check, dispatch
from common.types import Block, Output

MAX_TOGETHER = 8


def reads_together_writes_alone(agent: Agent, calls: list[Block]) -> Iterator[Output]:
    run = partial(dispatch, agent)
    # Only neighbours are grouped, so a read never jumps ahead of the write before it.
    for reads, group in groupby(calls, key=partial(only_reads, agent)):
        if reads:
            with ThreadPoolExecutor(MAX_TOGETHER) as pool:
                yield from pool.map(run, group)  # in the calls' order, whichever ends first
        else:
            yield from map(run, group)


def only_reads(agent: Agent, call: Block) -> bool:
    try:
        return check(agent, call).effect.kind == "read"
    except Exception:  # dispatch will tell the model what is wrong with this call.
        return False
