"""Chapter 9: memory."""
