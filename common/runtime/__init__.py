"""Optional reading: the model client, command line, terminal, saved state and offline API."""
