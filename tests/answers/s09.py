LABEL = 'f"[Your note {name}, from memory]\\n{text}"'
NEW = "if label(name, text) not in earlier}"
LAST_LINE = "def label("
SCORE = "sum(1 / holders[w] for w in found)"
REQUEST = 'return system, "\\n\\n".join([prompt, *recalled])'

# Each of these is put below our function of the same name, and so replaces it.
WITH_LOOPS = """
def search(notes, query, limit):
    found = {}
    if pattern := " OR ".join('"' + word + '"' for word in search_words(query)):
        with open_index(notes) as db:
            for row in db.execute(BEST_MATCHES, [pattern, limit]):
                found[row["name"]] = notes.read(row["name"])
    return found

def index_of(notes):
    text = ""
    for number, name in enumerate(notes.latest()):
        if number == MAX_LISTED:
            return text + f"Use Recall for the other {len(notes.latest()) - number}."
        text += clip_line(f"{name} = {notes.read(name)}", 100) + "\\n"
    return text

def list_notes(agent):
    if Notes(agent).latest():
        agent.instructions += [INSTRUCTIONS + "\\n\\n" + index_of(Notes(agent))]

def add_matches(agent, inner, turn):
    prompt = turn.prompt
    try:
        found = search(Notes(agent), agent.turn.prompt, MAX_RECALLED)
    except Exception as error:
        found = agent.display.warn(str(error)) or {}
    for name, text in found.items():
        if not any(label(name, text) in text_of(m["content"]) for m in agent.messages):
            agent.display.note("Recalled: " + name)
            prompt += "\\n\\n" + label(name, text)
    return inner(Turn(prompt, turn.origin))

def label("""

BUILD_WRONG = [
    ("Adding the same note at each turn", "in agent.messages)", "in agent.messages[-2:])"),
    ("Adding the same note at each turn", "not in earlier}", "not in str(agent.messages)}"),
    ("Leaving out the label", "recalled = [label(name, text) for", "recalled = [text for"),
    (
        "once it has left the history",
        NEW,
        "if text not in agent.state}\n    agent.state.update(dict.fromkeys(new.values()))",
    ),
    ("Use agent.turn.prompt", "typed = agent.turn.prompt", "typed = turn.prompt"),
    ("A hook says", "[turn.prompt, *recalled]", "[typed, *recalled]"),
    ("origin is still 'job'", "replace(turn, prompt=", "Turn(prompt="),
    ("had ended with no `return`", "    return inner(", "    inner("),
    ("you said 'Recalled'", "    if new:", "    if True:"),
    ("3 lines for 3 notes", "clip_line(f", "(f", '}", 100)', '}")[:100]'),
    ("none is left out", "len(names) > MAX_LISTED", "len(names) >= MAX_LISTED"),
    ("one copy, of the old text", "notes.keep_a_copy(file)", "pass"),
    ("starts with 'Saved'", "'Corrected' if is_correction", "'Corrected' if file.exists()"),
    ("outside the notes' folder", "notes.file(name)", 'notes.folder / f"{name}.md"'),
    ("and the limit 5", '" OR ".join', '" AND ".join'),
    ("and the limit 5", "for name in names if", "for name in sorted(names) if"),
    ("raises SetupError", "except (OSError, SetupError)", "except OSError"),
    ("no section is added", "index := index_of(Notes(agent)):", "[index := '']:"),
]
BUILD_RIGHT = [
    ("loops, and other words", LAST_LINE, WITH_LOOPS),
    (
        "tags, and an early return",
        LABEL,
        'f"<memory name={name!r}>\\n{text}\\n</memory>"',
        "    if new:",
        "    if not new:\n        return inner(turn)\n    else:",
    ),
]
WARM_UP_WRONG = [
    ("Putting matches in the system prompt", REQUEST, "return system + str(recalled), prompt"),
    ("coffee scores 1", SCORE, "len(found)"),
    ("The best comes first", "-scores[name]", "scores[name]"),
    ("Add up the words", SCORE, "min(1 / holders[w] for w in found)"),
    ("counts once", SCORE, "sum(query.lower().count(w) / holders[w] for w in found)"),
    (
        "? is no part of a word",
        're.findall(r"[^\\W_]+", normalize("NFC", text).casefold())',
        "text.casefold().split()",
    ),
    ("no shared word is left out", " if found}", "}"),
    ("cut to the limit", "[:limit]", ""),
    (
        "a list of names",
        "sorted(scores, key",
        "sorted(scores.items(), key",
        "scores[name])",
        "name[1])",
    ),
    ("and no others", "prompt, LIMIT)", "prompt, 99)"),
    ("two texts", REQUEST, "return system, [prompt, *recalled]"),
]
WARM_UP_RIGHT = [
    (
        "the notes first, with no label",
        REQUEST,
        'return [system, " ".join([*recalled, prompt])]',
        "[from memory] ",
        "",
    ),
    ("a fixed line in the system prompt", "return system,", 'return system + " You have notes.",'),
    ("ties the other way", "sorted(scores,", "sorted(reversed(scores),"),
]
NOT_CODE = {}
