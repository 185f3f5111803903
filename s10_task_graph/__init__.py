"""Chapter 10: task graph."""
