"""Between Python's types and JSON: a tool's arguments, its result, and typed answers."""
