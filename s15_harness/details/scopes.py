"""Which files a call may change, and what may still change them after the call has ended."""

import time
from contextlib import suppress

from common.agent import Agent
from common.marks import HARMLESS
from common.runtime.saved.damage import Unusable
from common.services.permissions.shell import parse
from common.tools import Call
from s02_tool_use.idea import real_path
from s04_hooks.idea import Event, Hooks
from s11_background.idea import Jobs
from s15_harness.details.copies import Scope
from s15_harness.details.undo_store import Store, Undo, open_store

CHANGE_FILES = ("mcp__", "teammate_merge")  # the tools whose effect does not say so


def scope_of(agent: Agent, call: Call) -> Scope | None:
    """None if the call only looks."""
    if agent.workspace != agent.folders.project:
        return None  # A teammate's changes are in a worktree, where git can undo them.
    if call.effect.kind == "edit":
        path = real_path(agent, call.effect.target)
        name = path.relative_to(agent.workspace) if path.is_relative_to(agent.workspace) else path
        new_folders = [folder for folder in name.parents if not (agent.workspace / folder).exists()]
        names = [each.as_posix() for each in (name, *new_folders)]
        # A hook may then format other files as well.
        return Scope(names, whole=has_hooks(Event("PostToolUse", agent, call)))
    if call.effect.kind == "command":
        if call.marks.get(HARMLESS):
            return None
        moves = any(part.words[0] == "mv" for part in parse(call.effect.target).parts)
        return Scope([], whole=True, moves_from=time.time() if moves else 0)
    return Scope([], whole=True) if call.name.startswith(CHANGE_FILES) else None


def has_hooks(event: Event) -> bool:
    return any(hook.wants(event) for hook in event.agent.shared(Hooks).registered)


def end_call(agent: Agent, call: Call) -> str:
    """Returns the id of the call's row, if it has one. A job that it started keeps the row open."""
    undo = agent.shared(Undo)
    id = undo.running.pop((agent, call.id), "")
    for job in agent.shared(Jobs).running()[-1:] if id and call.name == "job_start" else []:
        undo.jobs[id] = job
    return id


def stop_following_jobs(agent: Agent) -> None:
    """The user is back at the keyboard while a job runs on, so we cannot tell whose a change is."""
    running = [id for id, job in agent.shared(Undo).jobs.items() if not job.over.is_set()]
    for id in running:
        with suppress(Unusable), open_store(agent) as store:
            store.give_up(id)


def has_late_writers(agent: Agent) -> bool:
    """Whether a job or a Stop hook may have written since the turn's last call."""
    undo = agent.shared(Undo)
    return bool(undo.jobs) or (undo.turns[-1] in undo.begun and has_hooks(Event("Stop", agent)))


def allow_for_stop_hooks(agent: Agent, store: Store) -> str:
    """Such a hook may have formatted the files that the turn changed."""
    paths = store.changes(agent.shared(Undo).turns[-1]) if has_hooks(Event("Stop", agent)) else {}
    inside = [path for path in paths if agent.workspace in path.parents]
    return store.begin(Scope([path.relative_to(agent.workspace).as_posix() for path in inside]))
