"""The flags that every chapter takes. A mechanism adds its own to `agent.flags`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any, Protocol

from common.runtime.wires.providers import PROVIDERS

# These help the local model.
AIDS = ("short-tools", "examples", "plain-text", "grammar", "reason", "retry", "notes")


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


def chosen_aids(text: str) -> set[str]:
    names = {"all": set(AIDS), "none": set()}.get(text, set(text.split(",")))
    if not names <= set(AIDS):
        raise ArgumentTypeError(f"expected all, none, or some of {','.join(AIDS)}, not {text!r}")
    return names


def standard_flags() -> ArgumentParser:
    # No abbreviations: a flag added later would break the scripts that relied on one.
    flags = ArgumentParser(
        description="With no flags: a prompt, or this chapter's demo if no endpoint is set.",
        allow_abbrev=False,
    )
    add = flags.add_argument
    add("-p", dest="prompt", metavar="TEXT", help="run one turn, print the answer, and exit")
    add("--demo", action="store_true", help="play the scripted demo; needs no key")
    add("--recorded", action="store_true", help="show a real model's saved runs; needs no model")
    add("--break", dest="fault", metavar="NAME", help="with --demo: make a mistake on purpose")
    add("--scene", metavar="N", type=positive, help="with --demo: start at this scene")
    add("--step", action="store_true", help="pause before each model call and tool call")
    add("--mine", action="store_true", help="run your finished files in my_agent/, not ours")
    also = "call the build(agent) in this file, after the chapter's; repeat it for several"
    add("--with", dest="with_files", metavar="FILE", type=Path, action="append", help=also)
    add("--workspace", metavar="DIR", type=Path, help="where tools act (default: this folder)")
    add("--provider", choices=PROVIDERS, help="who serves the model (default: ONELOOP_PROVIDER)")
    model = "the model (default: MODEL_ID); `local` runs on this machine; `you` lets you play it"
    add("--model", metavar="ID", help=model)
    aids = f"what helps the local model: all (the default), none, or some of {','.join(AIDS)}"
    add("--aids", metavar="NAMES", type=chosen_aids, default="all", help=aids)
    steps = "model calls allowed in one turn (default: %(default)s)"
    add("--max-steps", metavar="N", type=positive, default=25, help=steps)
    wait = "how long -p waits for work in the background (default: %(default)s)"
    add("--max-wait", metavar="SECONDS", type=positive, default=600, help=wait)
    add("--output-format", choices=["text", "json"], default="text", help="what -p prints")
    add = flags.add_mutually_exclusive_group().add_argument
    add("--continue", dest="latest", action="store_true", help="go on with the last conversation")
    add("--resume", metavar="ID", help="go on with the conversation that has this id")
    return flags
