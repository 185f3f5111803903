"""A stand-in for the Messages API, which plays scripted replies through the real SDK."""
