"""What helps a small model, part 1: the prompt that it reads, and the form of its reply.

A hosted model takes a list of tools and returns blocks. Underneath, any model only continues a
text, and here we write that text ourselves. No aid judges what the user's words mean, and the model
chooses every action. These aids need no workspace, so a script that calls `oneloop api` gets them
too. `--aids` switches each one on by its name. Part 2 is notes.py.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from common.local.examples import ROLE, examples_for
from common.local.grammar import reply_grammar
from common.local.prompt import (
    as_turns,
    calls_of,
    reminder,
    request_last,
    this_turn,
    with_tools,
)
from common.local.replies import (
    ACTION,
    CHANGE,
    CHAT,
    CLOSE,
    NEXT,
    OPEN,
    QUESTION,
    SO_FAR,
    read_blocks,
    split_thought,
    words_in,
)
from common.local.shapes import Shapes, shapes_in, without
from common.local.sorting import SORTING
from common.local.template import Entry
from common.local.workspace import IN_PART, in_view
from common.text import text_in, text_of
from common.types import Block, Message

Body = dict[str, Any]  # a request to the Messages API
Complete = Callable[..., str]  # given a prompt and llama.cpp's options, the model's text
STOPS = [CLOSE, "<tool_response>"]  # After a call, the model must wait for the result.
MAX_RETRIES = 2
EDITORS = re.compile(r"(?m)\bsed -i|(^|&& )((nano|vim?|emacs) |(echo|printf) [^&|]*[^>2]> )")
LONG = 30  # lines; the model seldom copies a longer file to its end


def get_reply(body: Body, aids: set[str], complete: Complete) -> list[Block]:
    if not (tools := body.get("tools")):
        turns = [Entry("system", body["system"]), *as_turns(body["messages"], [], plain=False)]
        return [{"type": "text", "text": complete(turns)}]

    turns, shapes = write_prompt(body, aids), shapes_in(tools)
    request, so_far = this_turn(body["messages"])
    allowed, starts = tools, []

    # `reason`: the model says what is wanted, or done so far, and what comes next. Then it acts. If
    # it says that the user only wants to know something, we hold it to that, and it writes no file.
    if "reason" in aids and "grammar" in aids:
        starts = [SO_FAR if so_far else NEXT]
        if request and not so_far and any(shapes):
            starts = [CHANGE if wants_a_change(request, complete) else QUESTION, CHAT]
        if (text_of(so_far) or starts[0]).startswith((QUESTION, CHAT)):
            allowed = without(allowed, shapes.write, shapes.edit)

    # `retry` may ask again without a tool, but only if the model has another way to edit a file.
    may_rewrite = shapes.write and {"grammar", "retry"} <= aids
    no_edits = shapes.edit if may_rewrite and starts and not needs_edits(body["messages"]) else None
    options: dict[str, Any] = {"preserved_tokens": [OPEN, CLOSE], "has_tools": True}
    options["stop"] = [*STOPS, ACTION + no_edits.name] if no_edits else STOPS

    for attempt in range(1 + MAX_RETRIES):
        # `grammar`: llama.cpp skips each token that would make the reply ill-formed.
        if "grammar" in aids:
            options["grammar"] = reply_grammar(allowed, starts, "plain-text" in aids)
        text = complete(turns, **options)
        blocks, (reason, action) = read_blocks(text, shapes), split_thought(text)
        calls = calls_of(blocks)

        # `retry`: a reply that is unlikely to help is dropped before it enters the history, where
        # the model would copy it. Words that the user has seen cannot be taken back.
        if "retry" not in aids or words_in(text):
            break
        if (no_edits and not action) or (may_rewrite and edits_by_command(calls, shapes)):
            allowed = without(allowed, no_edits, shapes.shell, shapes.read)
            starts, options["start"] = [], reason and f"{reason}\n"  # It keeps its reason.
        elif "grammar" in aids and (meant := typed_as_command(calls, allowed, shapes)):
            allowed, starts, options["start"] = meant, [], reason and f"{reason}\n"
        elif calls and (
            is_repeat(calls[0], calls_of(so_far), shapes) or is_copy(calls[0], turns[-3:], shapes)
        ):
            options |= {"temperature": 0.9, "seed": attempt, "stop": STOPS}
        else:
            break
    return blocks


def write_prompt(body: Body, aids: set[str]) -> list[Entry]:
    system, tools, messages = body["system"], body["tools"], body["messages"]
    # `examples`: the model copies an example better than it follows a rule. The agent's own system
    # prompt differs between projects, so it comes after them, and they need be read only once.
    if "examples" in aids and (examples := examples_for(tools, "reason" in aids, system)):
        system, messages = ROLE, examples + messages
    # `short-tools`: a tool gets one line, because the model reads slowly and gets lost in a schema.
    system = with_tools(system, tools, aids)
    # `reason`: the model attends most to what it read last, so that is always the request.
    if "reason" in aids:
        remind = partial(reminder, system=body["system"], tools=tools)
        messages = list(request_last(messages, remind))
    # `plain-text`: commands and files stand in code blocks. Inside JSON, it writes worse code.
    return [Entry("system", system), *as_turns(messages, tools, "plain-text" in aids)]


def wants_a_change(request: str, complete: Complete) -> bool:
    """We ask the model, in a prompt of its own. With files in view, it is too keen to edit them."""
    turns = [Entry("system", SORTING), Entry("user", f"Message: {request}")]
    grammar = 'root ::= "Kind: " ("question" | "change")'
    return complete(turns, grammar=grammar, temperature=0, is_shown=False) == "Kind: change"


def needs_edits(messages: list[Message]) -> bool:
    """Whether the model has met a file that it cannot simply write again, or two refusals."""
    blocks = [block for m in messages if m["role"] == "user" for block in m["content"]]
    texts = list(map(text_in, blocks))
    is_long = any(IN_PART in text or text.count("\n") > LONG for text in texts)
    return is_long or sum(bool(block.get("is_error")) for block in blocks) > 1


def is_repeat(call: Block, earlier: list[Block], shapes: Shapes) -> bool:
    """A command or a read may come back once after another call, as a test does after a fix."""
    same = [(old["name"], old["input"]) == (call["name"], call["input"]) for old in earlier]
    writes = not without([call], shapes.write, shapes.edit)
    return same[-1:] == [True] or sum(same) > (0 if writes else 1)


def is_copy(call: Block, turns: list[Entry], shapes: Shapes) -> bool:
    """The model may write a file just as it has seen it."""
    path, text = (shapes.write and shapes.write.values_in(call)) or ("", "")
    return bool(path) and any(in_view(path, text.removesuffix("\n")) in turn.text for turn in turns)


def edits_by_command(calls: list[Block], shapes: Shapes) -> bool:
    """The model gets sed wrong, erases a file with `echo >`, or opens an editor that waits."""
    commands = shapes.shell.values_in(calls[0]) if calls and shapes.shell else []
    return any(map(EDITORS.search, commands))


def typed_as_command(calls: list[Block], tools: list[Body], shapes: Shapes) -> list[Body]:
    """The model may choose a tool, and then type its name into the shell."""
    commands = shapes.shell.values_in(calls[0]) if calls and shapes.shell else []
    first_words = [re.split(r"[ (]", command)[0] for command in commands]
    # A name with no underscore, such as `grep`, may well be a real program's.
    return [tool for tool in tools if tool["name"] in first_words and "_" in tool["name"]]
