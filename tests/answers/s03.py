ALARM = """    for need in needs:
        if need.alarm:
            return Decision("ask", need.alarm)
"""
RUN = '    if decision.verdict == "allow":\n        return inner(call)\n'
HARMLESS = 'return need.harmless or bool(matching_rule(policy, "allow", [need]))'

BUILD_WRONG = [
    ("Listing dangerous words", HARMLESS, 'return "shutdown" not in str(need)'),
    (
        "Judging only the start of the line",
        "in needs if not is_allowed",
        "in needs[:1] if not is_allowed",
    ),
    ("the only need that is not allowed", ", lacking)", ")"),
    ("Letting the agent edit its own rules", ALARM, ""),
    (
        "Putting the rule in the system prompt",
        RUN,
        "    agent.instructions.append(decision.reason)\n    return inner(call)\n",
    ),
    ("give `inner` the marked call", "call = call.marked(", "call.marked("),
    ("InterruptedError", "stop_if_cancelled(agent)  #", "#"),
    ("you logged []", "    log(agent, call, decision)\n", ""),
    ("not today", ": {decision.reason}", ": Read(./secret.txt)"),
    (
        "though `otherwise` allows",
        "    # Whatever forbids",
        "    if policy.otherwise: return policy.otherwise #",
    ),
    ("had ended with no `return`", "    return failure(", "    failure("),
    ("decision = decide(needs(agent", "decide(needs_of(agent", "decide(needs(agent"),
]
BUILD_RIGHT = [
    ("raises the refusal", "return failure(PermissionError(", "raise (PermissionError("),
    ("truthy text", HARMLESS, 'return need.harmless or matching_rule(policy, "allow", [need])'),
]
WARM_UP_WRONG = [
    ("I did that yesterday", 'answer == "yes"', 'answer and "yes" in answer'),
    ("ran, though", 'answer == "yes"', "answer"),
    ("`matches` are swapped", "matches(pattern, part)", "matches(part, pattern)"),
    ("Judging only the start of the line", "if all(has_rule", "if any(has_rule"),
]
WARM_UP_RIGHT = [
    ("forgives spaces", 'answer == "yes"', '(answer or "").strip().lower() == "yes"'),
]
NOT_CODE = {}
