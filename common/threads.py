"""Work on another thread that can be given up on."""

from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import Future, wait
from functools import cache
from threading import Lock, Thread
from typing import Any, TypeVar

T = TypeVar("T")
STARTING = Lock()


def in_thread(work: Callable[..., T], *args: Any) -> Future[T]:
    """Like an executor's `submit`, but if the work hangs, the program can still exit."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work(*args))
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return result


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """All calls share one event loop, because a connection belongs to the loop that opened it."""
    import asyncio

    async def contained() -> T:
        try:
            return await work
        except SystemExit as error:  # It would stop the loop for every later call.
            raise RuntimeError(f"the tool tried to exit ({error})") from None

    with STARTING:
        loop = event_loop()
    return asyncio.run_coroutine_threadsafe(contained(), loop).result()


@cache
def event_loop() -> Any:
    import asyncio

    in_thread((loop := asyncio.new_event_loop()).run_forever)
    return loop


def all_done(results: Collection[Future[Any]], give_up: Callable[[], bool]) -> bool:
    """Wait for them all. False as soon as `give_up` comes true, which is how Ctrl-C gets in."""
    while wait(results, timeout=0.05).not_done:
        if give_up():
            return False
    return True
