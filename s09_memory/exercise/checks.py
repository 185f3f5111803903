"""The checks for exercise s09."""

from typing import Any

NOTES = {
    "till": "Close the till at night.",
    "door": "Lock the door at night.",
    "lights": "Dim the lights at night.",
    "coffee": "Coffee comes from Hanoi.",
}


def check_matching(work: Any) -> None:
    """Only notes that share a word are found, whatever the case and punctuation."""
    got = work.search(NOTES, "More COFFEE?", 3)
    assert got == ["coffee"], f"Expected ['coffee'], and got {got}."
    got = work.search(NOTES, "cat", 3)
    assert got == [], f"No note holds the word 'cat', but you found {got}."


def check_rare_words(work: Any) -> None:
    """One rare word outweighs two common ones."""
    got = work.search(NOTES, "the night the coffee", 4)
    assert got[:1] == ["coffee"], f"'coffee' scores 1, and the others 1/3 + 1/3. You ranked {got}."


def check_the_limit(work: Any) -> None:
    """A prompt that matches everything brings back only the best few."""
    got = work.search(NOTES, "the door at night", 2)
    assert len(got) == 2 and got[0] == "door", f"Expected 'door' and one more, and got {got}."


def check_the_place(work: Any) -> None:
    """The system prompt is the same, byte for byte, whatever is recalled."""
    for prompt, name, other in (
        ("More coffee?", "coffee", "door"),
        ("Which door?", "door", "till"),
    ):
        system, text = work.build_request(NOTES, "You are an agent.", prompt)
        assert system == "You are an agent.", "A changed system prompt breaks every signature."
        assert prompt in text and NOTES[name] in text, f"Send the prompt and its note: {text!r}"
        assert NOTES[other] not in text, "Send only the notes that match."
