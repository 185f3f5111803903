"""A `--with` file that gives any model a tiny window, so that a short conversation fills it."""

from collections.abc import Callable

from common.agent import Agent
from common.formats.stop_reasons import OVERFLOW
from common.text import text_in
from common.types import Block, Message, Overflow
from s08_compaction.idea import split

WINDOW = 3_000  # tokens


def build(agent: Agent) -> None:
    agent.flags.set_defaults(context_window=WINDOW)
    agent.around_model.insert(0, refuse_long_requests)


def refuse_long_requests(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """This stands in for the server, which refuses a request that does not fit its window."""
    added = "".join(text_in(block) for block in split(messages)[1])
    if agent.conversation.context_tokens + len(added) // 4 > WINDOW:
        raise Overflow(OVERFLOW, WINDOW)
    return inner(messages)
