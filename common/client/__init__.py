"""Asking a model, whatever the wire: retries, unfinished replies, usage and the budget."""
