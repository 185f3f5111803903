"""Chapter 17: the goal loop."""
