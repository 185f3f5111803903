NAME = 'tool_name(server.name, listed["name"])'
EFFECT = 'lambda args: Effect("external")'
RESULT = "return to_blocks(result) or None"
REQUEST = "lambda: server.client.call_tool(name, args, CALL_SECONDS)"
TURN = "    return inner(turn) if add_tools(agent) else INTERRUPTED\n"
ASYNC_REQUEST = """    async def request():
        return await server.client.call_tool(
            name, arguments=args, read_timeout_seconds=CALL_SECONDS
        )

    return as_json(
"""

BUILD_WRONG = [
    ("Use a lambda", "lambda: server.client", "server.client"),
    ("arguments and time limit", "args, CALL_SECONDS)", "args)"),
    ("into plain JSON", "return as_json(", "return ("),
    ("a name that the API would refuse", NAME, "f\"mcp__{server.name}__{listed['name']}\""),
    ("gives the aliases", 'other_names(server.name, listed["name"])', "()"),
    ("at most 2000 characters", "[:MAX_DESCRIPTION],", ","),
    ("KeyError: 'description'", 'listed.get("description", "")', 'listed["description"]'),
    ("the arguments are", 'Schema(listed["inputSchema"])', 'listed["inputSchema"]'),
    ("`effect` is a function", EFFECT, 'Effect("external")'),
    ("to end the wait", "agent.cancel)", "Event())"),
    ("in place of an empty list", " or None  #", "  #"),
    ("Do not catch that exception", RESULT, 'return result["content"] or None'),
    ("is left out", " if not is_denied(agent, tool)", ""),
    (
        "only the first time",
        "in connected or",
        "in agent.shared(Servers).newly_connected(agent) or",
    ),
    ("no advice from shop", "if tools and (said", "if (said"),
    ("the model was asked", TURN, "    add_tools(agent)\n    return inner(turn)\n"),
]
BUILD_RIGHT = [
    (
        "an async function for the request, other words, and early returns",
        *(REQUEST, "request", "    return as_json(\n", ASYNC_REQUEST),
        "    for server in connected or []:",
        "    if connected is None:\n        return False\n    for server in reversed(connected):",
        *("connected is not None", "True"),
        *("The MCP server {server.name} says of its tools:\\n", ""),
        TURN,
        "    if not add_tools(agent):\n        return INTERRUPTED\n    return inner(turn)\n",
    ),
    (
        "keywords, a copy of the arguments, and a target for the effect",
        'listed["name"], call.args, agent.cancel',
        'cancel=agent.cancel, args=dict(call.args), name=listed["name"]',
        RESULT,
        "blocks = to_blocks(result)\n        return blocks if len(blocks) else None",
        EFFECT,
        'lambda _: Effect(kind="external", target=server.name)',
    ),
]

TEXT = 'params["name"] == "shout" and isinstance(text, str)'
CALL = 'return response | {"result": call_tool(request["params"])}'
WARM_UP_WRONG = [
    ("0 is an id too", '"id" not in request', 'not request.get("id")'),
    ("notifications/cancelled", '"id" not in request', '"initialized" in request["method"]'),
    ("the request's id, 'first'", '"id": request["id"]', '"id": 0'),
    ('"jsonrpc": "2.0"', '"jsonrpc": "2.0", ', ""),
    (
        "a dict in response",
        'response | {"result": HELLO}',
        'json.dumps(response | {"result": HELLO})',
    ),
    ('the "code" -32601', '{"code": -32601, "message": "Method not found"}', '"Method not found"'),
    ('{"tools": [SHOUT]}', '{"tools": [SHOUT]}', "[SHOUT]"),
    ("no tool of yours", TEXT, "isinstance(text, str)"),
    ("it would end the server", TEXT, 'params["name"] == "shout"'),
    ("can be sent as JSON", "text.upper()", "text.upper"),
    (
        "The model reads only results",
        CALL,
        'done = call_tool(request["params"])\n'
        '            return response | {"error" if "isError" in done else "result": done}',
    ),
    ("Keep the loop at the end", '__name__ == "__main__"', "False"),
]
WARM_UP_RIGHT = [
    (
        "converts a number to text",
        TEXT,
        'params["name"] == "shout" and text is not None',
        "text.upper()",
        "str(text).upper()",
    ),
    (
        "says that a success is no error, and uses a tuple",
        "text.upper()}]}",
        'text.upper()}], "isError": False}',
        "[SHOUT]",
        "(SHOUT,)",
        '"id" not in request',
        'request.get("id") is None',
    ),
]
NOT_CODE = {}
