"""A model whose replies you write, so that your agent's tests need no key."""

from oneloop.offline.script import Failure, Seen, call
from oneloop.offline.scripted import Scripted, scripted

__all__ = ["Failure", "Scripted", "Seen", "call", "scripted"]
