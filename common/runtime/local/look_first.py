def look_first(agent, inner, messages):
    return inner(messages)
