"""The checks of `oneloop build s09`."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from common.agent import Agent
from common.runtime.saved.files import write_text
from common.text import count
from common.types import Outcome, SetupError, Turn
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import Seen, call
from s09_memory import idea
from s09_memory.details.notes import Notes

COFFEE = 'We order "Blue" coffee from Hanoi.\nAsk for Mai.'
QUESTION = "Who supplies our coffee?"
NO_LABEL = "Leaving out the label"


def folder_of(trial: Trial, texts: dict[str, str]) -> Notes:
    """A new folder of notes, the newest first. No agent starts, so list_notes is not called."""
    agent = Agent()
    agent.folders.store = Path(mkdtemp(dir=trial.scratch))
    notes = Notes(agent)
    for age, (name, text) in enumerate(texts.items()):
        write_text(file := notes.folder / f"{name}.md", text)
        os.utime(file, (changed := 1_700_000_000 - 60 * age, changed))
    return notes


def lines_for(notes: Notes) -> list[str]:
    index = idea.index_of(notes)
    require(isinstance(index, str), "index_of returns one text.", f"you returned {index!r}.")
    return index.splitlines()


def start(trial: Trial, **notes: str) -> None:
    """The notes are saved after the start, so the system prompt does not list them."""
    agent = trial.start()
    for name, text in notes.items():
        idea.save_note(Notes(agent), name, text)


def sent_for(trial: Trial, prompt: str) -> str:
    """Type a prompt, and return the text that reaches the model for it."""
    before, system = len(trial.api.requests), trial.agent.system_prompt()
    outcome = trial.turn(prompt, "Done.")
    require(
        trial.agent.system_prompt() == system,
        "a turn leaves the system prompt as it is.",
        f"the prompt {prompt!r} changed the system prompt.",
        "The system prompt cannot change after the first request.",
        "Putting matches in the system prompt",
    )
    requests = len(trial.api.requests) - before
    expected = "you call `inner` once, and return its outcome."
    require(requests == 1, expected, f"the model was asked {count(requests, 'time')}.")
    require(outcome.answer == "Done.", expected, ended(outcome))
    return Seen(trial.api.requests[-1]).text


@about("save_note")
def check_saving(trial: Trial) -> None:
    """A note is a file. The same name corrects the note, and the old text is kept."""
    notes = folder_of(trial, {})
    for text, word in (COFFEE, "Saved"), ("Our coffee comes from Lima.", "Corrected"):
        got, saved = idea.save_note(notes, "supplier", text), notes.read("supplier")
        require(saved == text, f"supplier.md holds only {text!r}", f"the file holds {saved!r}.")
        told = isinstance(got, str) and got.startswith(word) and "supplier" in got
        expected = f"a result that starts with {word!r} and names the note."
        require(told, expected, f"you returned {got!r}.")
    copies = [file.read_text("utf-8").strip() for file in notes.folder.glob("old/*")]
    require(copies == [COFFEE], "one copy, of the old text.", f"the copies are {copies}.")
    with suppress(ValueError):
        idea.save_note(notes, "../outside", "Hello.")
    require(
        not (notes.folder.parent / "outside.md").exists(),
        "the name '../outside' is refused.",
        "you wrote a file outside the notes' folder.",
        "The model chooses the name, and notes.file(name) checks the name.",
    )


@about("search")
def check_searching(trial: Trial) -> None:
    """A search finds the notes that share any word with the query, with the best match first."""
    texts = {"cups": "Coffee cups are blue.", "supplier": COFFEE}
    notes = folder_of(trial, texts | dict.fromkeys(["door", "safe", "till"], "Lock it."))
    for query, limit, names in (
        ("Is coffee from Hanoi?", 5, ["supplier", "cups"]),
        ("Is coffee from Hanoi?", 1, ["supplier"]),
        ('"Cups" AND (NOT saucers', 5, ["cups"]),
        ("Bread?", 5, []),
        ("Who is it?", 5, []),
    ):
        got, wanted = idea.search(notes, query, limit), {name: texts[name] for name in names}
        same = got == wanted and list(got) == names
        require(same, f"{wanted}, for {query!r} and the limit {limit}.", f"you returned {got!r}.")
    got = idea.search(folder_of(trial, {}), QUESTION, 5)
    require(got == {}, "{}, if no note has been saved yet.", f"you returned {got!r}.")


@about("index_of")
def check_the_lines(trial: Trial) -> None:
    """Each note gets one short line, the newest first."""
    notes = {"till": "Close it.\nCount the cash.", "door": "Lock it. " * 40, "rent": "Pay in May."}
    lines = lines_for(folder_of(trial, notes))
    listed = "your list is:\n" + "\n".join(lines)
    require(len(lines) == 3, "3 lines for 3 notes, though one note has two lines.", listed)
    for line, (name, text) in zip(lines, notes.items(), strict=True):
        expected = f"a line with the name {name!r} and the start of its text, {text[:8]!r}."
        why = "Keep the order of notes.latest()."
        require(name in line and text[:8] in line, expected, f"that line is {line!r}.", why)
        require(len(line) <= 100, "at most 100 characters a line.", f"{name}'s has {len(line)}.")
    lines = lines_for(folder_of(trial, {}))
    require(not lines, "an empty text for no notes.", f"you gave {' '.join(lines)!r}.")


@about("index_of")
def check_a_long_list(trial: Trial) -> None:
    """The list stops growing, and says how many notes it leaves out."""
    most = idea.MAX_LISTED
    names = [f"fact-{number:03}" for number in range(most + 17, 0, -1)]
    lines = lines_for(folder_of(trial, dict.fromkeys(names, "True.")))
    listed = [name for name in names if name in "".join(lines)]
    require(
        listed == names[:most],
        f"of {len(names)} notes, the newest {most} are listed, from {names[0]} down.",
        f"you list {len(listed)}, from {next(iter(listed), 'none')} down.",
        "Every request pays for this list.",
        "Listing every note" if listed == names else "",
    )
    expected = "a last line that says that 17 notes are left out, and names `recall`."
    require(
        "17" in lines[-1] and "recall" in lines[-1].lower(),
        expected,
        f"the last line is {lines[-1]!r}.",
    )
    lines = lines_for(folder_of(trial, dict.fromkeys(names[:most], "True.")))
    expected = f"{most} lines for exactly {most} notes, since none is left out."
    require(len(lines) == most, expected, f"there are {len(lines)}. The last is {lines[-1]!r}.")


@about("list_notes")
def check_the_system_prompt(trial: Trial) -> None:
    """A new conversation lists the notes in its system prompt, if there are any."""
    agent = trial.start()
    before = list(agent.instructions)
    idea.list_notes(agent)
    added = agent.instructions[len(before) :]
    require(not added, "with no notes, no section is added.", f"you added {''.join(added)!r}.")
    idea.save_note(Notes(agent), "coffee", COFFEE)
    agent = trial.start()
    said = "\n".join(agent.instructions)
    require(
        idea.index_of(Notes(agent)) in said.partition(idea.INSTRUCTIONS)[2],
        "agent.instructions holds INSTRUCTIONS, and then the lines from index_of.",
        f"the instructions are {said!r}.",
    )


@about("label")
def check_the_label(trial: Trial) -> None:
    """A label tells the model that a text is a note from memory."""
    got = idea.label("supplier", COFFEE)
    require(isinstance(got, str), "label returns a text.", f"you returned {got!r}.")
    first, _, rest = got.strip().partition("\n")
    require(
        "supplier" in first and "memory" in first.lower(),
        "a first line with the note's name, 'supplier', and the word 'memory'.",
        f"the first line is {first!r}.",
        "The note is in the user's message, so the model could take it for the user's words.",
        NO_LABEL if got.strip() == COFFEE else "",
    )
    require(COFFEE in rest, f"the whole text below that line: {COFFEE!r}.", f"you gave {got!r}.")
    again = idea.label("supplier", COFFEE)
    require(again == got, f"the same label again, {got!r}.", f"the second was {again!r}.")


@about("add_matches")
def check_a_match(trial: Trial) -> None:
    """A note that matches follows the prompt, with its label. Other notes stay out."""
    start(trial, supplier=COFFEE, door="Lock the door at night.")
    sent = sent_for(trial, "Hello.")
    require(
        sent.strip() == "Hello.",
        "with no match, only 'Hello.' is sent.",
        f"the model got {sent!r}.",
    )
    expected = "with no match, the user is told nothing."
    require("Recalled" not in trial.shown, expected, "you said 'Recalled'.")
    shown = len(trial.shown)
    sent = sent_for(trial, QUESTION)
    got, labelled = f"the model got {sent!r}.", idea.label("supplier", COFFEE)
    require(COFFEE in sent, f"the note about coffee comes with {QUESTION!r}.", got)
    require(
        labelled in sent, f"the note comes with your label: {labelled!r}.", got, mistake=NO_LABEL
    )
    require(sent.startswith(f"{QUESTION}\n"), "first the prompt, on a line of its own.", got)
    require("Lock the door" not in sent, "the note about the door stays out.", got)
    said = trial.shown[shown:]
    require("supplier" in said, "the user is shown the name 'supplier'.", f"the user saw {said!r}.")


@about("add_matches")
def check_no_copies(trial: Trial) -> None:
    """A note is added only if the history does not hold the note's current text."""
    start(trial, supplier=COFFEE)
    sent_for(trial, QUESTION)
    sent_for(trial, "Thanks.")
    shown = len(trial.shown)
    sent = sent_for(trial, "More coffee?")
    require(
        COFFEE not in sent,
        "a note that came two turns ago is not sent again.",
        f"the model got {sent!r}.",
        "The model can still read the earlier copy. Look for the label in each message's text.",
        "Adding the same note at each turn",
    )
    said = trial.shown[shown:]
    require("supplier" not in said, "only new notes are named.", f"the user saw {said!r}.")

    trial.use(call("remember", name="supplier", text="Our coffee comes from Lima."))
    why = "Look in the history itself for the whole label, with the note's name and text."
    sent = sent_for(trial, QUESTION)
    require("Lima" in sent, "a corrected note is sent again.", f"the model got {sent!r}.", why)
    trial.agent.messages.clear()
    sent = sent_for(trial, QUESTION)
    expected = "a note is sent again once it has left the history, as it may in compaction."
    require("Lima" in sent, expected, f"the model got {sent!r}.", why)


