"""Giving a turn to a notice, and waiting for the notices that are still to come."""

import time
from collections.abc import Callable

from common.agent import Agent
from common.inbox import Notice
from common.types import INTERRUPTED, Outcome, Turn

Inner = Callable[[Turn], Outcome]


def wake(agent: Agent, notice: Notice, inner: Inner | None = None) -> Outcome:
    agent.display.show_notice(notice, agent.name)
    if inner:
        return inner(Turn(notice.text, notice.origin))
    return agent.run(notice.text, notice.origin)


def wait_for_notices(agent: Agent, outcome: Outcome, inner: Inner | None = None) -> Outcome:
    """Give a turn to each notice that is still on its way, so that the answer allows for it.

    A wrapper around the turn passes its `inner`. The agent is then not idle, and the wrapper may go
    on after a turn that ran out of steps, so the notices of that turn are waited for too.
    """
    inbox, seconds, idle = agent.inbox, agent.options.max_wait, inner is None
    may_go_on = ("finished",) if idle else ("finished", "out_of_steps")
    deadline = time.monotonic() + seconds
    # The senders are read first, so that no last notice slips past.
    while outcome.status in may_go_on and ((senders := inbox.expected()) or inbox.ready(idle)):
        awaited = ", ".join(senders) or "notices"
        if agent.cancel.is_set():
            return INTERRUPTED
        if time.monotonic() > deadline:
            problem = f"Stopped waiting for {awaited} after {seconds} s."
            return Outcome("limit", outcome.answer, f"{problem} --max-wait allows longer.")
        with agent.display.waiting(f"waiting for {awaited}"):
            notice = inbox.take(timeout=0.1, idle=idle)
        if notice:
            outcome = wake(agent, notice, inner)
    return outcome
