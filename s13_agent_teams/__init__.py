"""Chapter 13: agent teams."""
