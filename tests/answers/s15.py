WARN = 'agent.display.warn(f"{path} is skipped: {limit}. Move some into a skill.")'
SAME_EDIT = "earlier and earlier.after == before"
COPY = 'write_bytes(copy, change.after or b"")'
GIT = '__import__("subprocess").run(["git", "checkout", "."], cwd={}, capture_output=True)'

BUILD_WRONG = [
    ("one empty file", "elif text:", "else:"),
    ("the name AGENTS.md", "Instructions from {name}:", ""),
    ("exactly fills", "len(text) > room", "len(text) >= room"),
    ("exactly fills", WARN, f"{WARN}; break"),
    ("no warning names", WARN, "pass"),
    ("a turn from the job", 'turn.origin == "user"', "True"),
    ("between two edits", SAME_EDIT, "earlier"),
    ("new_turn is False", "= {}, False", "= {}, True"),
    ("a new set of changes", "changes.files, changes.new_turn = {}, ", "changes.new_turn = "),
    ("changed nothing", "(after := content_of(path)) != before", "[after := content_of(path)]"),
    ("after a command", 'call.effect.kind != "edit" or ', ""),
    ("a teammate's edit", " or agent.workspace != agent.folders.project", ""),
    ("the replaced content", COPY, ""),
    ("Check again", ", last_check=refuse_if_changed", ""),
    ("Check again", "        refuse_if_changed()\n", ""),
    ("looks for the path", "changes.unsettled[agent, call.id] = path", ""),
]
BUILD_RIGHT = [
    (
        "other words, and a new Change for every edit",
        *("Instructions from {name}:", "# {path}"),
        *(WARN, 'agent.display.warn(f"{path.name} is too long.")'),
        *(
            "earlier.after = after",
            "changes.files[path] = Change(earlier.before, after, earlier.partial)",
        ),
        *("secrets.token_hex(8)", "secrets.token_urlsafe()"),
    ),
    (
        "writes the copy by itself, and raises a kind of OSError",
        COPY,
        "copy.parent.mkdir(parents=True, exist_ok=True)\n    copy.write_bytes(change.after)",
        *("raise OSError(", "raise PermissionError("),
        *("unlink(missing_ok=True)", "unlink()"),
    ),
]
WARM_UP_WRONG = [
    ("Undoing with `git checkout`", "path.write_bytes(before)", GIT.format("path.parent")),
    ("before the first write", "changes[path][0] if path in changes else ", ""),
    ("An empty file", "before is None", "not before"),
    ("line endings", "write_bytes(before)", 'write_bytes(before.replace(b"\\r", b""))'),
    ("exactly as your last write", "content_of(path) != after", "False"),
    ("b'NEW'", "content_of(path) != after", 'len(content_of(path) or b"") != len(after)'),
    ("Deleting is a change", "if content_of(path) !=", "if path.exists() and content_of(path) !="),
    ("each file by itself", "refused.append(path)", "return [path]"),
    ("it returned None", "return refused", "return refused or None"),
]
WARM_UP_RIGHT = [
    (
        "knows a change by its time",
        *("before, content_of(path)", "before, path.stat().st_mtime_ns"),
        *("content_of(path) != after", "not path.exists() or path.stat().st_mtime_ns != after"),
    ),
    (
        "writes text, goes backwards and forgets",
        *("write_bytes(text.encode())", 'write_text(text, encoding="utf-8")'),
        *("changes.items()", "reversed(changes.items())"),
        *("return refused", "changes.clear()\n    return refused"),
    ),
]
NOT_CODE = {}
