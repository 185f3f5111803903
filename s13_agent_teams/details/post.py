"""The file that holds the mail. Mail counts as read once it is in a saved history."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import RLock

from common.agent import Agent
from common.runtime.saved.damage import Unusable
from common.runtime.saved.database import transaction
from common.text import shorten
from common.types import Block, Message
from s10_task_graph.idea import LEAD

MAX_MAIL = 10_000  # characters
SCHEMA = [
    """CREATE TABLE mail (id INTEGER PRIMARY KEY, team TEXT, sender TEXT, recipient TEXT,
       text TEXT, read INTEGER DEFAULT 0)""",
    "CREATE INDEX unread ON mail (team, recipient) WHERE NOT read",
]
UNREAD = "SELECT * FROM mail WHERE team = ? AND recipient = ? AND NOT read AND id > ? ORDER BY id"


class Post:
    def __init__(self) -> None:
        self.agents: dict[str, Agent] = {}  # who can get mail
        self.delivered: dict[str, int] = {}  # the last id put in each one's inbox
        self.taken: dict[Agent, list[int]] = defaultdict(list)  # from there, but not yet saved
        self.scheduled: set[str] = set()  # the teammates that a scheduled turn started
        self.lock = RLock()
        self.warned = False


def save_mail(sender: Agent, to: str, text: str) -> None:
    if to != LEAD:
        teammate_named(sender, to)
    with transaction(database(sender), SCHEMA) as db:
        values = team_of(sender), sender.name or LEAD, to, shorten(text, MAX_MAIL)
        db.execute("INSERT INTO mail VALUES (NULL, ?, ?, ?, ?, 0)", values)


def new_mail(reader: Agent) -> Iterator[tuple[str, str, Callable[[], bool]]]:
    """In the order of sending: each sender, the text, and a function to call when it is taken."""
    post, name = reader.shared(Post), reader.name or LEAD

    def mark_taken(id: int) -> bool:
        post.taken[reader].append(id)
        return True

    with transaction(database(reader), SCHEMA) as db:
        rows = db.execute(UNREAD, (team_of(reader), name, post.delivered[name])).fetchall()
    for row in rows:
        post.delivered[name] = row["id"]
        if reader.parent:  # The reader now has work, so the lead must wait for it.
            reader.parent.inbox.expect(name)
        yield row["sender"], row["text"], partial(mark_taken, row["id"])


def mark_read(
    agent: Agent, inner: Callable[[list[Message]], list[Block]], messages: list[Message]
) -> list[Block]:
    """In this order, a crash can repeat a message but cannot lose one."""
    if ids := agent.shared(Post).taken.pop(agent, None):
        agent.conversation.save()
        with or_warn(agent), transaction(database(agent), SCHEMA) as db:
            db.executemany("UPDATE mail SET read = 1 WHERE id = ?", [[id] for id in ids])
    return inner(messages)


@contextmanager
def or_warn(agent: Agent) -> Iterator[None]:
    """A turn can do without the mail's file."""
    try:
        yield
    except Unusable as error:
        if not agent.shared(Post).warned:
            agent.display.warn(f"Teammates' mail is not available. {error}")
        agent.shared(Post).warned = True


def join(agent: Agent) -> None:
    post, name = agent.shared(Post), agent.name or LEAD
    with post.lock:
        post.agents[name], post.delivered[name] = agent, 0
        (post.scheduled.add if agent.turn.origin == "schedule" else post.scheduled.discard)(name)


def origin_for(agent: Agent, teammate: str, usual: str = "mail") -> str:
    """Nobody is asked in a scheduled turn, and so nobody is asked about the work that it starts."""
    return "schedule" if teammate in agent.shared(Post).scheduled else usual


def teammate_named(agent: Agent, name: str) -> Agent:
    teammates = {n: found for n, found in agent.shared(Post).agents.items() if n != LEAD}
    if name not in teammates:
        raise LookupError(f"{name} is not at work. These are: {', '.join(teammates) or 'nobody'}.")
    return teammates[name]


def team_of(agent: Agent) -> str:
    return (agent.parent or agent).conversation.id


def database(agent: Agent) -> Path:
    return agent.folders.store / "mail.sqlite"
