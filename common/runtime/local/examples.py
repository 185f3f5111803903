def examples_for(tools, look_first):
    return []
