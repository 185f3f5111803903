"""Names that earlier releases had. The course itself does not use them."""

from common.runtime.system.posix import WATCHED as WATCHED
from common.tools import Tool
from s14_mcp import idea
from s14_mcp.details.servers import DETAILS


def as_tool(connection: idea.Server, listed: idea.Json) -> Tool:
    return idea.as_tool(DETAILS, connection, listed)
