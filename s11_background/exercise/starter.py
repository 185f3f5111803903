"""Exercise s11: run work in the background, and deliver its end exactly once.

start_job(work, inbox) calls work() on another thread, and returns at once with some text, which
is the call's result. When work returns, its text goes in the inbox. If it raises, a notice that
holds the error's message goes there instead. `inbox` is a queue.SimpleQueue.

deliver(inbox, messages) runs before each model call. It moves every notice that is waiting to the
end of `messages`, oldest first, as text from the user. It never waits for one.

Check your work with: oneloop check s11
"""

from collections.abc import Callable
from queue import SimpleQueue

from common.types import Message


def start_job(work: Callable[[], str], inbox: SimpleQueue[str]) -> str:
    raise NotImplementedError


def deliver(inbox: SimpleQueue[str], messages: list[Message]) -> None:
    raise NotImplementedError
