IDLE = 'goal["idle"] = goal["idle"] + 1 if snapshot(agent) == before else 0'
MET = 'if found.verdict == "met":'
NEXT = 'Turn(f"[goal] Not met yet, so go on. The evidence: {found.reason}", "goal")'
MARGIN = "\n" + " " * 12

BUILD_WRONG = [
    (
        "Asking the same conversation whether it is done",
        "ask_judge(agent, goal, answer)",
        'Verdict("met", agent.run("Is the goal met?", "goal").answer)',
    ),
    ("after 5 of 5 rounds", '"rounds"] >= agent', '"rounds"] > agent'),
    ("the judge cannot write", "make_child(agent, JUDGE)", 'agent.child("judge")'),
    ("Use typed_turn and parse_answer", "parse_answer(text, Verdict)", "text"),
    ("holds the goal's text", "The goal: {goal['text']}", ""),
    ("at most MAX_EVIDENCE", "answer = shorten(answer, MAX_EVIDENCE)", ""),
    ("after an objection", 'found = Verdict("not_met", why)', "pass"),
    ("you asked ask_judge", 'if goal["check"] else', "if False else"),
    ("The job has started", "wait_for_notices(agent, inner(turn), inner)", "inner(turn)"),
    ("did not go through `inner`", "inner(turn), inner)", "inner(turn))"),
    ("must not be verified", 'outcome.status not in ("finished", "out_of_steps")', "False"),
    ("a job's notice", ' or turn.origin not in ("user", "answer")', ""),
    ("its origin is 'goal'", '{found.reason}", "goal")', '{found.reason}")'),
    ("holds 'Done 3.'", '{found.reason}", answer)', '{found.reason}")'),
    ("ends as 'failed'", 'found.verdict == "impossible"', "False"),
    ("saved from before", "    try:\n", '    goal["rounds"] = 0\n    try:\n'),
    ("but went on", "why := reason_to_stop(agent, goal)", 'why := ""'),
    ("came out of `pursue`", "except Halt as", "except OSError as"),
    ("stays set", '        kept = "', '        drop_goal(agent)\n        kept = "'),
]
BUILD_RIGHT = [
    (
        "other words, and the cap first",
        *(NEXT, 'Turn(found.reason + "\\nKeep going.", origin="goal")'),
        *('if goal["idle"] >= PATIENCE:', 'if goal["rounds"] >= agent.options.max_rounds:#'),
        *('f"and {PATIENCE} rounds in a row changed no file."', '"see --max-rounds"'),
        *('if goal["rounds"] >= agent.options.max_rounds:\n', 'if goal["idle"] >= PATIENCE:\n'),
        *("was the last. --max-rounds allows more.", "was idle too."),
        *("agent.display.note(f\"Round {goal['rounds']}: verifying\")", ""),
        *("shorten(answer, MAX_EVIDENCE)", "answer[:MAX_EVIDENCE]"),
        *(", and stays set. /goal clear drops it.", "."),
    ),
    (
        "calls itself for the next round, and counts after verifying",
        *(
            'goal is None or turn.origin not in ("user", "answer")',
            'not goal or turn.origin not in ("user", "goal")',
        ),
        *(f"turn = {NEXT}", f"return pursue(agent, inner, {NEXT})"),
        *(IDLE, "after = snapshot(agent)"),
        *(MET, 'goal["idle"] = (goal["idle"] + 1) * (before == after)' + MARGIN + MET),
    ),
]
COUNT = "idle = idle + 1 if snapshot() == before else 0"
WARM_UP_WRONG = [
    (
        "Asking the same conversation whether it is done",
        "evidence = verify()",
        'evidence = None if "Done" in work("Are you done?") else "no"',
    ),
    ('Saying only "try again"', 'f"Not met yet: {evidence}"', '"Try again."'),
    (
        "Testing the cap before verifying",
        "evidence = verify()",
        "if _ == max_rounds - 1: break\n        evidence = verify()",
    ),
    (
        "Taking the second snapshot after the check",
        *(COUNT, ""),
        *("evidence = verify()", f"evidence = verify(); {COUNT}"),
    ),
    ("Exit code 0 at the cap", 'return "out of rounds"', 'return "met"'),
    ("Only None means met", "evidence is None", "not evidence"),
    ("starts the count again", "else 0", "else idle"),
    ("always an exit", "range(max_rounds)", "range(max_rounds + 1)"),
    ("verdict before the count", "if evidence is None", "if evidence is None and idle < 2"),
]
WARM_UP_RIGHT = [
    (
        "looks first whether there is anything to do",
        "    for _ in",
        '    if verify() is None:\n        return "met"\n    for _ in',
    ),
    (
        "keeps all the evidence, and a list of the rounds",
        *("goal, 0", "goal, []"),
        *(COUNT, "idle.append(snapshot() == before)"),
        *("idle == 2", "idle[-2:] == [True, True]"),
        *('prompt = f"Not met yet: {evidence}"', 'prompt += "\\n" + evidence'),
    ),
]
NOT_CODE = {}
