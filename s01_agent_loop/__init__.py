"""Chapter 1: the agent loop."""
