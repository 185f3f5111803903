"""Chapter 2: tool use."""
