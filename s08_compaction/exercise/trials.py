"""The checks of `oneloop build s08`."""

from copy import deepcopy
from typing import Any
from unittest.mock import patch

from common.agent import Agent
from common.services import window
from common.text import count, text_in, text_of
from common.types import Block, Halt, Message, Overflow
from course.exercises.checking import about, require
from course.exercises.trial import Trial, ended
from oneloop.offline.script import Failure, Seen, call
from s08_compaction import idea
from s08_compaction.idea import ASK, MAX_SUMMARY, SYSTEM, TRIES

REQUEST, SUMMARY, UNSEEN = "Rename it, but NOT in the tests.", "We read a file.", "the new result"
REPLY = [{"type": "text", "text": "Done."}]
TOO_LONG = Failure(400, "invalid_request_error", "prompt is too long")
WINDOW = 10_000  # tokens


def prompt(text: str) -> Message:
    return {"role": "user", "content": [{"type": "text", "text": text}]}


def history() -> list[Message]:
    messages = [prompt(REQUEST)]
    for id, text in ("1", "the old result"), ("2", UNSEEN):
        use = call("read_file", path="app.py") | {"id": id}
        result = {"type": "tool_result", "tool_use_id": id, "content": text}
        messages.append({"role": "assistant", "content": [{"type": "thinking"}, use]})
        messages.append({"role": "user", "content": [result]})
    return [*messages, prompt("a reminder")]


class Scene:
    """The real agent with a history. Fakes of `summarise` and `hooks_agree` record their calls."""

    def __init__(self, trial: Trial, fails: Halt | None = None, agree: bool = True) -> None:
        self.agent = trial.start("--context-window", str(WINDOW))
        self.fails, self.agree = fails, agree
        self.agent.messages.extend(history())
        self.agent.state["request"] = REQUEST
        self.summarised: list[tuple[list[Message], str]] = []
        self.told: list[tuple[str, str]] = []
        self.window = 0  # the window's size at the time of the last summary
        fakes = patch.multiple(idea, summarise=self.summarise, hooks_agree=self.hooks_agree)
        trial.running.enter_context(fakes)  # They last until this conversation is closed.

    def summarise(self, agent: Agent, messages: list[Message], focus: str) -> str:
        self.summarised.append((deepcopy(messages), focus))
        self.window = window.size(agent)
        if self.fails:
            raise self.fails
        return SUMMARY

    def hooks_agree(self, agent: Agent, trigger: str, focus: str) -> bool:
        self.told.append((trigger, focus))
        return self.agree

    def compact(self) -> object:
        try:
            return idea.compact(self.agent, "manual", "the prices")
        except Halt as halt:
            return halt

    def make_room(self, share: float, *errors: Halt) -> tuple[object, str]:
        """The result, and the requests in words. The first requests raise these errors."""
        events: list[str] = []
        left = list(errors)

        def inner(messages: list[Message]) -> list[Block]:
            events.append(f"send {count(len(messages), 'message')}")
            if left:
                raise left.pop(0)
            return REPLY

        self.agent.conversation.context_tokens = round(share * WINDOW)
        try:
            got: object = idea.make_room(self.agent, inner, self.agent.messages)
        except Halt as halt:
            got = halt
        return got, ", then ".join(events) or "send nothing"


def gave(got: object) -> str:
    return f"you {'raised' if isinstance(got, Halt) else 'returned'} {got!r}."


