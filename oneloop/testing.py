"""A model whose replies you write, so that your agent's tests need no key."""

from course.offline.script import Failure, Seen, call
from course.offline.scripted import Scripted, scripted

__all__ = ["Failure", "Scripted", "Seen", "call", "scripted"]
