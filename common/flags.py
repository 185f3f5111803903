"""The flags that the kernel reads. Each layer above it adds its own to `agent.flags`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any, Protocol


class HasFlags(Protocol):
    options: Namespace
    one_offs: dict[str, Any]


def chosen_flags(agent: HasFlags) -> list[str]:
    """The flags that were given, out of those that do one piece of work in place of a prompt."""
    given = vars(agent.options)
    return [flag for flag in agent.one_offs if given[flag[2:].replace("-", "_")] is not None]


def is_one_off(agent: HasFlags) -> bool:
    """Whether the program does one piece of work and exits."""
    return agent.options.prompt is not None or bool(chosen_flags(agent))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def kernel_flags() -> ArgumentParser:
    # No abbreviations: a flag added later would break the scripts that relied on one.
    flags = ArgumentParser(allow_abbrev=False)
    add = flags.add_argument
    add("-p", dest="prompt", metavar="TEXT", help="run one turn, print the answer, and exit")
    steps = "model calls allowed in one turn (default: %(default)s)"
    add("--max-steps", metavar="N", type=positive, default=25, help=steps)
    wait = "how long -p waits for work in the background (default: %(default)s)"
    add("--max-wait", metavar="SECONDS", type=positive, default=600, help=wait)
    return flags
