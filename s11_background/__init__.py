"""Chapter 11: background."""
