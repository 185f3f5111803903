"""What mechanisms say about a conversation that is about to be summarised, or left."""

from collections.abc import Callable

from common.agent import Agent


class Kept(dict[str, Callable[[Agent], str]]):
    """By heading, how to get each text that survives a summary. Each mechanism adds its own."""


class Holds(list[Callable[[Agent], str]]):
    """Each says why the user cannot go to another conversation now, or gives ""."""
