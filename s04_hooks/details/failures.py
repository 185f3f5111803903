"""Waiting for one hook, and what happens when the hook crashes or takes too long."""

import time
from concurrent.futures import Future
from typing import Any

from common.agent import Agent
from common.runtime.system.threads import all_done
from common.text import shorten

GUARDS = ("PreToolUse", "UserPromptSubmit")  # A hook at these events can prevent something.


class CannotStart(Exception):
    pass


def wait_for_hook(agent: Agent, event: str, result: Future[Any], began: float, limit: float) -> Any:
    """Returns what the hook returned, or None after Ctrl-C."""

    def interrupted() -> bool:
        if time.monotonic() - began > limit:
            raise TimeoutError(f"no answer after {limit:g} s")
        return agent.cancel.is_set() and event != "SessionEnd"

    with agent.display.waiting(f"{event} hook"):
        return result.result() if all_done([result], interrupted) else None


def report_failure(agent: Agent, event: str, label: str, error: BaseException, block: bool) -> str:
    """Warn the user. Returns the reason to block, or "" if the work may go on."""
    failed = (
        f"The {event} hook `{label}` failed ({shorten(f'{type(error).__name__}: {error}', 500)})."
    )
    # A guard that cannot start has checked nothing, and would check nothing next time either.
    if block or (isinstance(error, CannotStart) and event in GUARDS):
        agent.display.warn(f"  {failed}")
        return failed
    agent.display.warn(f"  {failed} Going on.")
    return ""
