"""Chapter 5: todo."""
