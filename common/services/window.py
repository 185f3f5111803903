"""How big the model's context window is."""

from common.agent import Agent
from common.flags import positive
from common.types import SetupError

USUAL = 200_000  # tokens, for a model that is not known, until its server says otherwise
SMALLEST = 2_000
BYTES_PER_TOKEN = 3  # on the low side, so that estimates err towards compacting early


class Learned(dict[str, int]):
    """The windows that a server has named in an error, by model."""


def set_up(agent: Agent) -> None:
    about = "the model's window (default: from the model's id)"
    agent.flags.add_argument("--context-window", metavar="TOKENS", type=positive, help=about)
    agent.on_start.append(check_flag)


def check_flag(agent: Agent) -> None:
    if (agent.options.context_window or USUAL) < SMALLEST:
        raise SetupError(f"--context-window counts tokens, and must be {SMALLEST:,} or more.")


def size(agent: Agent) -> int:
    usual = agent.model.wire.window or agent.model.known.window(agent.model_id) or USUAL
    assumed: int = agent.options.context_window or usual
    return agent.shared(Learned).get(agent.model_id, assumed)


def learn(agent: Agent, named: int | None) -> None:
    if named and named < size(agent):
        agent.shared(Learned)[agent.model_id] = named


def characters(agent: Agent, share: float) -> int:
    return int(size(agent) * share * BYTES_PER_TOKEN)
