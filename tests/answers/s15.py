WARN = 'agent.display.warn(f"{path} is skipped: {limit}. Move some into a skill.")'
SAME_EDIT = "earlier and earlier.after == before"
COPY = "put(copy, change.after)"
BEGIN = "agent.shared(Undo).running[agent, call.id] = store.begin(scope)"
GIT = '__import__("subprocess").run(["git", "checkout", "."], cwd={}, capture_output=True)'

BUILD_WRONG = [
    ("one empty file", "        if text:", "        if True:"),
    ("Instructions from AGENTS.md", "Instructions from {name}:", ""),
    ("exactly fills", "len(texts[path]) > room", "len(texts[path]) >= room"),
    ("no warning names", WARN, "pass"),
    ("api/AGENTS.md is loaded", "nearest_first(texts, project)", "list(texts)"),
    ("while a call to edit", "store.copy(scope)", "pass"),
    ("in `running`", BEGIN, "store.begin(scope)"),
    ("between two calls", SAME_EDIT, "earlier"),
    ("a change after that", "after, earlier.partial)", "after)"),
    ("the replaced content", COPY, "pass"),
    ("Check again", ", last_check=refuse_if_changed", ""),
]
BUILD_RIGHT = [
    (
        "other words, and a kind of OSError",
        *(WARN, 'agent.display.warn(f"{path.name} is too long.")'),
        *("raise OSError(", "raise PermissionError("),
    ),
    (
        "writes the copy by itself",
        COPY,
        "copy.parent.mkdir(parents=True, exist_ok=True); copy.write_bytes(change.after.data)",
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