@about("add_matches")
def check_the_turn(trial: Trial) -> None:
    """Only what was typed is searched for, and nothing of the turn is lost."""
    found = {"supplier": COFFEE, "price": "Coffee costs 300 cents."}
    turns: list[Turn] = []

    def search(notes: Notes, query: str, limit: int) -> dict[str, str]:
        why = "Use agent.turn.prompt. A hook's words would recall the same notes for any prompt."
        require(query == QUESTION, f"a search for {QUESTION!r}.", f"the query was {query!r}.", why)
        require(limit == idea.MAX_RECALLED, "the limit MAX_RECALLED.", f"you gave {limit!r}.")
        return dict(found)

    def inner(turn: Turn) -> Outcome:
        turns.append(turn)
        return Outcome("finished")

    agent, hooked = trial.start(), f"{QUESTION}\nA hook says that it is Monday."
    agent.turn = Turn(QUESTION, "job")
    with patch.object(idea, "search", search):
        idea.add_matches(agent, inner, Turn(hooked, "job"))
    require(turns, "you call `inner`.", "`inner` was never called.")
    prompt, origin = turns[0].prompt, turns[0].origin
    for text in hooked, *found.values():
        require(text in prompt, f"the new prompt holds {text!r}.", f"the new prompt is {prompt!r}.")
    why = "The origin says who started the turn. replace(turn, prompt=...) keeps the origin."
    require(origin == "job", "the turn's origin is still 'job'.", f"the origin is {origin!r}.", why)


@about("add_matches")
def check_a_failed_search(trial: Trial) -> None:
    """If the search fails, the user is warned, and the turn runs without notes."""
    trial.start()
    for error in OSError("The disk is full."), SetupError("The index is damaged."):
        with patch.object(idea, "search", side_effect=error):
            outcome = trial.turn(QUESTION, lambda seen: seen.text)  # The model repeats the prompt.
        expected = f"the prompt is sent alone, if the search raises {type(error).__name__}."
        require(outcome.answer.strip() == QUESTION, expected, ended(outcome))
        expected = f"a warning that holds {str(error)!r}"
        require(str(error) in trial.shown, expected, "the user saw no such warning.")
