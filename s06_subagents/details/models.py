"""Choosing a child's model."""

from common.formats.known import MODELS


def choose_model(wanted: str, parents: str) -> str:
    """A type may name one of Anthropic's models, which another provider would not have."""
    chosen = MODELS.get(wanted, wanted)
    return chosen if chosen.startswith("claude-") and parents.startswith("claude-") else parents
