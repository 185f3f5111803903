"""Watching steps in the journal: for one that ends, for a cancellation, and for our own exit."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Event
from typing import Any

from common.threads import in_thread

UNFINISHED = ("ENQUEUED", "PENDING")
LOOK_AGAIN = 0.1  # seconds


class Closing(BaseException):
    """DBOS records an Exception as a failure. This leaves the work pending, as a crash would."""


class Watcher:
    def __init__(self) -> None:
        self.closing = Event()
        self.at_work: set[Future[Any]] = set()

    def until_cancelled(self, work: Callable[[Event], Any]) -> Any:
        """Do a step's work. The event tells it to stop, because any process may cancel a step."""
        from dbos import DBOS

        id, cancel = str(DBOS.workflow_id), Event()
        answer = in_thread(work, cancel)
        self.at_work.add(answer)
        answer.add_done_callback(self.at_work.discard)
        while not wait([answer], LOOK_AGAIN).done:
            if self.closing.is_set() or status_of(id) != "PENDING":
                cancel.set()
        if self.closing.is_set() and answer.exception():
            raise Closing
        return answer.result()

    def first_to_end(self, run: str, names: list[str]) -> str:
        while not self.closing.wait(LOOK_AGAIN):
            for name in names:
                if status_of(f"{run}/{name}") not in UNFINISHED:
                    return name
        raise Closing

    def close(self) -> None:
        self.closing.set()
        wait(list(self.at_work), timeout=10)  # This gives their commands time to be killed.


def refuse_if_changed(id: str, order: dict[str, Any]) -> None:
    from dbos import DBOS

    # On another thread, DBOS reads the journal as it is now, and does not record this look in it.
    for row in in_thread(
        lambda: DBOS.list_workflows(workflow_ids=[id], load_output=False)
    ).result():
        if row.input and row.input["args"][1] != order:
            cure = "Rename the step to run it again, or put it back as it was."
            raise RuntimeError(f"the step {id.partition('/')[2]} has changed since it ran. {cure}")


def status_of(id: str) -> str:
    from dbos import DBOS

    found = DBOS.list_workflows(workflow_ids=[id], load_input=False, load_output=False)
    return found[0].status if found else "DELETED"
