"""What to do with a response, for each reason that the model can have stopped."""

import secrets
from collections.abc import Callable
from typing import Any

from common.text import text_of
from common.types import Block, Halt, Message, Overflow

CUT_OFF = ("max_tokens", "server_timeout")
PAUSED = ("pause_turn", "compaction")
BAD_CALL = "bad_call"  # This reason is our own: the server refused a call that the model wrote.
GO_ON = "Your reply was cut off. Go on from exactly where it stopped."
CALL_CUT_OFF = "your reply was cut off, so this call was not run. Send it again in smaller pieces."
CALL_NOT_ASKED = "your reply did not stop for tool use, so this call was not run. Send it again."
OVERFLOW = "The conversation no longer fits the model's window. Start a new one."


def settle(
    response: dict[str, Any], messages: list[Message], warn: Callable[[str], None]
) -> list[Block] | None:
    """Return the reply if it is whole. Otherwise mend `messages` for another try, or halt."""
    reason = response["stop_reason"]
    # The API rejects blank text blocks, even the ones that it wrote.
    reply = [b for b in response["content"] if b["type"] != "text" or b["text"].strip()]
    reply = with_own_ids(reply, messages)
    calls = [block for block in reply if block["type"] == "tool_use"]

    if reason == "refusal":
        details = response.get("stop_details") or {}
        why = details.get("explanation") or details.get("category") or "no reason given"
        raise Halt("refused", f"The model refused ({why}). Reword it, in a new conversation.")
    if reason == "model_context_window_exceeded":
        raise Overflow(OVERFLOW)
    if reason == "schema_enforcement_failed":
        warn("The reply did not fit its schema and was discarded.")
        return None
    if reason == BAD_CALL:
        why = (response.get("stop_details") or {}).get("explanation") or "it was malformed"
        warn(f"The server refused the model's call: {why}.")
        told = f"Your last tool call was not run: {why}. Follow the tool's schema, and try again."
        messages.append({"role": "user", "content": [{"type": "text", "text": told}]})
        return None

    if reason in CUT_OFF or reason in PAUSED or (calls and reason != "tool_use"):
        if reason in CUT_OFF and reply and reply[-1]["type"] == "thinking":
            reply.pop()  # It may lack its signature.
        if reply:
            messages.append({"role": "assistant", "content": reply})
        if calls:  # Arguments that were cut off can look valid, so none of the calls may run.
            warn(f"The reply stopped with {reason!r}, so its tool calls were not run.")
            messages.append(not_run(calls, CALL_CUT_OFF if reason in CUT_OFF else CALL_NOT_ASKED))
        elif reason in CUT_OFF:
            warn("The reply was cut off.")
            messages.append({"role": "user", "content": [{"type": "text", "text": GO_ON}]})
        return None

    if all(block["type"] in ("thinking", "redacted_thinking", "reasoning") for block in reply):
        raise Halt("empty", "The model sent an empty reply. Ask again, or reword the request.")
    if not calls and reason not in ("end_turn", "stop_sequence"):
        warn(f"The reply stopped with {reason!r} but called no tool, so it is taken as the answer.")
    return reply


def with_own_ids(reply: list[Block], messages: list[Message]) -> list[Block]:
    """An id may be used once. A call that came twice runs once, and any other gets a new id."""
    replies = (message["content"] for message in messages if message["role"] == "assistant")
    taken = {block["id"] for blocks in replies for block in blocks if block["type"] == "tool_use"}
    kept = []
    for at, block in enumerate(reply):
        if block["type"] == "tool_use":
            if block in reply[:at]:
                continue
            if block["id"] in taken:
                block = block | {"id": f"call_{secrets.token_hex(8)}"}
            taken.add(block["id"])
        kept.append(block)
    return kept


def not_run(calls: list[Block], why: str) -> Message:
    """An error result for each call, so that the history stays valid."""
    error = {"content": f"ERROR: InterruptedError: {why}", "is_error": True}
    results = [{"type": "tool_result", "tool_use_id": call["id"], **error} for call in calls]
    return {"role": "user", "content": results}


def last_answer(messages: list[Message]) -> str:
    """The text of the last reply, joined up again if it came in pieces."""
    answer = ""
    for message in reversed(messages):
        if message["role"] == "assistant":
            answer = text_of(message["content"]) + answer
        elif text_of(message["content"]) != GO_ON:
            break
    return answer
