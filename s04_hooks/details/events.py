"""Running the hooks of one event side by side, each within its time."""

import time
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from common.runtime.system.threads import all_done, in_thread
from common.text import shorten
from s04_hooks import idea
from s04_hooks.details.protocol import GUARDS, CannotStart, CommandHook
from s04_hooks.idea import Event, Hook, Reaction

MAX_TEXT = 10_000  # characters that one hook can add


def run_all(hooks: list[Hook], event: Event) -> list[Reaction]:
    began = time.monotonic()
    running = [(hook, in_thread(hook.run, event)) for hook in hooks]
    try:
        return [reaction_of(hook, result, event, began) for hook, result in running]
    finally:
        event.over.set()
        wait([result for _, result in running], timeout=0.5)  # Time for commands to be killed.


def reaction_of(
    hook: Hook, result: Future[Reaction | None], event: Event, began: float
) -> Reaction:
    """A hook that crashes or hangs is reported. Unless it is a guard, it counts as silent."""
    agent = event.agent

    def interrupted() -> bool:
        if time.monotonic() - began > hook.timeout:
            raise TimeoutError(f"no answer after {hook.timeout:g} s")
        return agent.cancel.is_set() and event.name != "SessionEnd"

    try:
        with agent.display.waiting(f"{event.name} hook"):
            if not all_done([result], interrupted):
                return Reaction()
        said = result.result() or Reaction()
        if said.block and not event.call and event.name != "UserPromptSubmit":  # Shown anyway.
            agent.display.warn(f"{event.name} hook: {said.block.splitlines()[0]}")
        return replace(said, block=cut(said.block), context=cut(said.context), halt=cut(said.halt))
    except (Exception, SystemExit) as error:
        problem = shorten(f"{type(error).__name__}: {error}", 500)
        failed = f"The {event.name} hook `{hook.label}` failed ({problem})."
        # A guard that never started has checked nothing, and would check nothing next time either.
        blocks = isinstance(error, CannotStart) and event.name in GUARDS
        blocks |= isinstance(hook.run, CommandHook) and hook.run.blocks_on_failure
        agent.display.warn(f"  {failed}" if blocks else f"  {failed} Going on.")
        return Reaction(block=failed if blocks else "")


def cut(text: str) -> str:
    return text and shorten(text, MAX_TEXT)


fire = partial(idea.fire, run_all=run_all)
