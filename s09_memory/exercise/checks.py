"""The checks for exercise s09."""

from typing import Any

from course.exercises.checking import about, require

NOTES = {
    "till": "Close the till at night.",
    "door": "Lock the door at night.",
    "lights": "Dim the lights at night.",
    "coffee": "Coffee comes from Hanoi.",
}
SYSTEM = "You are an agent."


def expect(
    work: Any,
    query: str,
    wanted: list[str],
    why: str,
    notes: dict[str, str] = NOTES,
    limit: int = 4,
) -> None:
    """No two of the `wanted` notes have the same score, so only one order is right."""
    got = work.search(dict(notes), query, limit)
    require(
        isinstance(got, list | tuple) and all(isinstance(name, str) for name in got),
        "a list of names, which is empty if nothing matches.",
        f"you returned {got!r}.",
    )
    require(
        list(got) == wanted,
        f"{query!r}, with a limit of {limit}, finds {', then '.join(wanted) or 'nothing'}.",
        f"you found {', then '.join(got) or 'nothing'}.",
        "\n".join([why, "The notes are:", *(f"  {name}: {text}" for name, text in notes.items())]),
    )


def request(work: Any, prompt: str) -> tuple[str, str]:
    got = work.build_request(dict(NOTES), SYSTEM, prompt)
    require(
        isinstance(got, list | tuple) and len(got) == 2 and all(isinstance(t, str) for t in got),
        "two texts: the system prompt, and the user's text.",
        f"you returned {got!r}.",
    )
    return got[0], got[1]


@about("search")
def check_matching(work: Any) -> None:
    """Only notes that share a word are found, whatever the case and punctuation."""
    expect(work, "cat", [], "A note with no shared word is left out.")
    expect(work, "More COFFEE?", ["coffee"], "Case does not count, and ? is no part of a word.")
    expect(work, "hanoi", ["coffee"], "Split a note into words in the same way as the query.")
    expect(work, "off", [], "Only whole words count.")
    expect(work, "12", ["rent"], "Digits make words too.", {"rent": "Pay it on day 12."})
    expect(work, "?", [], "This query has no words.")


@about("search")
def check_rare_words(work: Any) -> None:
    """One rare word outweighs two common ones, and each different word counts once."""
    why = "coffee scores 1, and each of the others 1/3 + 1/3. The best comes first."
    notes = {"cups": "Wash cups.", "pots": "Wash pots."}
    got = work.search(dict(NOTES), "the night coffee", 4)
    expected = "'the night coffee' finds the note coffee first."
    require(list(got)[:1] == ["coffee"], expected, f"you found {', then '.join(got)}.", why)
    why = "Add up the words: pots scores 1/2 + 1, and cups 1/2."
    expect(work, "wash pots", ["pots", "cups"], why, notes)
    notes = {"tea": "Tea, tea and more tea.", "milk": "Milk and sugar."}
    why = "A word counts once, however often it comes: milk scores 1 + 1, and tea 1."
    expect(work, "tea tea tea milk sugar", ["milk", "tea"], why, notes)
    notes = {"cups": "Wash cups.", "pots": "Wash pots.", "tea": "Tea, tea, tea."}
    got = work.search(notes, "wash tea", 3)
    why = "Count the notes that hold a word, and not how often it comes."
    expected = "'Tea, tea, tea.' comes first for 'wash tea', since two notes hold 'wash'."
    require(list(got)[:1] == ["tea"], expected, f"you found {', then '.join(got)}.", why)


@about("search")
def check_the_limit(work: Any) -> None:
    """A prompt that matches everything brings back only the best few."""
    why = "Sort by score first, and then cut to the limit."
    expect(work, "the door at night", ["door"], why, limit=1)
    expect(work, "dim the lights, door", ["lights", "door"], why, limit=2)


@about("build_request")
def check_the_place(work: Any) -> None:
    """The system prompt is the same, byte for byte, whatever is recalled."""
    first, _ = request(work, "Hello.")
    require(SYSTEM in first, f"the system prompt holds {SYSTEM!r}.", f"it is {first!r}.")
    for prompt, best in (
        ("Hello.", []),
        ("More coffee?", ["coffee"]),
        ("Dim the lights, and which door?", ["lights", "door", "till"][: work.LIMIT]),
    ):
        system, text = request(work, prompt)
        require(
            system == first,
            f"the system prompt is always {first!r}.",
            f"for {prompt!r} it is {system!r}.",
            "A changed system prompt loses the cache, and breaks every thinking signature.",
            "Putting matches in the system prompt",
        )
        require(prompt in text, f"the user's text holds {prompt!r}.", f"it is {text!r}.")
        sent = [name for name, note in NOTES.items() if note in text]
        require(
            set(sent) == set(best),
            f"{prompt!r} comes with the text of {' and '.join(best) or 'no note'}.",
            f"the user's text is {text!r}.",
            "Send the best LIMIT notes that match, and no others.",
        )
