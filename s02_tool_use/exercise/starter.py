"""Exercise s02: write the dispatcher and the scheduler.

`tools` is the dispatch table, from a name to a Tool. A call looks like
    {"type": "tool_use", "id": "toolu_01", "name": "read", "input": {"path": "app.py"}}

dispatch runs one call, as tool.function(**input), and returns {"content": what it returned}.
It never raises. Any failure becomes {"content": "ERROR: Type: message", "is_error": True},
and for an unknown tool the message lists the tools that there are.

run_calls returns one output for each call, in the calls' order. Neighbouring calls that only
read run at the same time. Any other call runs alone, after all that came before it.

Check your work with: oneloop check s02
"""

from collections.abc import Callable
from dataclasses import dataclass

from common.types import Block, Output


@dataclass
class Tool:
    function: Callable[..., str]
    only_reads: bool


def dispatch(tools: dict[str, Tool], call: Block) -> Output:
    raise NotImplementedError


def run_calls(tools: dict[str, Tool], calls: list[Block]) -> list[Output]:
    raise NotImplementedError
