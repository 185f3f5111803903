"""Chapter 6: subagents."""
