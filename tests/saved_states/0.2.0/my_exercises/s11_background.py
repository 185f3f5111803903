"""A solution to exercise s11."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

from common.types import Message


def start_job(work: Callable[[], str], inbox: SimpleQueue[str]) -> str:
    def watch() -> None:
        try:
            notice = f"The job ended: {work()}"
        except Exception as error:
            notice = f"The job failed: {error}"
        inbox.put(notice)

    Thread(target=watch, daemon=True).start()
    return "The job is running."


def deliver(inbox: SimpleQueue[str], messages: list[Message]) -> None:
    while not inbox.empty():
        messages.append({"role": "user", "content": [{"type": "text", "text": inbox.get()}]})
