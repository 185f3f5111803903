"""A cloned repository's settings are a stranger's words until the user trusts them."""

import hashlib
import json

from common.agent import Agent
from common.formats.answers import is_yes
from common.services.permissions.settings_files import read_ours, write_ours


def trusted(agent: Agent, topic: str, claims: list[str]) -> bool:
    """May the workspace have what it claims? The user is asked again whenever that changes."""
    if not claims or agent.options.trust:
        return True
    path = agent.folders.store / "trust.json"
    digest = hashlib.sha256(json.dumps(claims).encode()).hexdigest()
    if read_ours(path).get(topic) == digest:
        return True

    def show() -> None:
        agent.display.warn(f"This workspace brings its own {topic}:")
        for claim in claims:
            agent.display.say("  " + claim.replace("\n", "\n    "))

    answer = agent.display.ask(show, "Trust them? [y]es, [n]o: ", agent.cancel)
    if is_yes(answer):
        write_ours(path, read_ours(path) | {topic: digest})
        return True
    agent.display.warn(f"The workspace's own {topic} are not trusted. --trust would accept them.")
    return False
