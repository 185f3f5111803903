"""Filling in the generated parts of the docs. docs/reference/writing.md lists the markers."""
