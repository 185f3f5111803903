"""Chapter 15: the harness."""
