"""Chapter 3: permissions."""
