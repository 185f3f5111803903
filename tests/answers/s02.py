REAL = "return Path(os.path.realpath(agent.workspace / os.path.expanduser(path)))"
INSIDE = "path.is_relative_to(folder.resolve())"
GROUPS = "groupby(calls, key=lambda call: only_reads(agent, call))"
MAP = "yield from pool.map(run, group)"
AS_COMPLETED = "import ThreadPoolExecutor", "import ThreadPoolExecutor, as_completed"
RUN = "    def run(call: Block) -> Output:\n        return dispatch(agent, call)\n"
SECOND = "pattern.search(text, first.start() + 1)"
BY_HAND = """    waiting = []
    with ThreadPoolExecutor(max_workers=MAX_TOGETHER) as pool:
        for block in calls:
            if only_reads(agent, block):
                waiting.append(pool.submit(dispatch, agent, block))
                continue
            while waiting:
                yield waiting.pop(0).result()
            yield dispatch(agent, block)
        for future in waiting:
            yield future.result()
    return
"""

BUILD_WRONG = [
    ("Checking the path as text", INSIDE, "str(path).startswith(str(folder.resolve()))"),
    ("~/no-such-file leads to", "os.path.expanduser(path)", "path"),
    ("a Path", "Path(os.path.realpath", "(os.path.realpath"),
    ("a readable folder can be read", "folder.resolve()", "folder"),
    ("an edit in a readable folder", 'if kind == "read" else', "if True else"),
    ("the workspace itself", INSIDE, "folder.resolve() in path.parents"),
    ("only the approved file", "path == call.marks.get(APPROVED)", "APPROVED in call.marks"),
    ("holds 'bulk = 10'", "nearest_lines(text, old_text) or ", ""),
    ("a PermissionError that holds", "raise PermissionError", "raise ValueError"),
    ("effect is external", '.kind == "read"', '.kind not in ("edit", "command")'),
    ("a new tool", 'check(agent, call).effect.kind == "read"', 'call["name"] == "read_file"'),
    ("ran beside", "if reads:", "if True:"),
    ("did not start", "if reads:", "if False:"),
    ("at most 8", "ThreadPoolExecutor(MAX_TOGETHER)", "ThreadPoolExecutor(len(calls))"),
    ("Do not collect", "yield from map(run, group)", "yield from list(map(run, group))"),
    ("each call gets its result", "yield from map(run, group)", "yield run(next(group))"),
]
BUILD_RIGHT = [
    ("futures, with no groupby", RUN, BY_HAND),
    (
        "pathlib, other words, and a list for each group of reads",
        REAL,
        "return (agent.workspace / Path(path).expanduser()).resolve()",
        INSIDE,
        "folder.resolve() in (path, *path.parents)",
        SECOND,
        "sum(bool(pattern.match(text, at)) for at in range(len(text))) > 1",
        "{call.effect.target} leads outside the workspace. Use a path inside {agent.workspace}.",
        "No: you cannot go outside the workspace ({call.effect.target!r}).",
        GROUPS,
        f"[(key, list(group)) for key, group in {GROUPS}]",
        "if reads:",
        "if reads and len(group) > 1:",
        MAP,
        "outputs = list(pool.map(run, group))\n            yield from outputs",
    ),
]

POOL = "pool.map(lambda call: dispatch(tools, call), group)"
WARM_UP_WRONG = [
    ("No `try` in the dispatcher", "try:", "if True:", "except Exception as error:", "else:"),
    ("No `try` in the dispatcher", "except Exception", "except OSError"),
    ('append(letter="a")', '**call["input"]', 'call["input"]'),
    ("an output, which is a dict", '{"content": tools[', "(tools[", '["input"])}', '["input"]))'),
    ('"is_error": True for', ', "is_error": True', ""),
    ("for an unknown tool", " The tools are: {', '.join(tools)}.", ""),
    ("Letting `only_reads` raise", 'call["name"] in tools and ', ""),
    (
        "Running all the reads first",
        "groupby(calls,",
        "groupby(sorted(calls, key=only_reads, reverse=True),",
    ),
    (
        "Returning outputs as they finish",
        *AS_COMPLETED,
        POOL,
        "[f.result() for f in as_completed([pool.submit(dispatch, tools, c) for c in group])]",
    ),
    ("one at a time", "if reads:", "if reads and not outputs:"),
    ("a list of outputs", "    return outputs\n", ""),
]
WARM_UP_RIGHT = [
    (
        "keeps the outputs by id",
        f"outputs += {POOL}",
        'by_id = {c["id"]: pool.submit(dispatch, tools, c) for c in group}\n'
        "            outputs += [future.result() for future in by_id.values()]",
    ),
    (
        "yields, and always gives is_error",
        "outputs += ",
        "yield from ",
        '["input"])}',
        '["input"]), "is_error": False}',
    ),
]
NOT_CODE = {}
