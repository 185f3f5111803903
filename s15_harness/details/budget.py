"""A cap on a whole run. Every call goes through one model client, so one count covers them all."""

import math
from argparse import ArgumentTypeError

from common.agent import Agent
from common.flags import positive
from common.formats.known import how_to_price
from common.types import SetupError


def add_flags(agent: Agent) -> None:
    add = agent.flags.add_argument
    add("--max-cost", metavar="DOLLARS", type=dollars, help="stop once the run has cost this much")
    add("--max-tokens", metavar="N", type=positive, help="stop once it has used this many tokens")


def set_budget(agent: Agent) -> None:
    options = agent.options
    if options.max_cost and not agent.model.known.price(agent.model_id):
        raise SetupError(how_to_price(agent.model_id))
    agent.model.max_cost, agent.model.max_tokens = options.max_cost, options.max_tokens


def dollars(text: str) -> float:
    if not 0 < (amount := float(text.removeprefix("$"))) < math.inf:
        raise ArgumentTypeError(f"expected an amount above zero, like 0.50, not {text!r}")
    return amount