@about("split")
def check_the_cut(trial: Trial) -> None:
    """The history is cut just after the model's last reply."""
    for case, length, cut in (
        ("a history that ends in a result", 5, 4),
        ("a history that ends in a result and then a reminder", 6, 4),
        ("a history that ends in a reply", 4, 4),
        ("a history with no reply yet", 1, 0),
    ):
        whole = history()[:length]
        got: Any = idea.split(messages := deepcopy(whole))
        pair = isinstance(got, tuple | list) and [type(half) for half in got] == [list, list]
        require(pair, f"two lists, for {case}.", gave(got))
        require(messages == whole, "`messages` stays as it is.", "you changed `messages`.")
        expected = f"the first {cut} of {count(length, 'message')} are seen, in {case}."
        require(got[0] == whole[:cut], expected, f"you gave {count(len(got[0]), 'message')}.")
        blocks = [block for message in whole[cut:] for block in message["content"]]
        expected = f"a flat list of the {count(len(blocks), 'block')} after the cut, in {case}."
        require(got[1] == blocks, expected, f"you gave {got[1]!r}.")


@about("tokens_used")
def check_the_estimate(trial: Trial) -> None:
    """The estimate is the API's count, plus a token for every three unseen bytes."""
    agent = trial.start()
    agent.conversation.context_tokens = 1_000
    block = {"type": "tool_result", "tool_use_id": "2", "content": "x" * 600}
    result: Message = {"role": "user", "content": [block]}
    for case, unseen, wanted in (
        ("nothing is unseen", [], 1_000),
        ("a result of 600 bytes and a prompt of 300 follow", [result, prompt("x" * 300)], 1_300),
        ("a prompt of 300 letters, of 3 bytes each, follows", [prompt("ệ" * 300)], 1_300),
    ):
        agent.messages[:] = history()[:4] + unseen
        got = idea.tokens_used(agent)
        close = isinstance(got, int | float) and abs(got - wanted) <= 2
        require(close, f"{wanted} tokens, if the API counted 1000 and {case}.", gave(got))


