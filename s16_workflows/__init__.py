"""Chapter 16: workflows."""
