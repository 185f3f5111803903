NEW = '[{"role": "user", "content": content}]'
WALK = """    end = len(messages)
    while end and messages[end - 1]["role"] != "assistant":
        end -= 1
"""
ASK = "    try:\n        return inner(messages)\n"
GIVE_UP = "        if not compact(agent):\n            raise\n"
AGAIN = "        return inner(messages)  # Retry only once"
LEARN = "        window.learn(agent, overflow.window)\n"
NOTE = "    note_request(agent)\n"
LET_OUT = 'if halt.reason in ("cancelled", "limit"):'

BUILD_WRONG = [
    ("and then a reminder", WALK, "    end = len(messages) - 1\n"),
    (
        "a flat list",
        '[block for message in messages[end:] for block in message["content"]]',
        "messages[end:]",
    ),
    ("flat list of text blocks", "unseen_as_text(agent, seen, unseen)", "unseen"),
    ("from exact_facts", "exact_facts(agent, unseen) + ", ""),
    ("had ended with no `return`", "    return True\n", ""),
    ("if there is one message", "len(agent.messages) < 2 or ", ""),
    ("if nothing was seen", ' if seen else "No reply yet."', ""),
    ("Halt('limit')", LET_OUT, 'if halt.reason == "cancelled":'),
    ("False, if the summary raises", LET_OUT, "if True:"),
    ("the user saw no such warning", " {halt}", ""),
    ("81% of the window", "> FULL", "> 1"),
    ("take the total over", "if tokens_used(agent)", "if agent.conversation.context_tokens"),
    ("that note_request saved", NOTE, ""),
    ("of 3 bytes each", "added.encode()", "added"),
    ("a result of 600 bytes", "text_in(block) for", 'block.get("text", "") for'),
    ("with the focus", "focus=focus", 'focus=""'),
    ("a summary cut to 3000", '{ask}"), length)', '{ask}"), MAX_SUMMARY)'),
    ("prompts of about", "0.5**tries", "0.5"),
    ("that size is remembered", "    " + LEARN, "            pass\n"),
    ("learn the size 9000", LEARN + GIVE_UP, GIVE_UP),
    ("before you compact", LEARN + GIVE_UP, GIVE_UP + LEARN),
    ("a hook forbids compacting", GIVE_UP, "        compact(agent)\n"),
    ("you send 6 messages.", NOTE, NOTE + "    messages = list(messages)\n"),
    ("a list of messages", NEW, "dict(a=content)"),
]
BUILD_RIGHT = [
    (
        "walks forwards, and has other words",
        WALK,
        '    end = max([0] + [n for n, m in enumerate(messages, 1) if m["role"] != "user"])\n',
        "No reply yet.",
        "Nothing so far.",
        "The summary failed, so the history stays as it is. {halt}",
        "{halt} (no summary)",
        "Compacted {replaced} into one.",
        "{replaced} made way for a summary",
        "> FULL",
        ">= FULL",
        "len(added.encode()) // window.BYTES_PER_TOKEN",
        "round(len(added.encode()) / window.BYTES_PER_TOKEN)",
        "{text}\\n\\n{ask}",
        "<transcript>{text}</transcript> {ask}",
    ),
    (
        "a loop of two tries, which learns from both",
        ASK,
        "    for last in False, True:\n      try:\n        return inner(agent.messages)\n",
        "except Overflow as overflow:  # Our",
        "  except Overflow as overflow:  # Our",
        GIVE_UP + AGAIN,
        "        if last or not compact(agent):\n            raise overflow #",
    ),
]

BLOCKS = '[{"type": "text", "text": t} for t in texts]'
ASSIGN = f'messages[:] = [{{"role": "user", "content": {BLOCKS}}}]'
TEXTS = "    texts = ["
WARM_UP_WRONG = [
    ("Keeping the last few messages", ASSIGN, ASSIGN + " + messages[-3:]"),
    ("Summarising unseen results", "summarise(seen)", "summarise(messages)"),
    ("Clearing the history before the summary arrives", TEXTS, "    messages.clear()\n" + TEXTS),
    ("Making a new list", "messages[:] =", "messages ="),
    ("a list of blocks, or a string", BLOCKS, "texts"),
    ("a list of blocks, or a string", BLOCKS, '{"type": "text", "text": " ".join(texts)}'),
    ("every block is", BLOCKS, '[{"type": "text", "content": t} for t in texts]'),
    ("whose call is gone", BLOCKS, BLOCKS + ' + unseen[0]["content"]'),
    ("word for word", "{request}", "{messages[0]['content'][0]['text']}"),
    ("the unseen 'a reminder'", "in unseen:", "in unseen[:1]:"),
    ("and that reply too", "messages[: replies[-1] + 1]", "messages[: replies[-1]]"),
    ("has not replied yet", "        return\n", "        replies = [0]\n"),
    ("you caught it", TEXTS, "    try: summarise(seen)\n    except Exception: return\n" + TEXTS),
]
WARM_UP_RIGHT = [
    ("the content as a string", BLOCKS, '"\\n".join(texts)'),
    ("one block, in another order", BLOCKS, '[{"type": "text", "text": " ".join(texts[::-1])}]'),
    (
        "clears and appends",
        ASSIGN,
        f'messages.clear(); messages.append({{"role": "user", "content": {BLOCKS}}})',
    ),
]
NOT_CODE = {}
