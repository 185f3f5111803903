HARMLESS = 'return need.harmless or bool(matching_rule(policy, "allow", [need]))'

BUILD_WRONG = [
    ("the only need that is not allowed", ", lacking)", ")"),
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
