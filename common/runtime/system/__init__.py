"""Processes, threads, and the System port's adapters."""
