from common.tools import Effect, tool


@tool(lambda args: Effect("external"))
def mcp__notes__add() -> str:
    return ""


@tool(lambda args: Effect("command", args["line"]))
def other_shell(line: str) -> str:
    return ""


FREE = ("--sandbox", "on", "--permission-mode", "bypassPermissions", "--trust")
