"""Claude Code's names for our tools, so that rules and hooks written for it work here."""

CLAUDE_NAMES = {"read_file": "Read", "write_file": "Write", "edit_file": "Edit", "glob": "Glob"}


def claude_name(name: str, kind: str = "") -> str:
    """Any tool that runs a command counts as Bash, or it would be a way round Bash's rules."""
    return "Bash" if kind == "command" or name == "bash" else CLAUDE_NAMES.get(name, name)
