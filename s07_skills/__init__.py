"""Chapter 7: skills."""
