"""/resume: going back to a saved conversation without a restart."""

from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from common.agent import Agent
from common.runtime.saved.conversation import SavedConversation
from common.runtime.saved.finding import find_saved, saved
from common.runtime.saved.records import header, read_records
from common.text import clip, count, text_of
from common.types import Outcome, SetupError
from s15_harness.details.commands import switch_to, why_it_must_stay

LISTED = 15


def resume(agent: Agent, which: str) -> Outcome | None:
    """go back to an earlier conversation, by its number in the list or its id"""
    if refusal := why_it_must_stay(agent):
        return refusal
    others = (
        path
        for path in saved(agent.folders.home, agent.folders.store.name)
        if is_another(agent, path)
    )
    listed = {str(number): path for number, path in enumerate(islice(others, LISTED), 1)}
    if not (which := which or choose(agent, listed)):
        return None
    now = agent.conversation
    if (wanted := listed[which].stem if which in listed else which) == now.id:
        return Outcome("misconfigured", problem=f"This is conversation {now.id}.")
    earlier = SavedConversation(now.path.parent, now.about, agent.display.warn)
    try:  # First, so that one which cannot be opened costs us nothing.
        earlier.load(
            find_saved(agent.folders.home, agent.folders.store, now.about["chapter"], wanted)
        )
    except SetupError as error:
        return Outcome("misconfigured", problem=str(error))
    switch_to(agent, earlier, "resume")
    agent.display.say(f"Going on with {earlier.id} ({count(len(earlier.messages), 'message')}).")
    replies = [text_of(m["content"]) for m in earlier.messages if m["role"] == "assistant"]
    if said := next(filter(None, reversed(replies)), ""):
        agent.display.note(f"Its last answer: {clip(said, 200)}")
    for callback in agent.on_resume:
        callback(agent)
    return None


def choose(agent: Agent, listed: dict[str, Path]) -> str:
    if not listed:
        agent.display.say("This chapter has no other conversation in this workspace.")
        return ""
    for number, path in listed.items():
        when = datetime.fromtimestamp(path.stat().st_mtime)
        agent.display.say(f"{number:>2}  {path.stem}  {when:%b %d %H:%M}  {first_prompt(path)}")
    answer = agent.display.attended and agent.display.ask(
        lambda: None, "Which? A number, or Enter to stay: ", agent.cancel
    )
    if not answer:
        agent.display.note("/resume NUMBER goes on with one.")
    return (answer or "").strip()


def is_another(agent: Agent, path: Path) -> bool:
    with suppress(SetupError):
        same_chapter = header(path).get("chapter") == agent.conversation.about["chapter"]
        return bool(same_chapter) and path != agent.conversation.path
    return False


def first_prompt(path: Path) -> str:
    try:
        first = next((r["message"] for r, _ in read_records(path) if r["type"] == "message"), None)
    except SetupError:
        return "(damaged)"
    return clip(text_of(first["content"]), 50) if first else ""
