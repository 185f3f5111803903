"""Threads for a Python that has none. They take turns: each runs until it waits.

The browser can pause one stack and go on with another. Python's `threading` needs little more
than that and a lock, so its Event, Barrier and pools work as they are.
"""

import asyncio
import itertools
import queue
import sqlite3
import threading
import time
from _threading_local import local
from collections.abc import Callable
from functools import partial
from typing import Any

from pyodide.ffi import run_sync

SLICE = 0.02  # seconds that a thread may keep the others waiting
idents = itertools.count(2)
running = threading.get_ident()
since = time.monotonic()


def pause(waker: asyncio.Future[None], seconds: float | None) -> None:
    """Let the others run, until this is woken or the time is up."""
    timer = None if seconds is None else waker.get_loop().call_later(seconds, wake, waker)
    result_of(waker)
    if timer:
        timer.cancel()


def result_of(awaitable: Any) -> Any:
    """Other threads run during any wait, so afterwards we must note which thread we are."""
    global running, since
    me = running
    try:
        return run_sync(awaitable)
    finally:
        running, since = me, time.monotonic()


def wake(waker: asyncio.Future[None]) -> None:
    if not waker.done():
        waker.set_result(None)


def sleep(seconds: float) -> None:
    pause(asyncio.get_event_loop().create_future(), seconds)


def take_turns() -> None:
    """For a loop that may never wait."""
    if time.monotonic() - since > SLICE:
        sleep(0.003)  # Any less, and the browser would put us ahead of its timers.


class Lock:
    def __init__(self) -> None:
        self.held = False
        self.waiting: list[asyncio.Future[None]] = []

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        end = time.monotonic() + timeout
        while self.held:
            left = None if timeout < 0 else end - time.monotonic()
            if not blocking or (left is not None and left <= 0):
                return False
            self.waiting.append(asyncio.get_event_loop().create_future())
            pause(self.waiting[-1], left)
        self.held = True
        return True

    def release(self, *_: object) -> None:
        if not self.held:
            raise RuntimeError("release unlocked lock")
        self.held = False
        while self.waiting:
            wake(self.waiting.pop(0))

    def locked(self) -> bool:
        return self.held

    def __enter__(self) -> bool:
        return self.acquire()

    __exit__ = _at_fork_reinit = release  # The pools name the second, though nothing forks here.


class Handle:
    """What `threading` keeps of each thread."""

    def __init__(self) -> None:
        self.ident, self.done = next(idents), threading.Event()
        self.is_done = self.done.is_set

    def join(self, timeout: float | None = None) -> None:
        self.done.wait(timeout)


def start(work: Callable[[], None], handle: Handle, daemon: bool) -> None:
    def run() -> None:
        global running
        running = handle.ident
        try:
            work()
        finally:
            handle.done.set()

    asyncio.get_event_loop().call_soon(run)


class Cursor(sqlite3.Cursor):
    """SQLite waits for a lock without letting its holder run. So it waits in slices."""

    def execute(self, *args: Any) -> Any:
        end = time.monotonic() + vars(self.connection)["patience"]
        while True:
            began = time.monotonic()
            try:
                return super().execute(*args)
            except sqlite3.OperationalError as error:
                # Where waiting could never help, SQLite refuses at once. That must stand.
                waited = time.monotonic() - began > SLICE / 2
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not waited or began > end:
                    raise
            sleep(SLICE)


class Connection(sqlite3.Connection):
    def __init__(self, path: Any, timeout: float = 5, *args: Any, **options: Any) -> None:
        super().__init__(path, min(timeout, SLICE), *args, **options)
        self.patience = timeout

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, *args: Any) -> Any:
        return self.cursor().execute(*args)


def install() -> None:
    """Before anything else is imported, since `from threading import Lock` keeps what it got."""
    vars(threading).update(
        Lock=Lock,
        _allocate_lock=Lock,
        _CRLock=None,  # Then RLock is the one that is written in Python.
        _ThreadHandle=Handle,
        _start_joinable_thread=start,
        get_ident=lambda: running,
        local=local,
    )
    vars(queue)["SimpleQueue"] = vars(queue)["_PySimpleQueue"]
    vars(sqlite3)["connect"] = partial(sqlite3.connect, factory=Connection)
    vars(time)["sleep"] = sleep
