"""A whole MCP server. It knows nothing about this course, and any MCP client can use it."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("warehouse")
STOCK = {"apple": 412, "bread": 0, "coffee": 9, "milk": 31}


@server.tool()
def in_stock(item: str) -> int:
    """How many of an item the warehouse holds."""
    if item not in STOCK:  # The SDK hides the text of any other exception from the model.
        raise ToolError(f"there is no such item. Call again with one of: {', '.join(STOCK)}.")
    return STOCK[item]


@server.tool()
def bulk_count() -> int:
    """From how many of one item the bulk discount applies."""
    return 10


if __name__ == "__main__":
    server.run()
