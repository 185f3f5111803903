"""Files for the labs in docs/labs/. Each is attached to a chapter with --with."""
