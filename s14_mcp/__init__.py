"""Chapter 14: MCP."""