@about("summarise")
def check_the_side_call(trial: Trial) -> None:
    """One side call asks for the summary, and a summary that is too long is cut."""
    for size, limit in (WINDOW, 3_000), (100_000, MAX_SUMMARY):
        agent = trial.start("--context-window", str(size))
        trial.api.requests.clear()
        trial.api.always(SUMMARY + " And so on." * 2_000)
        got = idea.summarise(agent, history()[:4], "the prices")
        calls = len(trial.api.requests)
        require(calls == 1, "one side call.", f"you made {count(calls, 'request')}.")
        system, sent = trial.api.requests[0]["system"], Seen(trial.api.requests[0]).text
        require(system == SYSTEM, "the system prompt is SYSTEM.", f"you sent {system!r:.80}.")
        ask = ASK.format(words=limit // 8, focus="the prices")
        expected = f"ASK, with the focus, and {limit // 8} words for a window of {size} tokens."
        require(ask in sent, expected, f"you sent {sent!r}.")
        require(REQUEST in sent, "the prompt holds the transcript.", f"you sent {sent!r}.")
        answered = isinstance(got, str) and got.startswith(SUMMARY)
        require(answered, "the model's answer.", f"you returned {got!r:.80}.")
        expected = f"a summary cut to {limit} characters, for a window of {size} tokens."
        require(limit // 2 < len(got) <= limit, expected, f"your summary has {len(got)}.")


@about("summarise")
def check_a_side_call_that_overflows(trial: Trial) -> None:
    """If the side call is too long, the next try sends less. The tries come to an end."""
    agent = trial.start("--context-window", str(WINDOW))

    def summarise() -> object:
        try:
            return idea.summarise(agent, [prompt("word " * WINDOW)], "")
        except Overflow as overflow:
            return overflow

    trial.api.script(*[TOO_LONG] * TRIES)
    trial.api.always(SUMMARY)
    got = summarise()
    sizes = [len(Seen(request).text) for request in trial.api.requests]
    require(
        len(sizes) == TRIES and isinstance(got, Overflow),
        f"{TRIES} tries and then an Overflow, if every try is too long.",
        f"after {count(len(sizes), 'request')}, {gave(got)}",
        mistake="Retrying until it fits" if len(sizes) > TRIES else "",
    )
    rooms = [window.characters(agent, 0.5**tries) for tries in range(1, TRIES + 1)]
    near = all(abs(size - room) < 1_000 for size, room in zip(sizes, rooms, strict=True))
    require(near, f"prompts of about {rooms} characters.", f"the prompts had {sizes}.")
    trial.api.window = 2_000
    got = summarise()
    expected = "if the server names a window of 2000 tokens, that size is remembered."
    require(window.size(agent) == 2_000, expected, f"the size is {window.size(agent)}.")
    require(got == SUMMARY, "the summary from the try that fits.", gave(got))


@about("compact")
def check_the_swap(trial: Trial) -> None:
    """One user message takes the history's place, in the list that the loop holds."""
    scene = Scene(trial)
    held, scene.agent.name = scene.agent.messages, "helper"
    scene.agent.conversation.context_tokens, start = 9_000, len(trial.shown)
    got = scene.compact()
    left, expected = (
        f"the list has {count(len(held), 'message')}.",
        "the loop's list has one message.",
    )
    shaped = all(isinstance(message, dict) for message in held)
    require(shaped, "replace is given a list of messages.", f"the history is now {held!r:.80}.")
    why = "Use agent.conversation.replace(...)."
    require(held != history(), expected, left, why, "Making a new list" if got else "")
    require(
        len(held) == 1,
        expected,
        left,
        "The thinking in a reply is signed with all that came before it.",
        "Keeping the last few messages" if "thinking" in str(held) else "",
    )
    shaped = held[0]["role"] == "user" and isinstance(held[0]["content"], list)
    texts = shaped and all(isinstance(b, dict) and b["type"] == "text" for b in held[0]["content"])
    require(
        texts, "a user message, with a flat list of text blocks.", f"the message is {held[0]!r}."
    )
    happened = "the old count stands, so the next step would compact again."
    require(
        not scene.agent.conversation.context_tokens,
        "the count of tokens starts afresh.",
        happened,
        why,
    )
    require(got and not isinstance(got, Halt), "True, since the history was replaced.", gave(got))
    note = trial.shown[start:]
    expected = "a note with indent(agent.name), here [helper], and the number replaced, here 6."
    require("helper" in note and "6" in note, expected, f"the user saw {note.strip()!r}.")


@about("compact")
def check_what_is_kept(trial: Trial) -> None:
    """Only what was seen is summarised. The facts and the unseen blocks are copied exactly."""
    (scene := Scene(trial)).compact()
    calls = len(scene.summarised)
    require(calls == 1, "one call of summarise.", f"there were {calls}.")
    seen, focus = scene.summarised[0]
    require(
        seen == history()[:4],
        "the summary is of the 4 messages that were seen.",
        f"the summary is of {len(seen)} messages.",
        mistake="Summarising unseen results" if UNSEEN in str(seen) else "",
    )
    require(focus == "the prices", "summarise gets the focus.", f"the focus was {focus!r}.")
    expected = "hooks_agree is called once, with the trigger and then the focus."
    require(scene.told == [("manual", "the prices")], expected, f"the calls were {scene.told}.")
    rest = whole = text_of(scene.agent.messages[0]["content"])
    happened = f"the new message is {whole!r}."
    for what, text in {
        'the section "Summary of the conversation so far"': "[Summary of",
        "the summary": SUMMARY,
        "the user's request, from exact_facts": REQUEST,
        "the unseen result, from unseen_as_text": UNSEEN,
    }.items():
        require(text in whole, f"the new message holds {what}.", happened)
        require(text in rest, "the summary, then the facts, then the unseen blocks.", happened)
        rest = rest.partition(text)[2]


@about("compact")
def check_when_to_do_less(trial: Trial) -> None:
    """One message, or a hook that objects, means no change. No reply yet means no side call."""
    for case, length, agree in ("there is one message", 1, True), ("a hook objects", 6, False):
        scene = Scene(trial, agree=agree)
        del scene.agent.messages[length:]
        got = scene.compact()
        same = scene.agent.messages == history()[:length] and not scene.summarised
        require(same, f"no summary and no change, if {case}.", "you went on to compact.")
        require(not got, f"False, if {case}.", gave(got))
    scene = Scene(trial)
    del scene.agent.messages[1:-1]
    got = scene.compact()
    require(
        not scene.summarised, "no call for a summary, if nothing was seen.", "you called summarise."
    )
    done = got and len(scene.agent.messages) == 1
    require(done, "two prompts with no reply still become one message.", gave(got))


@about("compact")
def check_a_failed_summary(trial: Trial) -> None:
    """If the summary fails, the old history stands. Only Ctrl-C or a limit ends the turn."""
    failures = Halt("failed", "No signal."), Overflow("Too long.")
    for halt in *failures, Halt("cancelled"), Halt("limit"):
        got = (scene := Scene(trial, fails=halt)).compact()
        case, now = f"the summary raises Halt({halt.reason!r})", scene.agent.messages
        require(
            now == history(),
            f"all 6 messages stay as they were, if {case}.",
            f"the history changed, and has {count(len(now), 'message')}.",
            mistake="" if got is True else "Clearing the history before the summary arrives",
        )
        if halt not in failures:
            require(got is halt, f"the Halt reaches the caller, if {case}.", gave(got))
        else:
            require(not got, f"False, if {case}.", gave(got))
            expected = f"a warning that holds the Halt's text, {str(halt)!r}"
            require(str(halt) in trial.shown, expected, "the user saw no such warning.")


@about("make_room")
def check_making_room(trial: Trial) -> None:
    """The history is compacted if the window is nearly full, and once after an Overflow."""
    full, other = Overflow("Too long.", 9000), Halt("failed", "No signal.")
    send_all, retry = "send 6 messages", "send 6 messages, then send 1 message"
    for case, share, agree, errors, wanted, end in (
        ("79% of the window is used", 0.79, True, [], send_all, REPLY),
        ("81% of the window is used", 0.81, True, [], "send 1 message", REPLY),
        ("the unseen blocks take the total over 80%", 0.7999, True, [], "send 1 message", REPLY),
        ("81% is used, and a hook forbids compacting", 0.81, False, [], send_all, REPLY),
        ("the request fails, but is not too long", 0.5, True, [other], send_all, other),
        ("the first request overflows", 0.5, True, [full], retry, REPLY),
        ("every request overflows", 0.5, True, [full] * 3, retry, full),
        ("a hook forbids compacting after an overflow", 0.5, False, [full], send_all, full),
    ):
        got, story = (scene := Scene(trial, agree=agree)).make_room(share, *errors)
        mistake = "Retrying until it fits" if story.count("send") > 2 else ""
        require(story == wanted, f"if {case}, you {wanted}.", f"you {story}.", mistake=mistake)
        expected = f"the {type(end).__name__} gets out" if end is not REPLY else "the reply returns"
        same = got == end or type(got) is type(end) is Overflow
        require(same, f"{expected}, if {case}.", gave(got))
        if wanted == retry:
            expected = "you learn the size 9000 from the Overflow, before you compact."
            require(scene.window == 9000, expected, f"compact worked with {scene.window}.")


@about("make_room", "compact")
def check_a_whole_turn(trial: Trial) -> None:
    """In the agent, a turn survives an overflow, and the API accepts the new history."""
    trial.write("page.txt", UNSEEN)
    agent = trial.start()
    trial.api.always(SUMMARY, when=ASK[:30])
    outcome = trial.turn(REQUEST, call("read_file", path="page.txt"), TOO_LONG, "Done.")
    require(outcome.status == "finished", "the turn goes on to its answer.", ended(outcome))
    sent = " ".join(map(text_in, agent.messages[0]["content"]))
    for text in SUMMARY, REQUEST, UNSEEN:
        why = "exact_facts copies the request that note_request saved." if text == REQUEST else ""
        require(text in sent, f"the model is sent {text!r}", f"the model got {sent!r}.", why)
