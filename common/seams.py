"""A seam is a list of wrappers, which other frameworks call middleware.

Each wrapper is called as wrapper(agent, inner, value), and decides whether and how to call `inner`.
One rule gives the order: a later wrapper in the list goes around the earlier ones.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

Owner = TypeVar("Owner")
In = TypeVar("In")
Out = TypeVar("Out")
Wrapper = Callable[[Owner, Callable[[In], Out], In], Out]


def wrap(
    agent: Any, wrappers: Sequence[Wrapper[Any, In, Out]], core: Callable[[Any, In], Out]
) -> Callable[[In], Out]:
    inner: Callable[[In], Out] = partial(core, agent)
    for wrapper in wrappers:
        inner = partial(wrapper, agent, inner)
    return inner
