"""Waiting for one hook, and what happens when the hook crashes or takes too long."""

import time
from concurrent.futures import Future
from typing import Any

from common.agent import Agent
from common.formats.answers import is_yes
from common.text import shorten
from common.threads import all_done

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


def report_failure(
    agent: Agent, event: str, label: str, error: BaseException, on_failure: str
) -> tuple[str, bool]:
    """Warn the user. Returns any reason to block, and whether the gate must ask about the call."""
    failed = (
        f"The {event} hook `{label}` failed ({shorten(f'{type(error).__name__}: {error}', 500)})."
    )
    # A guard that cannot start has checked nothing, and would check nothing next time either.
    blocks = on_failure == "block" or (isinstance(error, CannotStart) and event in GUARDS)
    goes_on = not blocks and (on_failure == "continue" or event not in GUARDS)
    agent.display.warn(f"  {failed} Going on." if goes_on else f"  {failed}")
    if blocks or goes_on:
        return failed if blocks else "", False
    if event == "PreToolUse":
        return "", True
    answer = agent.display.ask(lambda: None, "Send it unchecked? [y]es, [n]o: ", agent.cancel)
    return "" if is_yes(answer) else failed, False
